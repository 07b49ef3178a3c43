"""Find the fastest libraries, and of a user's variants, by range of sizes and level of effort."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, groupby
from typing import NamedTuple

from arraybench.analysis.baselines import only_run
from arraybench.analysis.competitors import gaps_among
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.effort import (
    Effort,
    Level,
    efforts_by_series,
    is_tuned_form,
    level_of,
    library_of,
    without_repeats,
)
from arraybench.analysis.stats.size_comparison import Rounds, compare_rounds
from arraybench.modes import CPU, MODES, MODES_IN_RANKING
from arraybench.results.model import BackendInfo, Key, Point, Series
from arraybench.results.work import KernelTraits


class _Competitor(NamedTuple):
    """One way to use a library, which competes with whichever of its kernels is the fastest."""

    library: str
    # One of a user's variants, since each of those competes on its own.
    variant: str | None
    level: Level
    backend: str


_Best = dict[_Competitor, dict[int, Point]]


@dataclass(frozen=True)
class WinnerRange:
    """A range of consecutive sizes that have the same fastest competitors."""

    first: int
    last: int
    # Of each library that no other beats: the backend that wins with the least effort, and the
    # kernel that was most often its fastest.
    winners: dict[str, str]
    # For a tie: True if the winners are equivalent, and not just too noisy to separate.
    within_margin: bool
    # Winners of the range before that have no ranked time here.
    absent: tuple[str, ...]
    # Where a user's variants compete: those that nothing beats, by backend.
    variants: dict[str, list[str]]
    # The edits or the port of each winning series that did not run as it is.
    efforts: dict[Series, Effort] = field(default_factory=dict)

    @property
    def is_tie(self) -> bool:
        """Tell whether several libraries or variants share the first place."""
        return max(len(self.winners), sum(map(len, self.variants.values()))) > 1


@dataclass(frozen=True)
class Ranking:
    """The fastest competitors at each size, for one computation, dtype, mode and level."""

    computation: str
    dtype: str
    mode: str
    winner_ranges: list[WinnerRange]
    rounds: int
    # The run's id, or None if its points come from several.
    run: str | None
    has_one_size: bool
    level: Level
    backends: Mapping[str, BackendInfo]
    # The libraries that were timed only with more effort than this.
    needing_more: tuple[str, ...]
    # The kernels and backends for which an adapter ran a primitive of its own choice.
    substituted: frozenset[tuple[str, str]]
    # The same ranking at each lower level that has a contest, least effort first.
    lower: tuple["Ranking", ...] = ()
    # The kernel that is ranked, or None if all compete.
    kernel: str | None = None
    # The library whose variants are ranked, or None if all compete.
    backend: str | None = None

    @property
    def by_level(self) -> list["Ranking"]:
        """List it at each of its levels, least effort first."""
        return [replace(e, kernel=self.kernel, backend=self.backend) for e in (*self.lower, self)]


class Ranker:
    """Ranks the libraries among some points. Its rankings share their comparisons."""

    def __init__(
        self,
        points: Mapping[Key, Point],
        backends: Mapping[str, BackendInfo],
        kernels: Mapping[str, KernelTraits],
        run_of: Mapping[Key, str],
    ) -> None:
        self._points, self._backends = list(points.values()), backends
        self._kernels, self._run_of = kernels, run_of
        self._levels = {key: level_of(point, backends, kernels) for key, point in points.items()}
        self._rounds = {k: Rounds.of(p.round_medians) for k, p in points.items() if p.is_ranked}
        self._comparisons: dict[tuple[tuple[Key, ...], ...], SeriesComparison] = {}

    def each_computation(self) -> Iterator[Ranking]:
        """Yield a ranking for each computation, dtype and mode, at the highest level that it has.

        A library competes with its fastest kernel, but each of a user's variants on its own.
        """
        return self._rank(without_repeats(self._points, self._backends, self._kernels))

    def each_kernel(self) -> Iterator[Ranking]:
        """Yield a separate ranking for each kernel that shares its computation with another."""
        computations = {point.key.kernel: point.computation for point in self._points}
        ways = Counter(computations.values())
        for kernel, name in ((k, name) for k, name in computations.items() if ways[name] > 1):
            own = [point for point in self._points if point.key.kernel == kernel]
            if not is_tuned_form(kernel, self._kernels):
                yield from (replace(each, kernel=kernel) for each in self._rank(own))
                continue
            # Most switches run no tuned form, which must still beat them to win.
            plain = (point for point in self._points if point.key.kernel == name)
            own += [point for point in plain if self._levels[point.key] is Level.ONE_SWITCH]
            yield from (replace(each, kernel=kernel, lower=()) for each in self._rank(own))

    def each_library(self) -> Iterator[Ranking]:
        """Yield a separate ranking of a user's variants for each library that ran two or more."""
        firsts = {traits.variant_of for traits in self._kernels.values()}
        by_library = defaultdict(list)
        for point in (point for point in self._points if point.computation in firsts):
            by_library[library_of(self._backends[point.key.backend])].append(point)
        for library, own in by_library.items():
            if len({point.key.kernel for point in own}) > 1:
                yield from (replace(each, backend=library) for each in self._rank(own))

    def _rank(self, points: Iterable[Point]) -> Iterator[Ranking]:
        groups = defaultdict(list)
        for point in points:
            groups[point.computation, point.key.dtype].append(point)
        for group in groups.values():
            traits = [self._kernels[name] for name in {point.key.kernel for point in group}]
            by_variant = len(traits) > 1 and any(each.variant_of for each in traits)
            for mode in MODES:
                competing = [
                    point
                    for point in group
                    if point.key.mode in MODES_IN_RANKING[mode]
                    or self._backends[point.key.backend].device == CPU
                ]
                levels = sorted({self._levels[p.key] for p in competing if p.is_ranked})
                found = [self._at(level, mode, competing, by_variant) for level in levels]
                if ranked := [ranking for ranking in found if ranking]:
                    yield replace(ranked[-1], lower=tuple(ranked[:-1]))

    def _at(self, level: Level, mode: str, points: list[Point], by_variant: bool) -> Ranking | None:
        """Rank the points up to a level, if that leaves two backends or variants in this mode."""
        competing = [point for point in points if self._levels[point.key] <= level]
        left_out = gaps_among(competing).left_out
        ranked = [p for p in competing if p.is_ranked and p.key.size not in left_out]
        best = self._best_points(ranked, by_variant)
        if len({(c.backend, c.variant) for c in best}) < 2 or all(
            point.key.mode != mode for point in ranked
        ):
            return None
        timed = dict.fromkeys(point.key.backend for point in points if point.is_ranked)
        libraries = dict.fromkeys(library_of(self._backends[name]) for name in timed)
        return Ranking(
            *(ranked[0].computation, ranked[0].key.dtype, mode, list(self._winner_ranges(best))),
            rounds=min(len(point.rounds) for point in ranked),
            run=only_run(self._run_of[point.key] for point in ranked),
            has_one_size=self._kernels[ranked[0].key.kernel].has_one_size,
            level=level,
            backends=self._backends,
            needing_more=tuple(name for name in libraries if all(c.library != name for c in best)),
            substituted=frozenset(point.key[:2] for point in ranked if point.substituted),
        )

    def _best_points(self, ranked: list[Point], by_variant: bool) -> _Best:
        """Return each competitor's fastest point at each size."""

        def competitor(key: Key) -> _Competitor:
            library = library_of(self._backends[key.backend])
            variant = key.kernel if by_variant else None
            return _Competitor(library, variant, self._levels[key], key.backend)

        best: _Best = defaultdict(dict)
        for point in ranked:
            own = best[competitor(point.key)]
            own[point.key.size] = _fastest([own.get(point.key.size, point), point])
        return best

    def _compared(self, *sides: dict[int, Point]) -> SeriesComparison:
        keys = tuple(tuple(point.key for point in side.values()) for side in sides)
        if keys not in self._comparisons:
            theirs, ours = ({key.size: self._rounds[key] for key in side} for side in keys)
            self._comparisons[keys] = SeriesComparison(compare_rounds(theirs, ours))
        return self._comparisons[keys]

    def _winner_ranges(self, best: _Best) -> Iterator[WinnerRange]:
        beaten, comparisons = set(), {}
        for a, b in combinations(best, 2):
            compared = comparisons[a, b] = comparisons[b, a] = self._compared(best[a], best[b])
            beaten |= {(a if sign > 0 else b, n) for n, sign in _filled_signs(compared) if sign}

        by_size = _winners_by_size(best, beaten)
        for (winners, absent), group in groupby(by_size, by_size.__getitem__):
            sizes = list(group)
            tied = [
                each.is_equivalent
                for pair in combinations(winners, 2)
                for each in comparisons[pair].by_size
                if each.size in sizes
            ]
            kernels, variants = dict[str, str](), dict[str, list[str]]()
            for winner in winners:
                own = [best[each] for each in winners if each.backend == winner.backend]
                kernels[winner.backend] = _usual(_fastest(e[n] for e in own) for n in sizes)
                if winner.variant:
                    variants.setdefault(winner.backend, []).append(winner.variant)
            names = tuple(_absent_name(each, best, sizes[0]) for each in absent)
            within_margin = sum(tied) > len(tied) / 2
            efforts = efforts_by_series(best[each][size] for each in winners for size in sizes)
            yield WinnerRange(sizes[0], sizes[-1], kernels, within_margin, names, variants, efforts)


