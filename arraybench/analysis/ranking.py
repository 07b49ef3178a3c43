"""Find the fastest backends over each range of sizes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from arraybench.analysis.baselines import only_run
from arraybench.analysis.competitors import gaps_among
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import compare_points
from arraybench.modes import CPU, MODES, MODES_IN_RANKING
from arraybench.results.model import BackendInfo, Key, Point


@dataclass(frozen=True)
class WinnerRange:
    """A range of consecutive sizes that have the same fastest backends."""

    first: int
    last: int
    # The backends that no other beats, each with the kernel that was most often its fastest.
    winners: dict[str, str]
    # For a tie: True if the winners are equivalent, and not just too noisy to separate.
    within_margin: bool
    # Winners of the range before that have no ranked time here.
    absent: tuple[str, ...]


@dataclass(frozen=True)
class Ranking:
    """The fastest backends at each size, for one computation, dtype and mode."""

    computation: str
    dtype: str
    mode: str
    winner_ranges: list[WinnerRange]
    rounds: int
    # The run's id, or None if its points come from several.
    run: str | None
    # The kernel that is ranked, or None if each backend competes with its fastest.
    kernel: str | None = None


def rank(
    points: Mapping[Key, Point], backends: Mapping[str, BackendInfo], run_of: Mapping[Key, str]
) -> Iterator[Ranking]:
    """Yield a ranking for each computation, dtype and mode that has two backends or more."""
    groups = defaultdict(list)
    for point in points.values():
        groups[point.computation, point.key.dtype].append(point)
    for (computation, dtype), group in groups.items():
        for mode in MODES:
            competing = [
                point
                for point in group
                if point.key.mode in MODES_IN_RANKING[mode]
                or backends[point.key.backend].device == CPU
            ]
            left_out = gaps_among(competing).left_out
            ranked = [p for p in competing if p.is_ranked and p.key.size not in left_out]
            if len({p.key.backend for p in ranked}) < 2 or all(p.key.mode != mode for p in ranked):
                continue
            rounds = min(len(point.rounds) for point in ranked)
            run = only_run(run_of[point.key] for point in ranked)
            yield Ranking(computation, dtype, mode, list(_winner_ranges(ranked)), rounds, run)


def rank_each_kernel(
    points: Mapping[Key, Point], backends: Mapping[str, BackendInfo], run_of: Mapping[Key, str]
) -> Iterator[Ranking]:
    """Yield a separate ranking for each kernel that shares its computation with another."""
    computations = {key.kernel: point.computation for key, point in points.items()}
    ways = Counter(computations.values())
    for kernel in (kernel for kernel, name in computations.items() if ways[name] > 1):
        own = {key: point for key, point in points.items() if key.kernel == kernel}
        yield from (replace(ranking, kernel=kernel) for ranking in rank(own, backends, run_of))


def _winner_ranges(ranked: list[Point]) -> Iterator[WinnerRange]:
    best: dict[str, dict[int, Point]] = {point.key.backend: {} for point in ranked}
    for point in sorted(ranked, key=lambda point: point.median_s or 0.0):
        best[point.key.backend].setdefault(point.key.size, point)
    beaten, tied = set(), set()
    for a, b in combinations(best, 2):
        compared = SeriesComparison(compare_points(best[a], best[b]))
        beaten |= {(a if sign > 0 else b, size) for size, sign in _filled_signs(compared) if sign}
        tied |= {(a, b, each.size) for each in compared.by_size if each.is_equivalent}

    by_size: dict[int, tuple[tuple[str, ...], tuple[str, ...]]] = {}
    earlier: tuple[str, ...] = ()
    for size in sorted({point.key.size for point in ranked}):
        present = tuple(name for name in best if size in best[name])
        # Wins can form a cycle (A beats B, B beats C, C beats A), and then all of them tie.
        winners = tuple(name for name in present if (name, size) not in beaten) or present
        absent = tuple(name for name in earlier if name not in present)
        by_size[size], earlier = (winners, absent), winners + absent

    for (winners, absent), group in groupby(by_size, by_size.__getitem__):
        sizes = list(group)
        pairs = [(*pair, size) in tied for pair in combinations(winners, 2) for size in sizes]
        kernels = {name: _usual(best[name][size].key.kernel for size in sizes) for name in winners}
        yield WinnerRange(sizes[0], sizes[-1], kernels, sum(pairs) > len(pairs) / 2, absent)


def _filled_signs(compared: SeriesComparison) -> Iterator[tuple[int, int]]:
    """Yield each size with its sign, counting a single gap between two wins as a win.

    The gap must be an outlier, or an undecided size that favours the same backend.
    """
    signs = [0, *(compared.signs.get(each.size, 0) for each in compared.by_size), 0]
    for each, before, own, after in zip(
        compared.by_size, signs, signs[1:], signs[2:], strict=False
    ):
        agrees = each.size not in compared.signs or each.lead * before > 0
        yield each.size, own or (before if before == after and agrees else 0)


def _usual(names: Iterable[str]) -> str:
    return Counter(names).most_common(1)[0][0]
