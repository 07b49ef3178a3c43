"""Make seeded inputs, and compute NumPy's results for them."""

import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from arraybench.adapter.strides import copy_with_strides
from arraybench.dtypes import is_bfloat16
from arraybench.kernels.model import Arguments, Array, Arrays, Computation
from arraybench.worker.calls import PYTHON_NUMBERS, as_tuple, copies, on_arrays
from arraybench.worker.validation.relative_error import relative_error

_NUDGE_ULPS = 4
_NUDGES = 2


def make_inputs(computation: Computation, dtype: str, size: int, seed: int) -> Arguments:
    """Make a computation's inputs. They are the same in every process for a size and a seed."""
    return computation.inputs(size, np.random.default_rng([seed, size]), dtype)


def in_float64(computation: Computation, inputs: Arguments) -> Arrays:
    """Compute the reference: NumPy's result for these inputs, widened to float64."""
    widened = tuple(map(_widened, inputs))
    if computation.keeps_inputs:
        try:
            return _as_arrays(computation.reference(*on_arrays(_read_only, widened)))
        except ValueError:  # it writes to its inputs, which the backends still need
            pass
    return _as_arrays(by_numpy(computation, widened))


def by_numpy(computation: Computation, inputs: Arguments) -> tuple[Any, ...]:
    """Run the NumPy function on copies of the inputs, in their own dtype."""
    return as_tuple(computation.reference(*copies(inputs)))


def output_dtypes(computation: Computation, dtype: str) -> list[str | None] | None:
    """Find the dtypes of NumPy's outputs, unless they are declared. A Python number has None."""
    if computation.output_dtype:
        return None
    outputs = by_numpy(computation, make_inputs(computation, dtype, computation.odd_size, seed=1))
    return [None if type(o) in PYTHON_NUMBERS else np.asarray(o).dtype.name for o in outputs]


@dataclass
class Expected:
    """What a backend should return for `inputs`."""

    computation: Computation
    dtype: str
    inputs: Arguments
    arrays: Arrays
    dtypes: list[str | None] | None

    @cached_property
    def noise(self) -> list[float]:
        """Measure how far NumPy's own outputs stray in this dtype, as the last bits change.

        No library can be held to less. It takes several calls, so ask only about a suspect.
        """
        noise = [0.0] * len(self.arrays)
        if self.computation.well_conditioned:
            return noise
        for inputs in _nudged(self.inputs):
            try:
                outputs = _as_arrays(by_numpy(self.computation, inputs))
            except Exception:  # it insists on exact inputs, such as a symmetric matrix
                continue
            if len(outputs) != len(noise):
                return [math.inf] * len(noise)
            noise = list(map(max, noise, map(relative_error, outputs, self.arrays)))
        return noise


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


def _nudged(inputs: Arguments) -> Iterator[Arguments]:
    """Yield the inputs, and then copies moved each way so that a value on a threshold crosses."""
    yield inputs
    for seed in range(_NUDGES):
        for sign in (1, -1):
            rng = np.random.default_rng(seed)
            yield tuple(_nudge(each, rng, sign) for each in inputs)


def _nudge(value: Any, rng: np.random.Generator, sign: int) -> Any:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fc":
        return value
    ulps = sign * rng.integers(-_NUDGE_ULPS, _NUDGE_ULPS + 1, value.shape, np.int8)
    # Whole numbers are counts or labels, which no rounding has touched.
    return np.where(
        value == value.round(), value, value + value * (ulps * np.finfo(value.dtype).eps)
    )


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


def _as_arrays(outputs: Any) -> Arrays:
    return tuple(map(np.asarray, as_tuple(outputs)))
