"""Find the fastest backends over each range of sizes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import compare_points
from arraybench.modes import CPU, MODES, MODES_IN_RANKING
from arraybench.results.model import BackendInfo, Key, Point, Run, Series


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
    # The run's id, or None if no single run holds all the competing series.
    run: str | None
    # The kernel that is ranked, or None if each backend competes with its fastest.
    kernel: str | None = None


def rank(
    newest: Mapping[Key, Point], backends: Mapping[str, BackendInfo], runs: list[Run]
) -> Iterator[Ranking]:
    """Yield a ranking for each computation, dtype and mode that has two backends or more.

    `newest` holds the newest measurement of each point of `runs`.
    """
    groups = defaultdict(list)
    for point in newest.values():
        groups[point.computation, point.key.dtype].append(point)
    for (computation, dtype), points in groups.items():
        for mode in MODES:
            series = {
                Series.of(point.key)
                for point in points
                if point.is_ranked
                and (
                    point.key.mode in MODES_IN_RANKING[mode]
                    or backends[point.key.backend].device == CPU
                )
            }
            if len({each.backend for each in series}) < 2 or mode not in {e.mode for e in series}:
                continue
            run, ranked = _points_to_rank(series, points, runs)
            rounds = min(len(point.rounds) for point in ranked)
            yield Ranking(computation, dtype, mode, list(_winner_ranges(ranked)), rounds, run)


def rank_each_kernel(
    newest: Mapping[Key, Point], backends: Mapping[str, BackendInfo], runs: list[Run]
) -> Iterator[Ranking]:
    """Yield a separate ranking for each kernel that shares its computation with another."""
    computations = {key.kernel: point.computation for key, point in newest.items()}
    ways = Counter(computations.values())
    for kernel in (kernel for kernel, name in computations.items() if ways[name] > 1):
        own = {key: point for key, point in newest.items() if key.kernel == kernel}
        yield from (replace(ranking, kernel=kernel) for ranking in rank(own, backends, runs))


def _points_to_rank(
    series: set[Series], newest: list[Point], runs: list[Run]
) -> tuple[str | None, list[Point]]:
    """Return the newest run with every series, as its id and points, or else the newest points."""
    for run in reversed(runs):
        ranked = [p for key, p in run.points.items() if p.is_ranked and Series.of(key) in series]
        if {Series.of(point.key) for point in ranked} == series:
            return run.header.id, ranked
    # Leave out sizes that only some series were tried at, as when an interval is narrowed.
    tried = Counter(point.key.size for point in newest if Series.of(point.key) in series)
    most = max(tried.values())
    ranked = [p for p in newest if p.is_ranked and Series.of(p.key) in series]
    return None, [point for point in ranked if tried[point.key.size] == most] or ranked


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
