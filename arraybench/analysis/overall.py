"""Rank the backends over many computations, by the geometric mean of their speed-ups."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import geometric_mean, median_low

from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.effort import Effort, effort_of
from arraybench.analysis.stats.size_comparison import MARGIN
from arraybench.modes import CPU
from arraybench.results.model import BackendInfo, Key, Point, Series
from arraybench.results.work import KernelTraits

_FEWEST_COMPUTATIONS = 3
# By backend, then size.
_ByBackend = dict[str, dict[int, Point]]


@dataclass(frozen=True)
class Score:
    """A backend's mean speed-up over the reference, with its range over the rounds."""

    speedup: float
    low: float
    high: float
    # Backends that are too close to call share a place.
    place: int


@dataclass(frozen=True)
class Overall:
    """The ranking of the backends over all computations, for one dtype and mode."""

    dtype: str
    mode: str
    # The backend that the speed-ups refer to: NumPy as written, or else the slowest.
    reference: str
    # The size at which each kernel counts: the largest at which every backend is ranked.
    sizes: dict[str, int]
    # The scores of the kernels as written, fastest first.
    written: dict[str, Score]
    # The scores with each backend's fastest kernel for each computation, at the same sizes.
    tuned: dict[str, Score]
    # Kernels that some backends lack, with those backends.
    left_out: dict[str, list[str]]
    # Backends that have too few of the kernels to be ranked.
    absent: list[str]
    rounds: int
    across_runs: bool
    # The edits or the ports behind each score, by "written" or "tuned" and by backend.
    efforts: dict[tuple[str, str], Effort]
    # The kernels that have only one size.
    of_one_size: frozenset[str] = frozenset()


def overall_rankings(
    points: Mapping[Key, Point],
    backends: Mapping[str, BackendInfo],
    kernels: Mapping[str, KernelTraits],
    run_of: Mapping[Key, str],
) -> Iterator[Overall]:
    """Yield the overall ranking for each dtype and mode that has enough computations.

    A computation counts once, by the kernel that has its name. CPU backends compete in every mode.
    """
    ranked = [
        point for point in _tried_far_enough(_independent(points, kernels)) if point.is_ranked
    ]
    for dtype, mode in sorted({(point.key.dtype, point.key.mode) for point in ranked}):
        written: dict[str, _ByBackend] = defaultdict(lambda: defaultdict(dict))
        best: dict[str, _ByBackend] = defaultdict(lambda: defaultdict(dict))
        for point in sorted(ranked, key=lambda point: point.median_s or 0.0):
            key, name = point.key, point.computation
            competes = key.mode == mode or backends[key.backend].device == CPU
            if competes and key.dtype == dtype:
                best[name][key.backend].setdefault(key.size, point)
                if key.kernel == name:
                    written[name][key.backend][key.size] = point
        if found := _overall(dtype, mode, dict(sorted(written.items())), best, run_of):
            fixed = (name for name in found.sizes if kernels[name].has_one_size)
            yield replace(found, of_one_size=frozenset(fixed))


def _independent(
    points: Mapping[Key, Point], kernels: Mapping[str, KernelTraits]
) -> dict[Key, Point]:
    """Leave out reduced precisions, and all but the largest values of a function's parameters."""
    largest = {}
    for kernel, computation in {key.kernel: p.computation for key, p in points.items()}.items():
        # The points come with their parameters ascending.
        if not kernels[kernel].exact:
            largest[kernels[kernel].function_of(computation)] = computation
    counted = set(largest.values())
    return {key: point for key, point in points.items() if point.computation in counted}


def _tried_far_enough(points: Mapping[Key, Point]) -> Iterator[Point]:
    """Leave out a series that was tried at smaller sizes only, which would then count for all."""
    largest: dict[Series, int] = {}
    for key in sorted(points):
        largest[Series.of(key)] = key.size
    by_kernel: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for series, size in largest.items():
        own = by_kernel[series.kernel, series.dtype]
        own[series.backend] = max(size, own.get(series.backend, 0))
    usual = {case: median_low(own.values()) for case, own in by_kernel.items()}
    return (p for key, p in points.items() if largest[Series.of(key)] >= usual[key[1:3]])


def _overall(
    dtype: str,
    mode: str,
    written: dict[str, _ByBackend],
    best: dict[str, _ByBackend],
    run_of: Mapping[Key, str],
) -> Overall | None:
    backends = list(dict.fromkeys(backend for timed in written.values() for backend in timed))
    # A backend with few of the kernels would leave too few that all backends have in common.
    included = [b for b in backends if 2 * sum(b in f for f in written.values()) > len(written)]
    if len(included) < 2:
        return None
    sizes, left_out = {}, {}
    for name, timed in written.items():
        if common := set.intersection(*(set(timed.get(backend, ())) for backend in included)):
            sizes[name] = max(common)
        else:
            left_out[name] = [backend for backend in included if backend not in timed]

    def chosen(points: dict[str, _ByBackend]) -> dict[str, list[Point]]:
        return {b: [points[name][b][size] for name, size in sizes.items()] for b in included}

    plain, fastest = chosen(written), chosen(best)
    counted = [point for side in (plain, fastest) for own in side.values() for point in own]
    if len(sizes) < _FEWEST_COMPUTATIONS or all(point.key.mode != mode for point in counted):
        return None
    reference = NUMPY if NUMPY in plain else max(plain, key=lambda b: _mean_s(plain[b]))
    scores = (_scores(side, _mean_s(plain[reference])) for side in (plain, fastest))
    runs_of_each = {(point.computation, run_of[point.key]) for point in counted}
    return Overall(
        dtype,
        mode,
        reference,
        sizes,
        next(scores),
        next(scores),
        left_out,
        absent=[backend for backend in backends if backend not in included],
        rounds=min(len(point.round_medians) for point in counted),
        across_runs=len(runs_of_each) > len(sizes),
        efforts={
            (form, backend): effort_of(own)
            for form, side in (("written", plain), ("tuned", fastest))
            for backend, own in side.items()
        },
    )


def _mean_s(points: list[Point]) -> float:
    return geometric_mean(point.median_s or math.nan for point in points)


def _scores(points: dict[str, list[Point]], reference_s: float) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    ahead = None
    for backend in sorted(points, key=lambda backend: _mean_s(points[backend])):
        speedup = reference_s / _mean_s(points[backend])
        rounds = zip(*(point.round_medians for point in points[backend]), strict=False)
        span = [speedup, *(reference_s / geometric_mean(each) for each in rounds)]
        place = len(scores) + 1
        # Compare with the best score of a place, so that a chain of close pairs is not one tie.
        if ahead and (math.log(ahead.speedup / speedup) <= MARGIN or max(span) >= ahead.low):
            place = ahead.place
        scores[backend] = Score(speedup, min(span), max(span), place)
        ahead = ahead if ahead and ahead.place == place else scores[backend]
    return scores
