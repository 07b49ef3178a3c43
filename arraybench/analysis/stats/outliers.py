"""Find the sizes whose times say more of a disturbance than of the library."""

import math
from itertools import pairwise

from arraybench.analysis.stats.size_comparison import MARGIN, SizeComparison, are_neighbours

_HEIGHT = math.log(1.3)
_WIDEST_HUMP = 3


def without_outliers(steps: list[SizeComparison]) -> list[SizeComparison]:
    off = {i for i in range(1, len(steps) - 1) if _is_off_the_curve(steps, i)}
    steps = _without(off, steps)
    if len(steps) > 3:
        first, last = _is_wild_end(steps[:3]), _is_wild_end(steps[:-4:-1])
        steps = steps[first : len(steps) - last]
    return _without(_humps(steps), steps)


def _without(places: set[int], steps: list[SizeComparison]) -> list[SizeComparison]:
    return [step for i, step in enumerate(steps) if i not in places] if places else steps


def _is_off_the_curve(steps: list[SizeComparison], i: int) -> bool:
    """On one side of the lines that lead to it from the left, from the right and across it.

    A bend or a cache cliff lies on one of the three.
    """
    before, own, after = steps[i - 1 : i + 2]
    if own.sign * before.lead > MARGIN < own.sign * after.lead:
        return False
    across = _on_line(before, after, own.size)
    if own.sign * across > MARGIN:
        return False  # as above, its neighbours imply the same verdict
    if abs(own.lead - across) <= _HEIGHT or not _is_unbroken([before, own, after]):
        return False
    pairs = ((i - 2, i - 1), (i - 1, i + 1), (i + 1, i + 2))
    heights = [
        steps[i].lead - _on_line(steps[a], steps[b], steps[i].size)
        for a, b in pairs
        if a >= 0 and b < len(steps)
    ]
    return len(heights) > 1 and (min(heights) > _HEIGHT or max(heights) < -_HEIGHT)


def _humps(steps: list[SizeComparison]) -> set[int]:
    """Stretches in which one side is slower than it is both before and after them."""
    found: set[int] = set()
    for times in ([s.baseline.centre for s in steps], [s.candidate.centre for s in steps]):
        # Each ends in a drop.
        for after in [i for i in range(2, len(steps)) if times[i - 1] - times[i] > _HEIGHT]:
            for before in range(max(0, after - 1 - _WIDEST_HUMP), after - 1):
                height = min(times[before + 1 : after]) - max(times[before], times[after])
                if height > _HEIGHT and _is_unbroken(steps[before : after + 1]):
                    found.update(range(before + 1, after))
    return found


def _is_wild_end(steps: list[SizeComparison]) -> bool:
    """The first of three jumps to another verdict, and the curve was not heading that way."""
    end, near, far = steps
    jump = end.lead - near.lead
    heading = math.copysign(1, jump) * (near.lead - far.lead) > MARGIN
    return end.sign != near.sign and abs(jump) > _HEIGHT and not heading and _is_unbroken(steps)


def _is_unbroken(steps: list[SizeComparison]) -> bool:
    return all(are_neighbours(a.size, b.size) for a, b in pairwise(steps))


def _on_line(a: SizeComparison, b: SizeComparison, size: int) -> float:
    return a.lead + (b.lead - a.lead) * math.log(size / a.size) / math.log(b.size / a.size)
