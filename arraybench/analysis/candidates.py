"""Choose which of a script's functions to measure, and on which of their captured calls."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import log

from msgspec.structs import replace

from arraybench import units
from arraybench.analysis.call_tree import seconds_inside, selections
from arraybench.residency import LoggedCall, needed_downloads, needed_uploads
from arraybench.results.script import Activity, FunctionProfile, ScriptProfile, Transfers
from arraybench.script_protocol import LEAST_MEASURED_SHARE, Capture

MOST_FUNCTIONS = 6
# Measuring a function takes dozens of calls, which is dear from this length.
_SLOW_CALL_S = 0.5
# A slow function is left to its callees if they have this share of it, in calls this long.
_COVERED, _LONG_CALL_S = 0.9, 2e-4
_ALL_OF_IT = 0.98
# Sizes within this factor of each other are alike.
_ALIKE = 1.5
_WAITING = {
    Activity.IO: "reads, writes or sleeps",
    Activity.THREADS: "waits for threads",
    Activity.PROCESSES: "waits for other processes",
}


def why_not_measured(
    script: ScriptProfile, function: FunctionProfile, measured: Sequence[FunctionProfile]
) -> str | None:
    """Give any reason to leave a function out. Its callees must have been decided on already."""
    name, seconds = function.name, function.seconds
    if function.reason:
        return function.reason
    if seconds < LEAST_MEASURED_SHARE * script.seconds:
        return f"it takes under {units.percent(LEAST_MEASURED_SHARE).replace('.0', '')} of the time"
    spent = Counter[Activity]()
    for each in (each for each in script.activities if name in each.functions):
        spent[each.activity] += each.seconds  # type: ignore[assignment]
    for activity, verb in _WAITING.items():
        if 2 * spent[activity] > seconds:
            return f"it mostly {verb}; move its array work into a function of its own"
    callees = [each for each in measured if seconds_inside(script, name, [each.name])]
    if len(callees) == 1 and callees[0].calls == function.calls:
        least, names = _ALL_OF_IT, [callees[0].name]
    else:
        least = _COVERED if seconds / function.calls > _SLOW_CALL_S else 2.0
        names = [each.name for each in callees if each.seconds / each.calls >= _LONG_CALL_S]
    if seconds_inside(script, name, names) >= least * seconds:
        return f"nearly all its time is in {', '.join(names)}, measured in its place"
    waiting = [each for each in script.functions if not each.reason and each not in measured]
    own_s = _seconds_of_its_own(script, function)
    better = sum(_seconds_of_its_own(script, each) > own_s for each in waiting)
    if len(measured) + better >= MOST_FUNCTIONS:
        return f"only the {MOST_FUNCTIONS} functions with the most time of their own are measured"
    return None


def _seconds_of_its_own(script: ScriptProfile, function: FunctionProfile) -> float:
    """Return the part of a function's time that measuring its callees instead would not reach."""
    if function.seconds < LEAST_MEASURED_SHARE * script.seconds:
        return 0.0
    callees = [
        each.name
        for each in script.functions
        if not each.reason and each.seconds >= LEAST_MEASURED_SHARE * script.seconds
        if each.seconds >= _LONG_CALL_S * each.calls
        if seconds_inside(script, function.name, [each.name])
    ]
    return function.seconds - seconds_inside(script, function.name, callees[:MOST_FUNCTIONS])


def callees_first(script: ScriptProfile) -> list[FunctionProfile]:
    """Order the functions so that each comes before its callers."""
    depths = Counter[str]()
    for path in script.paths:
        depths[path.functions[-1]] = max(depths[path.functions[-1]], len(path.functions))
    return sorted(script.functions, key=lambda function: -depths[function.name])


def chosen_captures(function: FunctionProfile, captures: Sequence[Capture]) -> list[Capture]:
    """Choose up to three captures, each with a larger size than the last.

    One is typical. Others span the shapes, or show what a new plain value costs in compilation.
    """
    # Half of the function's time is in calls that are longer than about this.
    typical_s = sum(g.seconds**2 / g.calls for g in function.groups) / function.seconds
    # Of equals the last is kept, since early calls often have unusual values.
    typical = min(reversed(captures), key=lambda each: abs(log((each.seconds or 1) / typical_s)))
    others = [c for c in captures if c.types == typical.types and c.signature != typical.signature]
    shapes = sorted((c for c in others if c.shapes != typical.shapes), key=lambda each: each.size)
    ends = {c.signature: c for c in (*shapes[:1], *shapes[-1:])}.values()
    apart = [c for c in ends if not 1 / _ALIKE < c.size / typical.size < _ALIKE]
    extra = [c for c in apart or list(ends)[:1] or others[-1:] if (c.seconds or 0) < _SLOW_CALL_S]
    chosen: list[Capture] = []
    for each in sorted([typical, *extra], key=lambda each: each.size):
        chosen.append(replace(each, size=max(each.size, chosen[-1].size + 1 if chosen else 1)))
    return chosen


def transfers_of(script: ScriptProfile, calls: Sequence[LoggedCall]) -> Iterator[Transfers]:
    """Yield what would have to move, for each choice among the measured functions."""
    totals = {each.name: each.calls for each in script.functions if each.sizes}
    for chosen in selections(script, list(totals)):
        own = _outermost([call for call in calls if call.function in chosen], totals)
        uploaded = _shares(own, needed_uploads(own), "inputs")
        downloaded = _shares(own, needed_downloads(own), "outputs")
        yield Transfers(*({n: s.get(n, 1.0) for n in chosen} for s in (uploaded, downloaded)))


def _outermost(calls: list[LoggedCall], totals: Mapping[str, int]) -> list[LoggedCall]:
    """Order calls, without those inside others, up to where the log of any function stops."""
    counts = Counter(call.function for call in calls)
    ends = {call.function: call.end for call in calls}
    stop = min((end for name, end in ends.items() if counts[name] < totals[name]), default=None)
    kept: list[LoggedCall] = []
    for call in sorted(calls, key=lambda call: call.start):
        if not kept or call.start >= kept[-1].end:
            kept.append(call)
    early = [call for call in kept if stop is None or call.end <= stop]
    return early if {call.function for call in early} == counts.keys() else kept


def _shares(calls: list[LoggedCall], needed: list[int], side: str) -> dict[str, float]:
    moved, whole = Counter[str](), Counter[str]()
    for call, nbytes in zip(calls, needed, strict=True):
        moved[call.function] += nbytes
        whole[call.function] += sum(each.nbytes for each in getattr(call, side))
    return {name: moved[name] / total for name, total in whole.items() if total}
