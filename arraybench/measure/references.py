"""Seeded inputs, and NumPy's float64 results for them."""

from pathlib import Path

import numpy as np

from arraybench.kernels.model import Arrays, Computation
from arraybench.measure.modes import as_tuple


def make_inputs(computation: Computation, dtype: str, size: int, seed: int) -> Arrays:
    return computation.inputs(size, np.random.default_rng([seed, size]), dtype)


def in_float64(computation: Computation, inputs: Arrays) -> Arrays:
    guarded = [array.astype(np.float64, copy=False).view() for array in inputs]
    for array in guarded:
        array.flags.writeable = False
    try:
        outputs = computation.reference(*guarded)
    except ValueError:  # it writes to its inputs, which the backends still need
        outputs = computation.reference(*map(np.copy, guarded))
    return tuple(map(np.asarray, as_tuple(outputs)))


class References:
    """Kept on disk, so that each is computed once in a run and not once for every backend."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, computation: Computation, dtype: str, size: int, inputs: Arrays) -> Arrays:
        folder = self._folder / f"{computation.name}-{dtype}-{size}"
        if folder.exists():
            return tuple(np.asarray(np.load(file, "r")) for file in sorted(folder.iterdir()))
        outputs = in_float64(computation, inputs)
        # A worker may be killed while it writes.
        unfinished = folder.with_suffix(".part")
        unfinished.mkdir(exist_ok=True)
        for position, output in enumerate(outputs):
            np.save(unfinished / f"{position:04}.npy", output)
        unfinished.replace(folder)
        return outputs
