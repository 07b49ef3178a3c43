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
    found: dict[str, None] = {}
    for asked in computation.dtypes:
        own = make_inputs(computation, asked, computation.odd_size, seed=1)
        if name := _leading_dtype(own, asked):
            found[name] = None
        elif asked == widest:
            # With no array to pass, the function chooses the dtype of its own arrays.
            is_fixed = len(computation.dtypes) == 1 or _ignores_dtype(computation, inputs)
            floats = tuple(each for each in results if np.asarray(each).dtype.kind in "fc")
            found[(is_fixed and _leading_dtype(floats, asked)) or asked] = None
        elif not all(map(is_same, own, inputs)):
            found[asked] = None
    return list(found)


def _ignores_dtype(computation: Computation, inputs: Arguments) -> bool:
    narrowest = make_inputs(computation, min(computation.dtypes), computation.odd_size, seed=1)
    return all(map(is_same, narrowest, inputs))


def _leading_dtype(values: tuple[Any, ...], asked: str) -> str | None:
    """Choose among the arrays' dtypes: the one asked for, or else floats before whole numbers."""
    numeric = [each for each in values if is_array(each) and each.dtype.kind not in "mMSU"]
    arrays = [each for _, each in numbers_in(numeric, [])]
    preferred = [asked, np.result_type(asked, np.complex64).name]

    def rank(array: Any) -> tuple[int, bool, int]:
        name = array.dtype.name
        return [*preferred, name].index(name), array.dtype.kind not in "fc", -array.size

    return min(arrays, key=rank).dtype.name if arrays else None
