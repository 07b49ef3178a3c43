"""Find the fastest backends, and the fastest of a user's variants, over each range of sizes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, groupby

from arraybench.analysis.baselines import only_run
from arraybench.analysis.competitors import gaps_among
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.effort import Effort, efforts_by_series
from arraybench.analysis.stats.size_comparison import compare_points
from arraybench.modes import CPU, MODES, MODES_IN_RANKING
from arraybench.results.model import BackendInfo, Key, Point, Series
from arraybench.results.work import KernelTraits

# A backend, with a variant or with None for whichever of its kernels is the fastest.
_Competitor = tuple[str, str | None]


@dataclass(frozen=True)
class WinnerRange:
    """A range of consecutive sizes that have the same fastest competitors."""

    first: int
    last: int
    # The backends that no other beats, each with the kernel that was most often its fastest.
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
        """Tell whether several backends or variants share the first place."""
        return max(len(self.winners), sum(map(len, self.variants.values()))) > 1


@dataclass(frozen=True)
class Ranking:
    """The fastest competitors at each size, for one computation, dtype and mode."""

    computation: str
    dtype: str
    mode: str
    winner_ranges: list[WinnerRange]
    rounds: int
    # The run's id, or None if its points come from several.
    run: str | None
    has_one_size: bool
    # The kernel that is ranked, or None if all compete.
    kernel: str | None = None
    # The backend whose variants are ranked, or None if all compete.
    backend: str | None = None


def rank(
    points: Mapping[Key, Point],
    backends: Mapping[str, BackendInfo],
    kernels: Mapping[str, KernelTraits],
    run_of: Mapping[Key, str],
) -> Iterator[Ranking]:
    """Yield a ranking for each computation, dtype and mode that has two competitors or more.

    A backend competes with its fastest kernel, but each of a user's variants competes on its own.
    """
    groups = defaultdict(list)
    for point in points.values():
        groups[point.computation, point.key.dtype].append(point)
    for (computation, dtype), group in groups.items():
        traits = [kernels[name] for name in {point.key.kernel for point in group}]
        by_variant = len(traits) > 1 and any(each.variant_of for each in traits)
        for mode in MODES:
            competing = [
                point
                for point in group
                if point.key.mode in MODES_IN_RANKING[mode]
                or backends[point.key.backend].device == CPU
            ]
            left_out = gaps_among(competing).left_out
            ranked = [p for p in competing if p.is_ranked and p.key.size not in left_out]
            best = _best_points(ranked, by_variant)
            if len(best) < 2 or all(p.key.mode != mode for p in ranked):
                continue
            rounds = min(len(point.rounds) for point in ranked)
            run = only_run(run_of[point.key] for point in ranked)
            ranges = list(_winner_ranges(best))
            yield Ranking(computation, dtype, mode, ranges, rounds, run, traits[0].has_one_size)


def rank_each_kernel(
    points: Mapping[Key, Point],
    backends: Mapping[str, BackendInfo],
    kernels: Mapping[str, KernelTraits],
    run_of: Mapping[Key, str],
) -> Iterator[Ranking]:
    """Yield a separate ranking for each kernel that shares its computation with another."""
    computations = {key.kernel: point.computation for key, point in points.items()}
    ways = Counter(computations.values())
    for kernel in (kernel for kernel, name in computations.items() if ways[name] > 1):
        own = {key: point for key, point in points.items() if key.kernel == kernel}
        yield from (replace(each, kernel=kernel) for each in rank(own, backends, kernels, run_of))


def rank_each_backend(
    points: Mapping[Key, Point],
    backends: Mapping[str, BackendInfo],
    kernels: Mapping[str, KernelTraits],
    run_of: Mapping[Key, str],
) -> Iterator[Ranking]:
    """Yield a separate ranking of a user's variants for each backend that ran two or more."""
    firsts = {traits.variant_of for traits in kernels.values()}
    variants = {key: point for key, point in points.items() if point.computation in firsts}
    for backend in dict.fromkeys(key.backend for key in variants):
        own = {key: point for key, point in variants.items() if key.backend == backend}
        yield from (replace(each, backend=backend) for each in rank(own, backends, kernels, run_of))


def _best_points(ranked: list[Point], by_variant: bool) -> dict[_Competitor, dict[int, Point]]:
    """Return each competitor's fastest point at each size."""

    def competitor(point: Point) -> _Competitor:
        return point.key.backend, point.key.kernel if by_variant else None

    best: dict[_Competitor, dict[int, Point]] = {competitor(point): {} for point in ranked}
    for point in sorted(ranked, key=lambda point: point.median_s or 0.0):
        best[competitor(point)].setdefault(point.key.size, point)
    return best


def _winner_ranges(best: dict[_Competitor, dict[int, Point]]) -> Iterator[WinnerRange]:
    beaten, tied = set(), set()
    for a, b in combinations(best, 2):
        compared = SeriesComparison(compare_points(best[a], best[b]))
        beaten |= {(a if sign > 0 else b, size) for size, sign in _filled_signs(compared) if sign}
        tied |= {(a, b, each.size) for each in compared.by_size if each.is_equivalent}

    by_size: dict[int, tuple[tuple[_Competitor, ...], tuple[_Competitor, ...]]] = {}
    earlier: tuple[_Competitor, ...] = ()
    for size in sorted({size for own in best.values() for size in own}):
        present = tuple(name for name in best if size in best[name])
        # Wins can form a cycle (A beats B, B beats C, C beats A), and then all of them tie.
        winners = tuple(name for name in present if (name, size) not in beaten) or present
        absent = tuple(name for name in earlier if name not in present)
        by_size[size], earlier = (winners, absent), winners + absent

    for (winners, absent), group in groupby(by_size, by_size.__getitem__):
        sizes = list(group)
        pairs = [(*pair, size) in tied for pair in combinations(winners, 2) for size in sizes]
        kernels, variants = dict[str, str](), dict[str, list[str]]()
        for backend, variant in winners:
            own = [best[each] for each in winners if each[0] == backend]
            kernels[backend] = _usual(_fastest(each[n] for each in own) for n in sizes)
            if variant:
                variants.setdefault(backend, []).append(variant)
        names = tuple(f"{variant} on {name}" if variant else name for name, variant in absent)
        within_margin = sum(pairs) > len(pairs) / 2
        efforts = efforts_by_series(best[each][size] for each in winners for size in sizes)
        yield WinnerRange(sizes[0], sizes[-1], kernels, within_margin, names, variants, efforts)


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


def _fastest(points: Iterable[Point]) -> str:
    return min(points, key=lambda point: point.median_s or 0.0).key.kernel


def _usual(names: Iterable[str]) -> str:
    return Counter(names).most_common(1)[0][0]
