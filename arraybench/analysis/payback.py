"""How many calls it takes for a faster backend to win back its one-off costs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.stats.size_comparison import SizeComparison
from arraybench.analysis.verdicts import Findings
from arraybench.modes import MODES, RESIDENT, ROUNDTRIP
from arraybench.results.model import CACHE_STATES, Key, Point, Run

NEVER = "never"
UNDECIDED = "undecided"
# A count, NEVER, UNDECIDED, or None where the cost does not arise or was not measured.
Calls = int | str | None


@dataclass(frozen=True)
class Payback:
    size: int
    gain_s: float
    transfer_s: float | None
    transfer_calls: Calls
    compile_s: float | None
    compile_calls: Calls


@dataclass(frozen=True)
class OneOff:
    """None where a cost does not arise or was not measured."""

    compile_s: float | None
    transfer_s: float | None


class _OneOffs:
    """Remembers each kernel's cold first call, which takes a search of its run."""

    def __init__(self) -> None:
        self._cold_costs: dict[tuple[str, ...], float | None] = {}

    def of(self, run: Run, point: Point) -> OneOff:
        case = (run.header.id, *point.key[:3])
        if case not in self._cold_costs:
            self._cold_costs[case] = _cold_cost(run, point.key)
        compile_s = _compile_cost(run, point.key, self._cold_costs[case])
        return OneOff(compile_s, _transfer_cost(run, point))


def one_off_costs(findings: Findings) -> dict[Key, OneOff]:
    """What each timed point costs once, whatever the number of calls."""
    one_offs = _OneOffs()
    return {
        key: one_offs.of(findings.run(key), point)
        for key, point in findings.points.items()
        if point.round_medians
    }


def paybacks(verdict: Verdict, findings: Findings) -> Iterator[Payback]:
    runs, one_offs = {run.header.id: run for run in findings.runs}, _OneOffs()
    for step in verdict.steps:
        point = verdict.ours[step.size]
        once = one_offs.of(runs[verdict.run or findings.run_of[point.key]], point)
        transfer_s, compile_s = once.transfer_s, once.compile_s
        transfer_calls, compile_calls = (
            None
            if cost is None
            else calls_to_repay(cost, verdict, step.size) or _unrepaid(verdict, step)
            for cost in (transfer_s, compile_s)
        )
        gain_s = _gain_s(verdict, step.size)
        yield Payback(step.size, gain_s, transfer_s, transfer_calls, compile_s, compile_calls)


def calls_to_repay(cost_s: float, verdict: Verdict, size: int) -> int | None:
    """None where no gain is shown at that size."""
    if verdict.contest.signs.get(size, 0) > 0 and (gain_s := _gain_s(verdict, size)) > 0:
        return max(1, math.ceil(cost_s / gain_s))
    return None


def _gain_s(verdict: Verdict, size: int) -> float:
    return (verdict.theirs[size].median_s or 0.0) - (verdict.ours[size].median_s or 0.0)


def _unrepaid(verdict: Verdict, step: SizeComparison) -> str:
    return NEVER if verdict.contest.signs.get(step.size, 0) < 0 or step.is_level else UNDECIDED


def startups(findings: Findings) -> dict[str, float]:
    """Seconds to import each backend's library and start its device, from its newest run."""
    seconds = {}
    for run in findings.runs:
        for name in run.backends:
            if times := [p.startup_s for p in run.passes if p.backend == name and p.startup_s]:
                seconds[name] = median(times)
    return seconds


def _transfer_cost(run: Run, point: Point) -> float | None:
    there_and_back = run.points.get(point.key._replace(mode=ROUNDTRIP))
    if point.key.mode != RESIDENT or there_and_back is None or not there_and_back.is_ranked:
        return None
    return max(0.0, (there_and_back.median_s or 0.0) - (point.median_s or 0.0))


def _cold_cost(run: Run, key: Key) -> float | None:
    """What the kernel's first call in the run took beyond a later one, whatever its size."""
    for other, point in run.points.items():
        if other[:3] == key[:3] and point.first_call_caches == CACHE_STATES[0]:
            return _first_call_excess(point)
    return None


def _compile_cost(run: Run, key: Key, cold_s: float | None) -> float | None:
    """Numba compiles once for all sizes and JAX once for each, so the larger figure counts."""
    at_size = (run.points.get(key._replace(mode=mode)) for mode in MODES)
    first = (p for p in at_size if p and p.first_call_caches != CACHE_STATES[-1])
    return None if cold_s is None else max([cold_s, *map(_first_call_excess, first)])


def _first_call_excess(point: Point) -> float:
    return max(0.0, (point.first_call_s or 0.0) - (point.median_s or math.inf))
