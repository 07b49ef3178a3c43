"""Rank the libraries over many computations, by the geometric mean of their speed-ups."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import geometric_mean, median_low

from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.effort import (
    Effort,
    Level,
    effort_of,
    level_of,
    library_of,
    without_repeats,
)
from arraybench.analysis.stats.size_comparison import MARGIN
from arraybench.modes import CPU, DEVICES, GPU, RESIDENT
from arraybench.results.model import BackendInfo, Key, Point, Series
from arraybench.results.work import KernelTraits

_FEWEST_COMPUTATIONS = 3
# A GPU is past its launch cost once a call takes this many times as long as its quickest.
_PAST_LAUNCH = 2
# The quickest call is a launch cost only if this much more data leaves the time under that.
_FLAT_OVER = 4
# A library's fastest points: by computation, then size.
_Times = dict[str, dict[int, Point]]


@dataclass(frozen=True)
class Score:
    """A library's mean speed-up over the reference, with its range over the rounds."""

    speedup: float
    low: float
    high: float
    # Libraries that are too close to call share a place.
    place: int


@dataclass(frozen=True)
class Sizes:
    """The size at which each kernel counts, and why others do not count."""

    counted: dict[str, int] = field(default_factory=dict)
    # Kernels that some libraries lack, with those libraries.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    # Kernels that some libraries have only with more effort than their others, with those.
    needing_more: dict[str, list[str]] = field(default_factory=dict)
    # Kernels at which some CPU libraries stop while a GPU is within its launch cost, with those.
    out_of_reach: dict[str, list[str]] = field(default_factory=dict)
    # Kernels whose sizes end within a GPU's launch cost. They count only if too few others do.
    within_launch: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Overall:
    """The ranking of the libraries over all computations, for one dtype and mode."""

    dtype: str
    mode: str
    # The device whose libraries are ranked, or None if all are.
    device: str | None
    choice: Sizes
    # Libraries that have too few of the kernels to be ranked.
    absent: list[str]
    # The kernels that have only one size.
    of_one_size: frozenset[str]
    # The rest is empty if too few kernels are within every library's reach.
    # The library that the speed-ups refer to, with its least effort: NumPy, or else the slowest.
    reference: str = NUMPY
    # By level and library: the point that counts for each kernel, and the scores, fastest first.
    points: dict[Level, dict[str, list[Point]]] = field(default_factory=dict)
    scores: dict[Level, dict[str, Score]] = field(default_factory=dict)
    # The levels that some library has a time of its own for.
    levels: list[Level] = field(default_factory=list)
    # By level and library: how many kernels each of its switches speeds up by the margin or more.
    switches: dict[tuple[Level, str], Counter[str]] = field(default_factory=dict)
    rounds: int = 0
    across_runs: bool = False

    @property
    def sizes(self) -> dict[str, int]:
        """Return the size at which each kernel counts."""
        return self.choice.counted

    def effort(self, level: Level, library: str) -> Effort:
        """Return the edits or the ports behind a score."""
        return effort_of(self.points[level][library])


def overall_rankings(
    points: Mapping[Key, Point],
    backends: Mapping[str, BackendInfo],
    kernels: Mapping[str, KernelTraits],
    run_of: Mapping[Key, str],
) -> Iterator[Overall]:
    """Yield the overall ranking for each dtype and mode that has enough computations.

    Where a slow CPU library costs it a kernel, a ranking of each device's libraries follows.
    """
    tried = _tried_far_enough(_independent(points, kernels))
    ranked = [point for point in without_repeats(list(tried), backends, kernels) if point.is_ranked]
    for dtype, mode in sorted({(point.key.dtype, point.key.mode) for point in ranked}):
        contest = _Contest(dtype, mode, ranked, backends, kernels, run_of)
        if found := contest.among(None):
            devices = (GPU, CPU) if found.choice.out_of_reach else ()
            yield from filter(None, (found, *map(contest.among, devices)))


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


