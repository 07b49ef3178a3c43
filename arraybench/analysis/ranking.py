"""Which library to choose: the winner over each range of sizes."""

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
    first: int
    last: int
    # The backends that no other beats, each with the kernel that served it best.
    winners: dict[str, str]
    # Of a tie: shown to be within the margin, and not just too noisy to separate.
    within_margin: bool
    # Winners of the range before that have no ranked time here.
    absent: tuple[str, ...]


@dataclass(frozen=True)
class Ranking:
    computation: str
    dtype: str
    mode: str
    winner_ranges: list[WinnerRange]
    rounds: int
    # None where no single run holds all the contestants.
    run: str | None
    # None where each backend enters with its best kernel.
    kernel: str | None = None


def rank(
    newest: Mapping[Key, Point], backends: Mapping[str, BackendInfo], runs: list[Run]
) -> Iterator[Ranking]:
    """`newest` holds the newest of each point of `runs`."""
    groups = defaultdict(list)
    for point in newest.values():
        groups[point.computation, point.key.dtype].append(point)
    for (computation, dtype), points in groups.items():
        for mode in MODES:
            entered = {
                Series.of(point.key)
                for point in points
                if point.is_ranked
                and (
                    point.key.mode in MODES_IN_RANKING[mode]
                    or backends[point.key.backend].device == CPU
                )
            }
            if len({each.backend for each in entered}) < 2 or mode not in {e.mode for e in entered}:
                continue
            run, field = _field(entered, points, runs)
            rounds = min(len(point.rounds) for point in field)
            yield Ranking(computation, dtype, mode, list(_winner_ranges(field)), rounds, run)


def rank_each_kernel(
    newest: Mapping[Key, Point], backends: Mapping[str, BackendInfo], runs: list[Run]
) -> Iterator[Ranking]:
    """A computation's only kernel is left out: its ranking is the computation's."""
    computations = {key.kernel: point.computation for key, point in newest.items()}
    ways = Counter(computations.values())
    for kernel in (kernel for kernel, name in computations.items() if ways[name] > 1):
        own = {key: point for key, point in newest.items() if key.kernel == kernel}
        yield from (replace(ranking, kernel=kernel) for ranking in rank(own, backends, runs))


def _field(
    entered: set[Series], newest: list[Point], runs: list[Run]
) -> tuple[str | None, list[Point]]:
    """The newest run that holds every contestant, or else the newest of each point."""
    for run in reversed(runs):
        field = [p for key, p in run.points.items() if p.is_ranked and Series.of(key) in entered]
        if {Series.of(point.key) for point in field} == entered:
            return run.header.id, field
    # A size that only some were tried at, as when a bracket is narrowed, is no contest.
    tried = Counter(point.key.size for point in newest if Series.of(point.key) in entered)
    most = max(tried.values())
    field = [p for p in newest if p.is_ranked and Series.of(p.key) in entered]
    return None, [point for point in field if tried[point.key.size] == most] or field


def _winner_ranges(field: list[Point]) -> Iterator[WinnerRange]:
    best: dict[str, dict[int, Point]] = {point.key.backend: {} for point in field}
    for point in sorted(field, key=lambda point: point.median_s or 0.0):
        best[point.key.backend].setdefault(point.key.size, point)
    beaten, level = set(), set()
    for a, b in combinations(best, 2):
        contest = SeriesComparison(compare_points(best[a], best[b]))
        beaten |= {(a if sign > 0 else b, size) for size, sign in _bridged(contest) if sign}
        level |= {(a, b, step.size) for step in contest.steps if step.is_level}

    standings: dict[int, tuple[tuple[str, ...], tuple[str, ...]]] = {}
    in_the_running: tuple[str, ...] = ()
    for size in sorted({point.key.size for point in field}):
        present = tuple(name for name in best if size in best[name])
        # Wins can go round in a circle, which leaves all of them level.
        winners = tuple(name for name in present if (name, size) not in beaten) or present
        absent = tuple(name for name in in_the_running if name not in present)
        standings[size], in_the_running = (winners, absent), winners + absent

    for (winners, absent), group in groupby(standings, standings.__getitem__):
        sizes = list(group)
        pairs = [(*pair, size) in level for pair in combinations(winners, 2) for size in sizes]
        kernels = {name: _usual(best[name][size].key.kernel for size in sizes) for name in winners}
        yield WinnerRange(sizes[0], sizes[-1], kernels, sum(pairs) > len(pairs) / 2, absent)


def _bridged(contest: SeriesComparison) -> Iterator[tuple[int, int]]:
    """A spike between two wins is a win, and so is one undecided size that leads."""
    signs = [0, *(contest.signs.get(step.size, 0) for step in contest.steps), 0]
    for step, before, own, after in zip(contest.steps, signs, signs[1:], signs[2:], strict=False):
        agrees = step.size not in contest.signs or step.lead * before > 0
        yield step.size, own or (before if before == after and agrees else 0)


def _usual(names: Iterable[str]) -> str:
    return Counter(names).most_common(1)[0][0]
