"""CuPy's own versions of kernels."""

from typing import Any

import cupy
import numpy as np
from cupy._core import _routines_linalg as linalg

from arraybench.adapter.base import Function

_FLOAT32 = np.dtype("float32")


def copy(a: Any) -> Any:
    """Copy with the driver, for the memory ceiling. An elementwise kernel would be slower."""
    result = cupy.empty_like(a)
    result.data.copy_from_device_async(a.data, a.nbytes)
    return result


def matmul_tf32(a: Any, b: Any) -> Any:
    """Multiply matrices in TF32. `CUPY_TF32=1` would do so for the whole process."""
    before = linalg.get_compute_type(_FLOAT32)
    linalg.set_compute_type(_FLOAT32, linalg.COMPUTE_TYPE_TF32)
    try:
        return a @ b
    finally:
        linalg.set_compute_type(_FLOAT32, before)


OVERRIDES: dict[str, Function] = {each.__name__: each for each in (copy, matmul_tf32)}
