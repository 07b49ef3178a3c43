"""Choose the points that a run adds inside its crossover intervals, leading verdicts first."""

from collections.abc import Iterable, Iterator

from arraybench.analysis.added_sizes import NARROW, sizes_to_add
from arraybench.analysis.baselines import Verdict
from arraybench.results.model import EMPTY_CACHES, Key, Point, Run, Series, Status
from arraybench.runner.plan import Plan
from arraybench.runner.rounds import is_recorded

# Added points may cost this share of round one's time, and those of leading verdicts twice that.
_SHARE_OF_ROUND_ONE, _LEAST_ALLOWANCE_S = 1 / 3, 5.0
# The interval that is narrow enough where the fixed sizes are further apart than this.
_DOUBLING = 2.0
# What a round of a quick call takes, with its inputs and its warm-up.
_ROUND_S = 0.01
# No point is added that costs this share of the timeout, since its whole round would wait for it.
_DEAREST_SHARE = 1 / 4


def points_to_add(plan: Plan, run: Run, verdicts: Iterable[Verdict]) -> list[Key]:
    """List the new points that narrow the most verdicts within the run's allowance."""
    first_round_s = sum(each.seconds for each in run.passes if each.round == 1)
    allowance_s = max(_LEAST_ALLOWANCE_S, _SHARE_OF_ROUND_ONE * first_round_s)
    spent_s = sum(_cost_s(point, plan) for point in run.points.values() if point.added)
    wanted = [(verdict.priority, costs) for verdict, costs in _wanted(plan, run, verdicts)]
    chosen: dict[Key, float] = {}
    for priority, costs in sorted(wanted, key=lambda pair: (pair[0], sum(pair[1].values()))):
        more_s = sum(cost for key, cost in costs.items() if key not in chosen)
        if spent_s + more_s <= allowance_s * (1 if any(priority) else 2):
            chosen |= costs
            spent_s += more_s
    return list(chosen)


def count_open_intervals(plan: Plan, run: Run, verdicts: Iterable[Verdict]) -> int:
    """Count the verdicts that further sizes could narrow."""
    return len(list(_wanted(plan, run, verdicts)))


def _wanted(
    plan: Plan, run: Run, verdicts: Iterable[Verdict]
) -> Iterator[tuple[Verdict, dict[Key, float]]]:
    # A function that had no time at one added size may work only at its fixed ones.
    added = (point for point in run.points.values() if point.added)
    given_up = {Series.of(point.key) for point in added if point.status is not Status.OK}
    for verdict in verdicts:
        # Nobody would adopt an outdone switch, so its crossover is not worth a compilation.
        if verdict.is_outdone or not plan.may_add_sizes(verdict.series.kernel):
            continue
        costs = _costs(verdict, plan, run)
        if not costs or max(costs.values()) > _DEAREST_SHARE * plan.timeout_s:
            continue
        if given_up.isdisjoint([verdict.series, *map(Series.of, costs)]):
            yield verdict, costs


def _costs(verdict: Verdict, plan: Plan, run: Run) -> dict[Key, float]:
    """Return the points that a verdict lacks, each with the seconds of its next larger size."""
    sides = verdict.ours, verdict.theirs
    measured, costs = [each.size for each in verdict.by_size], {}
    fixed = plan.kernels[verdict.series.kernel].sizes
    is_sparse = len(fixed) > 1 and fixed[1] > _DOUBLING * fixed[0]
    for size in sizes_to_add(verdict.comparison, _DOUBLING if is_sparse else NARROW):
        below, above = max(n for n in measured if n < size), min(n for n in measured if n > size)
        # The fastest CPU backend may be another one at each neighbour.
        for near in (side[n] for side in sides for n in (below, above)):
            if not is_recorded(run, key := near.key._replace(size=size)):
                costs[key] = _cost_s(near, plan)
    return costs


def _cost_s(point: Point, plan: Plan) -> float:
    """Estimate the seconds of all rounds of a point like this one."""
    call_s = point.median_s or 0.0
    # Only a compilation for this size alone is paid again at a new size.
    is_cold = point.first_call_caches == EMPTY_CACHES
    compile_s = 0.0 if is_cold else (point.first_call_s or 0.0)
    return compile_s + plan.rounds * (_ROUND_S + 3 * call_s)
