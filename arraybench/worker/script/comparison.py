"""Compare the results of one of a script's calls on a backend with those of NumPy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.dtypes import precision_of
from arraybench.kernels.model import Arguments, Kernel, is_array
from arraybench.results.model import Status
from arraybench.worker.calls import Outputs
from arraybench.worker.validation.expected import Expected, Outline
from arraybench.worker.validation.reference import as_arrays, in_float64
from arraybench.worker.validation.relative_error import relative_error
from arraybench.worker.validation.tolerances import STRICT, judge


class Differs(Exception):
    """A backend's call has not done what NumPy's did. The message says how."""


@np.errstate(all="ignore")
def compare(
    backend: Backend,
    kernel: Kernel,
    inputs: Arguments | None,
    results: Sequence[Any],
    numpys: Sequence[Any],
) -> float:
    """Return the relative error of a call's results, or raise `Differs`.

    With the call's `inputs`, a result that is not close is judged as it was when it was measured.
    """
    arrays, own = as_arrays(tuple(results)), as_arrays(tuple(numpys))
    if len(arrays) != len(own):
        raise Differs(f"it has {len(arrays)} results, and NumPy has {len(own)}")
    if kernel.computation.draws:
        if [each.ndim for each in arrays] != [each.ndim for each in own]:
            raise Differs("its results have other shapes than NumPy's")
        return 0.0
    errors = list(map(relative_error, arrays, own))
    if all(
        np.array_equal(a, b) if b.dtype.kind in "biu" else error <= _limit(b)
        for a, b, error in zip(arrays, own, errors, strict=True)
    ):
        return max(errors, default=0.0)
    if inputs is None:
        raise Differs("its result differs from NumPy's for arguments that overlap; pass a copy")
    computation = replace(kernel.computation, inputs=lambda *_: inputs, is_steady=False)
    kernel = replace(kernel, computation=computation)
    is_narrow = any(is_array(a) and a.dtype.name in ("float32", "complex64") for a in inputs)
    right = in_float64(computation, inputs) if is_narrow else own
    dtype = "float32" if is_narrow else precision_of(computation.dtypes[0])
    expected = Expected(kernel, dtype, inputs, right, Outline(kernel, dtype))
    # Their dtypes and their device were checked when the function was measured.
    result = judge(Outputs(arrays, (None,) * len(arrays)), expected, backend, strict=False)
    if result.status is not Status.OK:
        raise Differs(result.reason or "its result differs from NumPy's")
    return result.error or 0.0


def _limit(array: Any) -> float:
    return STRICT.get(array.real.dtype.name, STRICT["float64"])
