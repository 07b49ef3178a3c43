"""Measure how much of a function's result is rounding, which no library can be held to."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from arraybench.kernels.model import Arguments, Array, Arrays, Computation
from arraybench.user.replacing import replaced
from arraybench.worker.validation.reference import as_arrays, by_numpy

_NUDGE_ULPS = 4
_NUDGES = 2
# The weights of a fourth difference, which is next to zero for any smooth function.
_WEIGHTS = (1, -4, 6, -4, 1)
_STEP = 2.0**-23
# Rounding to float32 moves a typical value by more than this, and than this many times float64's.
_LEAST_ROUNDING, _LEAST_RATIO = 1e-11, 1000
_WIDER = {np.float32: np.float64, np.complex64: np.complex128}


def nudged(inputs: Arguments, in_float32: bool = False) -> Iterator[Arguments]:
    """Yield the inputs, and then copies moved each way so that a value on a threshold crosses."""
    yield inputs
    for seed in range(_NUDGES):
        for sign in (1, -1):
            yield _moved(inputs, seed, sign, float(np.finfo(np.float32).eps) * in_float32)


def computed_in_float32(computation: Computation, inputs: Arguments) -> list[bool]:
    """Tell for each result whether float32 arithmetic went into it, whatever its own dtype."""
    exact = as_arrays(by_numpy(computation, inputs))
    try:
        # Where the inputs reach that arithmetic, small steps in them move the result unevenly.
        coarse = [_roughness(computation, inputs, seed, _STEP) for seed in range(_NUDGES)]
        fine = _roughness(computation, inputs, 0, 0.0)
        # Where they do not, as with a table, it shows when float32 is made to mean float64.
        with replaced(_WIDER, computation.reference, np):
            wide = as_arrays(by_numpy(computation, inputs))
    except Exception:  # it insists on exact inputs, such as a symmetric matrix
        return [False] * len(exact)
    return [
        max(min(uneven), _typical(other - right, right) if other.shape == right.shape else 0.0)
        > max(_LEAST_ROUNDING, _LEAST_RATIO * noise)
        if right.dtype.kind in "fc"
        else False
        for right, other, noise, *uneven in zip(exact, wide, fine, *coarse, strict=False)
    ]


def _roughness(computation: Computation, inputs: Arguments, seed: int, step: float) -> list[float]:
    """Return each result's typical fourth difference, over equal steps in one direction."""
    steps = (_moved(inputs, seed, count - 2, step) for count in range(len(_WEIGHTS)))
    runs: list[Arrays] = [as_arrays(by_numpy(computation, each)) for each in steps]
    return [
        _typical(sum(w * value for w, value in zip(_WEIGHTS, values, strict=True)), values[0])
        if values[0].dtype.kind in "fc"
        else 0.0
        for values in zip(*runs, strict=True)
    ]


@np.errstate(all="ignore")
def _typical(difference: Any, values: Array) -> float:
    """Return a relative difference that a tenth of the values reach, so that no kink decides it."""
    ratios = np.abs(np.asarray(difference / values))
    ratios = ratios[np.isfinite(ratios)]
    return float(np.quantile(ratios, 0.9)) if ratios.size else 0.0


def _moved(inputs: Arguments, seed: int, steps: int, step: float) -> Arguments:
    """Move each value by a few relative steps of its own, which are at least its last place."""
    rng = np.random.default_rng(seed)

    def moved(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "fc":
            return value
        ulps = steps * rng.integers(-_NUDGE_ULPS, _NUDGE_ULPS + 1, value.shape, np.int8)
        change = value * (ulps * np.maximum(np.finfo(value.dtype).eps, step))
        # Whole numbers are counts or labels, which no rounding has touched.
        return np.where(value == value.round(), value, value + change)

    return tuple(map(moved, inputs))
