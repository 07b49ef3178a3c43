"""Find the outlier sizes, whose times reflect a disturbance and not the library."""

import math
from itertools import pairwise

from arraybench.analysis.stats.size_comparison import MARGIN, SizeComparison, are_neighbours

_JUMP = math.log(1.3)
_WIDEST_HUMP = 3


def without_outliers(curve: list[SizeComparison]) -> list[SizeComparison]:
    """Remove the sizes off the curve, then a jump at either end, and then the humps."""
    off = {i for i in range(1, len(curve) - 1) if _is_off_the_curve(curve, i)}
    curve = _without(off, curve)
    if len(curve) > 3:
        first, last = _is_end_jump(curve[:3]), _is_end_jump(curve[:-4:-1])
        curve = curve[first : len(curve) - last]
    return _without(_humps(curve), curve)


def _without(places: set[int], curve: list[SizeComparison]) -> list[SizeComparison]:
    return [each for i, each in enumerate(curve) if i not in places] if places else curve


def _is_off_the_curve(curve: list[SizeComparison], i: int) -> bool:
    """Tell whether a size lies far above, or far below, all the log-log lines that predict it.

    The lines pass through the two sizes before it, the two after it, and its two neighbours. A real
    bend, such as the edge of a cache, lies on one of the three.
    """
    before, own, after = curve[i - 1 : i + 2]
    if own.sign * before.lead > MARGIN < own.sign * after.lead:
        return False
    across = _on_line(before, after, own.size)
    if own.sign * across > MARGIN:
        return False  # as above, its neighbours imply the same verdict
    if abs(own.lead - across) <= _JUMP or not _has_no_gap([before, own, after]):
        return False
    pairs = ((i - 2, i - 1), (i - 1, i + 1), (i + 1, i + 2))
    heights = [
        curve[i].lead - _on_line(curve[a], curve[b], curve[i].size)
        for a, b in pairs
        if a >= 0 and b < len(curve)
    ]
    return len(heights) > 1 and (min(heights) > _JUMP or max(heights) < -_JUMP)


def _humps(curve: list[SizeComparison]) -> set[int]:
    """Return the positions at which one side takes much longer than both before and after them."""
    found: set[int] = set()
    for times in ([s.baseline.centre for s in curve], [s.candidate.centre for s in curve]):
        # A hump ends where the time drops sharply.
        for after in [i for i in range(2, len(curve)) if times[i - 1] - times[i] > _JUMP]:
            for before in range(max(0, after - 1 - _WIDEST_HUMP), after - 1):
                height = min(times[before + 1 : after]) - max(times[before], times[after])
                if height > _JUMP and _has_no_gap(curve[before : after + 1]):
                    found.update(range(before + 1, after))
    return found


def _is_end_jump(curve: list[SizeComparison]) -> bool:
    """Tell whether the first of three sizes jumps to another result, against the curve's trend."""
    end, near, far = curve
    jump = end.lead - near.lead
    heading = math.copysign(1, jump) * (near.lead - far.lead) > MARGIN
    return end.sign != near.sign and abs(jump) > _JUMP and not heading and _has_no_gap(curve)


def _has_no_gap(curve: list[SizeComparison]) -> bool:
    return all(are_neighbours(a.size, b.size) for a, b in pairwise(curve))


def _on_line(a: SizeComparison, b: SizeComparison, size: int) -> float:
    return a.lead + (b.lead - a.lead) * math.log(size / a.size) / math.log(b.size / a.size)
