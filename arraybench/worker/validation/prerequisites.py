"""Check that a user's function gives results which can be validated at all."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arraybench.errors import InputError
from arraybench.kernels.model import Arguments, Computation, is_array
from arraybench.worker.calls import PYTHON_NUMBERS
from arraybench.worker.validation.reference import by_numpy, make_inputs
from arraybench.worker.validation.relative_error import relative_error

_MOST_OUTPUTS = 64


def check_function(
    computation: Computation, inputs: Arguments, dtype: str, begin_step: Callable[[], None]
) -> str | None:
    """Refuse what no validation could judge. Returns why every point is wrong, if that is so."""
    name = computation.name
    again = make_inputs(computation, dtype, computation.odd_size, seed=1)
    if not all(is_same(a, b) for a, b in zip(inputs, again, strict=True)):
        raise InputError(
            f"the inputs of {name} differ each time; draw them from the rng it is given"
        )
    begin_step()
    outputs = by_numpy(computation, inputs)
    for output in outputs or (None,):
        if type(output).__module__.partition(".")[0] in ("jaxlib", "cupy", "torch", "tensorflow"):
            raise InputError(
                f"{name} returns an array of {type(output).__module__.partition('.')[0]}; "
                f"write it with NumPy, and attach this form with @{name}.on(BACKEND)"
            )
        is_plain = isinstance(output, (*PYTHON_NUMBERS, np.ndarray, np.generic))
        if not is_plain or np.asarray(output).dtype.kind not in "biufc":
            return (
                f"returned {output!r:.40} instead of numbers, so nothing can be validated; "
                "return the arrays that it computes or changes"
            )
    arrays = list(map(np.asarray, outputs))
    if len(arrays) > _MOST_OUTPUTS:
        raise InputError(f"{name} returns {len(arrays)} separate values; return them as one array")
    if not any(np.isfinite(array).any() for array in arrays):
        raise InputError(
            f"{name} returns no finite value for these inputs, so nothing can be validated; "
            "give it suitable ones with @kernel(inputs=...)"
        )
    begin_step()
    repeated = list(map(np.asarray, by_numpy(computation, inputs)))
    if len(repeated) != len(arrays) or max(map(relative_error, repeated, arrays)) > 1e-6:
        raise InputError(
            f"{name} returns different results for the same inputs, so it cannot be validated; "
            "pass its random numbers or its state in as arguments"
        )
    return None


def is_same(first: Any, second: Any) -> bool:
    """Tell whether two arguments are equal, be they arrays or plain values."""
    if is_array(first):
        return np.array_equal(first, second, equal_nan=True)
    return repr(first) == repr(second)
