"""Turn the timers, the logs and the samples of a script into its profile."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from time import perf_counter

from arraybench import units
from arraybench.printable import shortened
from arraybench.results.script import (
    Activity,
    ActivityTime,
    CallGroup,
    CallPath,
    FunctionProfile,
    ScriptProfile,
)
from arraybench.script_protocol import LEAST_MEASURED_SHARE, Definition, Observed
from arraybench.worker.script.function_log import FunctionLog
from arraybench.worker.script.sampler import Sampler, Site
from arraybench.worker.script.timers import SHORTEST_CALL_S, CallTree, Node, Timer

# A path with less than this share of the time counts as a part of its caller.
_LEAST_SHARE = 0.002
_MOST_SHAPES, _MOST_NAMES, _LONGEST_TEXT = 3, 4, 200
_OWN_CODE = Activity.CODE, None
_SEPARATE = "move its array work into a function of its own"


def summarise(
    label: str, tree: CallTree, logs: Mapping[Timer, FunctionLog], sampler: Sampler
) -> Observed:
    """Describe the script so far. Calls that are under way count as far as they have come."""
    now = max(tree.clock.now(), 1e-6)
    seconds = {node: node.seconds for node in tree.root.walk()} | {tree.root: now}
    node = tree.current
    while node.timer:
        seconds[node], node = node.seconds + max(0.0, now - node.timer.began), node.caller
    totals = Counter[Timer]()
    for node, own_s in seconds.items():
        totals.update(dict.fromkeys(node.timers[-1:], own_s))
    timers = [
        t for t, total_s in totals.most_common() if total_s >= _LEAST_SHARE * now or t.is_removed
    ]
    names = _names(timers, logs)
    kept = {node: s for node, s in seconds.items() if all(each in names for each in node.timers)}

    wall_s, children = perf_counter() - tree.clock.began, os.times()
    profile = ScriptProfile(label, now, max(wall_s, now), input_seconds=sampler.input_s)
    profile.thread_seconds = sampler.thread_seconds
    profile.child_seconds = children.children_user + children.children_system
    profile.paths = [CallPath([names[t] for t in n.timers], s) for n, s in kept.items() if n.timer]
    profile.activities = list(_activities(kept, names, sampler))
    observed = Observed(profile, {}, [], {}, [str(Path(each).absolute()) for each in sys.path])
    for timer, name in names.items():
        log = logs[timer]
        captures = log.usual_captures()
        callees = {node.timer for node in seconds if timer in node.timers}
        changing = [v for each in callees if each for v in logs[each].changing_globals]
        function = _function(name, timer, log, totals[timer])
        # A function this short is not measured, so its captures may not have been kept.
        is_captured = bool(captures) or totals[timer] < LEAST_MEASURED_SHARE * now
        function.reason = _why_not_replayed(timer, log, sorted(set(changing)), is_captured)
        profile.functions.append(function)
        observed.definitions[name] = Definition(timer.path, captures)
        observed.calls += (call._replace(function=name) for call in list(log.calls))
    return observed


def _names(timers: list[Timer], logs: Mapping[Timer, FunctionLog]) -> dict[Timer, str]:
    """Name each function, with its file and then a number where that is needed."""
    short = {timer: logs[timer].code.co_qualname.replace("<locals>.", "") for timer in timers}
    counts, taken, names = Counter(short.values()), Counter[str](), {}
    for timer, name in short.items():
        name = name if counts[name] == 1 else f"{Path(timer.path).stem}.{name}"
        taken[name] += 1
        names[timer] = name if taken[name] == 1 else f"{name}#{taken[name]}"
    return names


def _function(name: str, timer: Timer, log: FunctionLog, seconds: float) -> FunctionProfile:
    shapes = (each.words for each, _ in log.shapes.most_common(_MOST_SHAPES) if each.shapes)
    groups = [CallGroup(int(calls), s) for calls, s in list(timer.groups.values()) if calls and s]
    if unfinished := timer.calls - sum(group.calls for group in groups):
        groups += [CallGroup(unfinished, s) for s in [seconds - timer.seconds] if s > 0]
    return FunctionProfile(
        *(name, Path(timer.path).name, timer.line, timer.calls, seconds, groups),
        shapes=[shortened(each, _LONGEST_TEXT) for each in shapes],
        type_count=len(log.types),
        shape_count=log.shape_count,
        signature_count=log.signature_count,
        signature_changes=log.signature_changes,
        varying=[shortened(each, _LONGEST_TEXT) for each in list(log.varying)[:_MOST_NAMES]],
    )


def _why_not_replayed(
    timer: Timer, log: FunctionLog, changing: list[str], is_captured: bool
) -> str | None:
    if log.effects:
        return f"it {' and '.join(log.effects[:2])}; {_SEPARATE}"
    if names := (changing or log.changing_closure)[:_MOST_NAMES]:
        return (
            f"it uses {', '.join(names)}, which change{'s' * (len(names) == 1)} while the script "
            "runs, and a compiler would keep the first value; pass arrays and numbers as arguments"
        )
    if timer.is_removed and timer.seconds < SHORTEST_CALL_S * timer.calls:
        return (
            f"its calls take under {units.seconds(SHORTEST_CALL_S)}, so only the first were "
            "counted; move the loop around them into a function"
        )
    if not is_captured:
        return log.capture_failure or "none of its long calls was captured, or ended"
    if not log.has_result:
        return f"it takes no arguments and returns nothing; {_SEPARATE}"
    return None


def _activities(
    seconds: Mapping[Node, float], names: Mapping[Timer, str], sampler: Sampler
) -> Iterator[ActivityTime]:
    """Split each node's own time. What no sample shows to be anything else is the user's code."""
    sampled: dict[Node, dict[tuple[Activity, str | None], Counter[Site]]] = {
        node: defaultdict(Counter) for node in seconds
    }
    for site, time in list(sampler.sites.items()):
        node: Node = site.node  # type: ignore[assignment]
        while node not in seconds:
            node = node.caller
        activity = time.activity_of(site)
        package = site.package if activity is Activity.PACKAGE else None
        sampled[node][activity, package][site] += time.seconds  # type: ignore[assignment]
    for node, groups in sampled.items():
        callees_s = sum(seconds.get(each, 0.0) for each in list(node.callees.values()))
        own_s = max(0.0, seconds[node] - callees_s)
        functions = [names[timer] for timer in node.timers]
        others_s = sum(sites.total() for key, sites in groups.items() if key != _OWN_CODE)
        scale = min(1.0, own_s / others_s) if others_s else 0.0
        for key in {_OWN_CODE, *groups}:
            sites = groups[key]
            spent_s = max(0.0, own_s - others_s) if key == _OWN_CODE else scale * sites.total()
            place = [(Path(site.file).name, site.line) for site, _ in sites.most_common(1)]
            yield ActivityTime(
                key[0], spent_s, functions, key[1], *(place[0] if place else ("", 0))
            )