class _Contest:
    """The libraries' fastest points at each level, in one dtype and mode."""

    def __init__(
        self,
        dtype: str,
        mode: str,
        ranked: list[Point],
        backends: Mapping[str, BackendInfo],
        kernels: Mapping[str, KernelTraits],
        run_of: Mapping[Key, str],
    ) -> None:
        self._dtype, self._mode = dtype, mode
        self._backends, self._kernels, self._run_of = backends, kernels, run_of
        self._best: dict[str, dict[Level, _Times]] = defaultdict(
            lambda: {level: defaultdict(dict) for level in Level}
        )
        self._devices: dict[str, str] = {}
        self._levels: dict[Key, Level] = {}
        for point in sorted(ranked, key=lambda point: point.median_s or 0.0):
            key, info = point.key, backends[point.key.backend]
            if key.dtype == dtype and (key.mode == mode or info.device == CPU):
                self._add(point, info)

    def _add(self, point: Point, info: BackendInfo) -> None:
        key, name, library = point.key, point.computation, library_of(info)
        # A computation counts by the kernel that has its name. Any other is other code.
        own = level_of(point, self._backends, self._kernels)
        self._levels[key] = own if key.kernel == name else Level.REWRITTEN
        self._devices[library] = info.device
        for level in (level for level in Level if level >= self._levels[key]):
            self._best[library][level][name].setdefault(key.size, point)

    def among(self, device: str | None) -> Overall | None:
        """Rank the libraries of one device, or all, if there are enough of them and of kernels."""
        devices = [device] if device else DEVICES
        libraries = [name for name in self._best if self._devices[name] in devices]
        names = sorted({name for each in libraries for name in self._best[each][Level.REWRITTEN]})
        least = self._least_effort(libraries, len(names))
        choice = self._sizes(names, {name: self._best[name][least[name]] for name in least})
        if len(least) < 2 or len(choice.counted) + len(choice.out_of_reach) < _FEWEST_COMPUTATIONS:
            return None
        absent = [name for name in libraries if name not in least]
        fixed = (n for n in choice.counted if n in self._kernels and self._kernels[n].has_one_size)
        found = Overall(self._dtype, self._mode, device, choice, absent, frozenset(fixed))
        if len(choice.counted) < _FEWEST_COMPUTATIONS:
            return found
        is_in_mode = any(self._devices[name] != CPU for name in least) or self._mode == RESIDENT
        return self._scored(found, least) if is_in_mode else None

    def _least_effort(self, libraries: list[str], computations: int) -> dict[str, Level]:
        """Return the lowest level at which each library has most of the computations, if any.

        A library with fewer would leave too few that all libraries have in common.
        """
        enough = {
            name: [level for level in Level if 2 * len(self._best[name][level]) > computations]
            for name in libraries
        }
        return {name: levels[0] for name, levels in enough.items() if levels}

    def _sizes(self, names: list[str], times: Mapping[str, _Times]) -> Sizes:
        """Count each kernel at the largest size that all have, unless that is a launch cost."""
        found = Sizes()
        for name in names if times else ():
            own = {library: each.get(name, {}) for library, each in times.items()}
            if not (common := _common_sizes(own.values())):
                lacking = [library for library, each in own.items() if not each]
                has_any = (name in self._best[library][Level.REWRITTEN] for library in lacking)
                (found.needing_more if lacking and all(has_any) else found.left_out)[name] = lacking
                continue
            on_gpu = [each for library, each in own.items() if self._devices[library] != CPU]
            size, launch = max(common), max(map(_last_within_launch, on_gpu), default=0)
            if size > launch or not (larger := [n for n in _common_sizes(on_gpu) if n > size]):
                found.counted[name] = size
                found.within_launch.extend([name] * (size <= launch))
                continue
            needed = min((n for n in larger if n > launch), default=max(larger))
            found.out_of_reach[name] = [lib for lib, each in own.items() if needed not in each]
        if len(found.counted) - len(found.within_launch) >= _FEWEST_COMPUTATIONS:
            for name in found.within_launch:
                del found.counted[name]
        return found

    def _scored(self, overall: Overall, least: dict[str, Level]) -> Overall:
        points = {
            level: {
                library: [self._best[library][level][name][n] for name, n in overall.sizes.items()]
                for library in least
                if least[library] <= level
            }
            for level in Level
        }
        plain = {library: _mean_s(points[level][library]) for library, level in least.items()}
        reference = NUMPY if NUMPY in plain else max(plain, key=plain.__getitem__)
        counted = [point for side in points.values() for own in side.values() for point in own]
        tried = {
            self._levels[point.key]
            for library in least
            for level in Level
            for name in overall.sizes
            for point in self._best[library][level].get(name, {}).values()
        }
        runs_of_each = {(point.computation, self._run_of[point.key]) for point in counted}
        return replace(
            overall,
            reference=reference,
            points=points,
            scores={level: _scores(side, plain[reference]) for level, side in points.items()},
            levels=sorted(tried),
            switches={
                (level, library): self._switches(library, own)
                for level, side in points.items()
                for library, own in side.items()
            },
            rounds=min(len(point.round_medians) for point in counted),
            across_runs=len(runs_of_each) > len(overall.sizes),
        )

    def _switches(self, library: str, points: list[Point]) -> Counter[str]:
        found, written = Counter[str](), self._best[library][Level.AS_WRITTEN]
        for point in points:
            info = self._backends[point.key.backend]
            plain = written.get(point.computation, {}).get(point.key.size)
            gain = math.log(_mean_s([plain]) / _mean_s([point])) if plain else math.inf
            if info.switch_of and gain > MARGIN:
                found[info.switch or info.name] += 1
        return found


def _common_sizes(series: Collection[dict[int, Point]]) -> set[int]:
    return set.intersection(*map(set, series))


def _last_within_launch(by_size: dict[int, Point]) -> int:
    """Return the largest size at which a GPU's call is mostly launch cost, or 0 if none is."""
    limit_s = _PAST_LAUNCH * min(point.median_s or 0.0 for point in by_size.values())
    last = max(size for size, point in by_size.items() if (point.median_s or 0.0) < limit_s)
    return last if last >= _FLAT_OVER * min(by_size) else 0


def _mean_s(points: list[Point]) -> float:
    return geometric_mean(point.median_s or math.nan for point in points)


def _scores(points: dict[str, list[Point]], reference_s: float) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    ahead = None
    for library in sorted(points, key=lambda library: _mean_s(points[library])):
        speedup = reference_s / _mean_s(points[library])
        rounds = zip(*(point.round_medians for point in points[library]), strict=False)
        span = [speedup, *(reference_s / geometric_mean(each) for each in rounds)]
        place = len(scores) + 1
        # Compare with the best score of a place, so that a chain of close pairs is not one tie.
        if ahead and (math.log(ahead.speedup / speedup) <= MARGIN or max(span) >= ahead.low):
            place = ahead.place
        scores[library] = Score(speedup, min(span), max(span), place)
        ahead = ahead if ahead and ahead.place == place else scores[library]
    return scores
