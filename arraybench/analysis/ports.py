"""Predict what all of a function's calls in a script would cost on one backend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.effort import Effort, effort_of
from arraybench.results.gpu import Parts
from arraybench.results.model import EMPTY_CACHES, Point, Run
from arraybench.results.script import FunctionProfile

# Without a compiler, a first call on new arguments is slower only by chance, and by less than this.
_LEAST_COMPILATION_S, _LEAST_COMPILATION_CALLS = 0.02, 2


@dataclass(frozen=True)
class Port:
    """The predicted seconds of all of a function's calls on one backend."""

    function: str
    backend: str
    compute_s: float
    # If every call moved all its arrays.
    upload_s: float
    download_s: float
    compile_s: float
    compilations: int
    effort: Effort


def points_of(run: Run, function: str, backend: str) -> list[Point]:
    """List a function's points on one backend, from the smallest size up."""
    own = (p for key, p in run.points.items() if (key.kernel, key.backend) == (function, backend))
    return sorted(own, key=lambda point: point.key.size)


def port_of(run: Run, function: FunctionProfile, backend: str) -> Port | None:
    """Predict a port's costs, or return None unless every captured call has a valid time."""
    points, on_numpy = (points_of(run, function.name, name) for name in (backend, NUMPY))
    are_valid = all(p.is_ranked and "breakdown" not in p.errors for p in points) and all(
        p.median_s for p in on_numpy
    )
    if not (
        are_valid and function.groups and len(points) == len(on_numpy) == len(function.sizes) > 0
    ):
        return None
    # NumPy can be far slower in a script than in a worker, whose heap has room for temporaries.
    numpy_s = function.size_seconds or [point.median_s or 0.0 for point in on_numpy]
    parts = [point.parts or Parts() for point in points]
    compile_s, compilations = _compilation(run, function, points)
    return Port(
        function.name,
        backend,
        _total(function, numpy_s, [point.median_s or 0.0 for point in points]),
        _total(function, numpy_s, [each.upload_s or 0.0 for each in parts]),
        _total(function, numpy_s, [each.download_s or 0.0 for each in parts]),
        compile_s,
        compilations,
        effort_of(points),
    )


def set_up_seconds(run: Run, backend: str) -> float:
    """Return the time of the work that a backend's compiler does once, for all functions."""
    return next((p.set_up_s for p in run.passes if p.backend == backend and p.set_up_s), 0.0)


def _total(function: FunctionProfile, numpy_s: Sequence[float], other_s: Sequence[float]) -> float:
    """Add up a cost over the script's calls, each placed among the captured ones by NumPy's time.

    Beyond the captured calls the cost is in proportion to NumPy's.
    """
    x, y = map(np.array, zip(*sorted(zip(numpy_s, other_s, strict=True)), strict=True))
    total = 0.0
    for group in function.groups:
        each_s = group.seconds / group.calls
        nearest_s = float(np.clip(each_s, x[0], x[-1]))
        total += group.seconds * float(np.interp(nearest_s, x, y)) / nearest_s
    return total


def _compilation(run: Run, function: FunctionProfile, points: list[Point]) -> tuple[float, int]:
    """Return the seconds and the number of the compilations that the script's calls would need."""
    first, *later = points
    info = run.backends[first.key.backend]
    first_s = _first_call_extra(first)
    if first.first_call_caches == EMPTY_CACHES:
        first_s = max(0.0, first_s - set_up_seconds(run, info.name))
    types = max(1, function.type_count)
    signatures = function.signature_changes + 1 if info.replays_calls else function.signature_count
    again = max(0, signatures - types)
    extras = list(map(_first_call_extra, later))
    if info.compiles_each_shape or info.replays_calls:
        again_s = float(np.mean(extras)) if extras else first_s
    elif types == 1 and later and all(map(_was_compiled, later)):
        again_s = float(np.mean(extras))
    else:
        again, again_s = 0, 0.0
    return types * first_s + again * again_s, types + again


def _first_call_extra(point: Point) -> float:
    return max(0.0, (point.first_call_s or 0.0) - (point.median_s or 0.0))


def _was_compiled(point: Point) -> bool:
    least_s = max(_LEAST_COMPILATION_S, _LEAST_COMPILATION_CALLS * (point.median_s or 0.0))
    return _first_call_extra(point) > least_s
