"""Add up a script's time by function, so that a caller and its callee never both count it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from arraybench.results.script import ScriptProfile


def outermost_seconds(script: ScriptProfile, functions: Collection[str]) -> dict[str, float]:
    """Return each function's time, leaving out its calls from inside another of these."""
    seconds = dict.fromkeys(functions, 0.0)
    for path in script.paths:
        *callers, last = path.functions
        if last in seconds and seconds.keys().isdisjoint(callers):
            seconds[last] += path.seconds
    return seconds


def seconds_inside(script: ScriptProfile, caller: str, callees: Collection[str]) -> float:
    """Return the time that a function spends in any of some others."""
    total = 0.0
    for path in script.paths:
        *callers, last = path.functions
        if last in callees and caller in callers:
            between = callers[callers.index(caller) + 1 :]
            total += path.seconds * all(name not in callees for name in between)
    return total


def selections(script: ScriptProfile, functions: Sequence[str]) -> Iterator[dict[str, float]]:
    """Yield each choice among functions, with their times, unless one is only called by another."""
    for count in range(1, len(functions) + 1):
        for chosen in combinations(functions, count):
            if all((seconds := outermost_seconds(script, chosen)).values()):
                yield seconds
