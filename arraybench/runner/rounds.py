"""Decide from a run's record how many more rounds each point needs."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import permutations

from arraybench.analysis.baselines import NUMPY, Verdict
from arraybench.analysis.effort import library_of
from arraybench.analysis.stats.size_comparison import SLOW_ROUND, Rounds
from arraybench.modes import CPU
from arraybench.results.model import Key, Point, Run
from arraybench.runner.plan import Plan

# Calls this slow take most of a round, so they get fewer. asv's are compared between commits too.
_SLOW_S, _SLOW_S_UNDER_ASV = 0.001, 0.004
FEWEST_ROUNDS, _SHARE_OF_ROUNDS = 3, 0.6
# A run that may add sizes takes one more round for them. Each round starts every backend anew,
# so it takes a second only if that is little beside a round one of this length.
_LONG_ROUND_ONE_S = 60.0


def last_round(plan: Plan, run: Run) -> int:
    """Return the number of a run's last round, given that every planned point has had one."""
    fixed = (point for point in run.points.values() if point.rounds and not point.added)
    first = max((point.rounds[0].round for point in fixed), default=1)
    # A switch's first round is long because it compiles, and its later ones are dear to start.
    turns = (p for p in run.passes if p.round == 1 and not run.backends[p.backend].switch_of)
    extra = 1 + (sum(each.seconds for each in turns) >= _LONG_ROUND_ONE_S)
    return first + plan.rounds - 1 + extra * any(map(plan.may_add_sizes, plan.kernels))


def rounds_left(plan: Plan, run: Run, verdicts: Iterable[Verdict]) -> dict[Key, int]:
    """Return how many more rounds each point wants, for the points that want any."""
    left = {
        key: plan.rounds
        for name, info in run.backends.items()
        for key in plan.keys_of(name, info.modes)
        if not is_recorded(run, key)
    }
    by_case = defaultdict(list)
    for point in (each for each in run.points.values() if each.round_medians):
        by_case[_case(point)].append(point)
    at_a_crossover, close = _at_crossovers(verdicts)
    for points in by_case.values():
        competitors = _competitors(run, points)
        for point in points:
            wanted = plan.rounds
            if not (plan.sizes_named or plan.rounds_named or point.key in close):
                usual = _rounds_elsewhere(plan, run, point, competitors[point.key])
                wanted = min(wanted, max(usual, FEWEST_ROUNDS * (point.key in at_a_crossover)))
            left[point.key] = wanted - len(point.rounds)
    return {key: count for key, count in left.items() if count > 0}


def is_recorded(run: Run, key: Key) -> bool:
    """Tell whether a point has samples, or a status that says why it has none."""
    point = run.points.get(key)
    return point is not None and (bool(point.rounds) or not point.status.is_timed)


def _case(point: Point) -> tuple[str, str, int]:
    return point.computation, point.key.dtype, point.key.size


def _competitors(run: Run, points: list[Point]) -> dict[Key, list[Point]]:
    """Map each point of one case to those whose order with it can change a verdict."""
    on_cpu = {point.key for point in points if run.backends[point.key.backend].device == CPU}
    found = defaultdict(list)
    for mode in {point.key.mode for point in points}:
        ranking = [point for point in points if point.key in on_cpu or point.key.mode == mode]
        ranking.sort(key=lambda point: point.median_s or 0.0)
        ranked = [point.key for point in ranking if point.is_ranked]
        best_cpu = [key for key in ranked if key in on_cpu][:1]
        leaders = {*ranked[:1], *best_cpu, *(key for key in ranked if key.backend == NUMPY)}
        for one, other in permutations(ranking, 2):
            if one.key.backend != other.key.backend:
                libraries = {library_of(run.backends[each.key.backend]) for each in (one, other)}
                competes = len(libraries) == 1 or bool(leaders & {one.key, other.key})
            else:  # kernels that are one function on a backend share their samples
                competes = one.rounds[0].seconds != other.rounds[0].seconds
            if competes:
                found[one.key].append(other)
    return found


def _at_crossovers(verdicts: Iterable[Verdict]) -> tuple[set[Key], set[Key]]:
    """Return the points from one end of each interval to the other, and the close calls of them."""
    points, close = set[Key](), set[Key]()
    for verdict in verdicts:
        low, high = verdict.crossover.low, verdict.crossover.high
        for each in (each for each in verdict.by_size if low and high and low <= each.size <= high):
            points.update(pair := (verdict.ours[each.size].key, verdict.theirs[each.size].key))
            close.update(() if each.candidate.is_clear_of(each.baseline) else pair)
    return points, close


def _rounds_elsewhere(plan: Plan, run: Run, point: Point, competitors: list[Point]) -> int:
    """Return the rounds of a point that is no close call at a crossover."""
    fewer = max(FEWEST_ROUNDS, math.ceil(_SHARE_OF_ROUNDS * plan.rounds))
    if point.added:
        return fewer if _is_clear(point, competitors) else plan.rounds
    if plan.commit:
        # Loading a switch's compiled code can take longer than all the calls of a slow point.
        is_switch = run.backends[point.key.backend].switch_of
        return fewer if is_switch or point.round_medians[0] >= _SLOW_S_UNDER_ASV else plan.rounds
    # Even a clear and slow call gets two, since one alone could be disturbed without a trace.
    return fewer + 1 - _is_clear(point, competitors) - (point.round_medians[0] >= _SLOW_S)


def _is_clear(point: Point, competitors: list[Point]) -> bool:
    """Tell whether a point's rounds agree, and lie well apart from its competitors'."""
    own, *others = (Rounds.of(each.round_medians) for each in (point, *competitors))
    # Without a competitor there is no verdict, and the time itself is the answer.
    return bool(others) and own.most - own.least <= SLOW_ROUND and all(map(own.is_clear_of, others))
