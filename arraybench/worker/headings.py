"""Find the dtypes in which a user's function really runs, which head its results."""

from typing import Any

import numpy as np

from arraybench.kernels.model import Arguments, Computation, is_array
from arraybench.user.nested import numbers_in
from arraybench.worker.validation.prerequisites import is_same
from arraybench.worker.validation.reference import make_inputs


def dtypes_that_run(
    computation: Computation, inputs: Arguments, results: tuple[Any, ...]
) -> list[str]:
    """Name each distinct dtype. `inputs` and `results` are those of the widest, at the odd size."""
    widest = max(computation.dtypes)
    made = {
        d: make_inputs(computation, d, computation.odd_size, seed=1) for d in computation.dtypes
    }
    # The same inputs under another name would be the same measurement.
    made = {d: own for d, own in made.items() if d == widest or not all(map(is_same, own, inputs))}
    # With no array to pass, a function chooses the dtype of its own arrays.
    floats = tuple(each for each in results if np.asarray(each).dtype.kind in "fc")
    chosen = floats if len(made) == 1 else ()
    names = (_leading_dtype(own, d) or _leading_dtype(chosen, d) or d for d, own in made.items())
    return list(dict.fromkeys(names))


def _leading_dtype(values: tuple[Any, ...], asked: str) -> str | None:
    """Choose among the arrays' dtypes: the one asked for, or else floats before whole numbers."""
    numeric = [each for each in values if is_array(each) and each.dtype.kind not in "mMSU"]
    arrays = [each for _, each in numbers_in(numeric, [])]
    preferred = [asked, np.result_type(asked, np.complex64).name]

    def rank(array: Any) -> tuple[int, bool, int]:
        name = array.dtype.name
        return [*preferred, name].index(name), array.dtype.kind not in "fc", -array.size

    return min(arrays, key=rank).dtype.name if arrays else None
