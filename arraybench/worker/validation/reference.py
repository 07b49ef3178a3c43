"""Make seeded inputs, and compute NumPy's results for them."""

import shutil
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from arraybench.adapter.strides import copy_with_strides
from arraybench.dtypes import is_bfloat16
from arraybench.kernels.model import Arguments, Array, Arrays, Computation, on_arrays
from arraybench.user.flattening import unflatten
from arraybench.worker.calls import copies
from arraybench.worker.results import results_of
from arraybench.worker.validation.draws import same_draws

# A list of many numbers is quicker to compute again than to keep in a file each.
_MOST_FILES = 64


def make_inputs(computation: Computation, dtype: str, size: int, seed: int) -> Arguments:
    """Make a computation's inputs. They are the same in every process for a size and a seed."""
    rng = np.random.default_rng([seed, size])
    inputs = computation.inputs(size, rng, dtype)
    # Timed calls have the seed 0, and get the inputs as they are.
    return on_arrays(partial(_perturbed, rng), inputs) if computation.is_steady and seed else inputs


def other_values(inputs: Arguments) -> Arguments:
    """Return other inputs like these, for a function that has only one set, such as real data."""
    rng = np.random.default_rng(0)

    def other(array: Array) -> Array:
        if array.dtype.kind in "fc":
            return _perturbed(rng, array)
        return np.roll(array, 1) if array.dtype.kind in "biu" else array

    return on_arrays(other, inputs)


def in_float64(computation: Computation, inputs: Arguments) -> Arrays:
    """Compute the reference: NumPy's result for these inputs, widened to float64."""
    # A generator that is asked for another dtype draws other numbers.
    wide = inputs if computation.draws else widened(inputs)
    if computation.keeps_inputs:
        try:
            return as_arrays(_call(computation, on_arrays(_read_only, wide)))
        except ValueError:  # it writes to its inputs, which the backends still need
            pass
    try:
        return as_arrays(by_numpy(computation, wide))
    except Exception as error:
        if computation.well_conditioned or isinstance(error, MemoryError):
            raise
    return as_arrays(by_numpy(computation, inputs))  # it insists on its own dtype


def widened(inputs: Arguments) -> Arguments:
    """Return the inputs with their floating-point values in at least float64."""
    return tuple(map(_widened, inputs))


def by_numpy(computation: Computation, inputs: Arguments) -> tuple[Any, ...]:
    """Run the NumPy function on copies of the inputs, in their own dtype, for all its results."""
    return _call(computation, unflatten(copies(inputs)))


def call_numpy(computation: Computation, arguments: Arguments) -> Any:
    """Call the NumPy function on built arguments, with the draws that every backend gets."""
    computation.begin_step()
    with same_draws() if computation.draws else nullcontext():
        return computation.reference(*arguments)


def as_arrays(results: tuple[Any, ...]) -> Arrays:
    """Turn each of a call's results into an array."""
    return tuple(map(np.asarray, results))


def _call(computation: Computation, arguments: Arguments) -> tuple[Any, ...]:
    return results_of(computation, call_numpy(computation, arguments), arguments)


class References:
    """Keeps references on disk, so that a run computes each once and not for every backend."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, computation: Computation, dtype: str, size: int, inputs: Arguments) -> Arrays:
        """Load the reference for these inputs, or compute and store it."""
        # In hex, since a user's names may differ in case alone, and some disks ignore it.
        folder = self._folder / f"{computation.name.encode().hex()[:200]}-{dtype}-{size}"
        if folder.exists():
            return tuple(np.asarray(np.load(file, "r")) for file in sorted(folder.iterdir()))
        outputs = in_float64(computation, inputs)
        if len(outputs) > _MOST_FILES:
            return outputs
        # A worker may be killed while it writes.
        unfinished = folder.with_suffix(".part")
        try:
            unfinished.mkdir(exist_ok=True)
            for position, output in enumerate(outputs):
                np.save(unfinished / f"{position:04}.npy", output)
            unfinished.replace(folder)
        except OSError:  # with the disk full, each backend computes its own
            shutil.rmtree(unfinished, ignore_errors=True)
        return outputs


def _perturbed(rng: np.random.Generator, array: Array) -> Array:
    if array.dtype.kind not in "fc":
        return array
    copy = copy_with_strides(array)
    copy += 0.01 * rng.random(array.shape) * (1 + np.abs(array))
    return copy


def _widened(value: Any) -> Any:
    if isinstance(value, np.ndarray) and is_bfloat16(value):
        return value.astype(np.float64)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc":
        wide = np.result_type(value.dtype, np.float64)
        if isinstance(value, np.ndarray) and wide != value.dtype:
            return copy_with_strides(value, wide)
        return value.astype(wide, copy=False)
    return value


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