def _winners_by_size(
    best: _Best, beaten: set[tuple[_Competitor, int]]
) -> dict[int, tuple[tuple[_Competitor, ...], tuple[_Competitor, ...]]]:
    """Return each size's winners, and the earlier winners that have no time there."""
    by_size = {}
    earlier: tuple[_Competitor, ...] = ()
    for size in sorted({size for own in best.values() for size in own}):
        present = [each for each in best if size in best[each]]
        # Wins can form a cycle (A beats B, B beats C, C beats A), and then all of them tie.
        unbeaten = [each for each in present if (each, size) not in beaten] or present
        # A library wins once, so a switch or a rewrite is named only where the win needs it.
        winners = tuple(
            min((each for each in unbeaten if each[:2] == entrant), key=lambda each: each.level)
            for entrant in dict.fromkeys(each[:2] for each in unbeaten)
        )
        absent = tuple(each for each in earlier if each not in present)
        by_size[size], earlier = (winners, absent), winners + absent
    return by_size


def _absent_name(absent: _Competitor, best: _Best, size: int) -> str:
    if absent.variant:
        return f"{absent.variant} on {absent.backend}"
    has_others = any(each.backend == absent.backend and size in best[each] for each in best)
    return absent.backend + f" ({_usual(best[absent].values())})" * has_others


def _filled_signs(compared: SeriesComparison) -> Iterator[tuple[int, int]]:
    """Yield each size with its sign, counting a single gap between two wins as a win.

    The gap must be an outlier, or an undecided size that favours the same competitor.
    """
    signs = [0, *(compared.signs.get(each.size, 0) for each in compared.by_size), 0]
    for each, before, own, after in zip(
        compared.by_size, signs, signs[1:], signs[2:], strict=False
    ):
        agrees = each.size not in compared.signs or each.lead * before > 0
        yield each.size, own or (before if before == after and agrees else 0)


def _fastest(points: Iterable[Point]) -> Point:
    return min(points, key=lambda point: point.median_s or 0.0)


def _usual(points: Iterable[Point]) -> str:
    """Name the kernel that most of these points have."""
    return Counter(point.key.kernel for point in points).most_common(1)[0][0]
