"""CuPy's own spellings of kernels."""

from typing import Any

import cupy
import numpy as np
from cupy._core import _routines_linalg as linalg

from arraybench.adapter.base import Function

_FLOAT32 = np.dtype("float32")


def copy(a: Any) -> Any:
    """The driver's copy, for the memory ceiling. An elementwise kernel falls short of it."""
    result = cupy.empty_like(a)
    result.data.copy_from_device_async(a.data, a.nbytes)
    return result


def matmul_tf32(a: Any, b: Any) -> Any:
    """Sets what CUPY_TF32=1 would, which CuPy reads once for the whole process."""
    before = linalg.get_compute_type(_FLOAT32)
    linalg.set_compute_type(_FLOAT32, linalg.COMPUTE_TYPE_TF32)
    try:
        return a @ b
    finally:
        linalg.set_compute_type(_FLOAT32, before)


SPELLINGS: dict[str, Function] = {"copy": copy, "matmul_tf32": matmul_tf32}
