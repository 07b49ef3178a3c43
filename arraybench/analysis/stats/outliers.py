"""Find the outlier sizes, whose times reflect a disturbance and not the library."""

import math
from itertools import pairwise

from arraybench.analysis.stats.size_comparison import MARGIN, SizeComparison, has_two_neighbours

_JUMP = math.log(1.3)
_WIDEST_HUMP = 3


def without_outliers(curve: list[SizeComparison]) -> list[SizeComparison]:
    """Remove the sizes off the curve, then a jump at either end, and then the humps."""
    curve = _without([i for i in range(1, len(curve) - 1) if _is_off_the_curve(curve, i)], curve)
    if len(curve) > 3:
        curve = curve[_starts_with_a_jump(curve) : len(curve) - _starts_with_a_jump(curve[::-1])]
    sides = [each.baseline.centre for each in curve], [each.candidate.centre for each in curve]
    return _without([i for times in sides for i in _humps(times)], curve)


def _without(places: list[int], curve: list[SizeComparison]) -> list[SizeComparison]:
    return [s for i, s in enumerate(curve) if i not in places or not has_two_neighbours(curve, i)]


def _is_off_the_curve(curve: list[SizeComparison], i: int) -> bool:
    """Tell whether a size lies far above, or far below, all the log-log lines that predict it.

    The lines pass through the two sizes before it, the two after it, and its two neighbours. A real
    bend, such as the edge of a cache, lies on one of the three.
    """
    before, own, after = curve[i - 1 : i + 2]
    across = _on_line(before, after, own.size)
    if own.sign * across > MARGIN or abs(own.lead - across) <= _JUMP:
        return False  # its neighbours imply the same result
    pairs = [curve[a : a + 2] for a in (i - 2, i + 1) if 0 <= a < len(curve) - 1]
    side = math.copysign(1, own.lead - across)
    return min((side * (own.lead - _on_line(a, b, own.size)) for a, b in pairs), default=0) > _JUMP


def _starts_with_a_jump(curve: list[SizeComparison]) -> bool:
    """Tell whether the first size jumps to another result, against the curve's trend."""
    end, near, *rest = curve
    jump = end.lead - near.lead
    if end.sign == near.sign or abs(jump) <= _JUMP or not has_two_neighbours(curve, 1):
        return False
    # A trend hardly shows between close sizes, so it is taken over a step as long as the jump's.
    step = abs(math.log(near.size / end.size))
    far = next((each for each in rest if abs(math.log(each.size / near.size)) >= step), rest[-1])
    return math.copysign(1, jump) * (near.lead - far.lead) <= MARGIN


def _humps(times: list[float]) -> set[int]:
    """Return the positions before a sharp drop in time that are far above both their sides."""
    drops = [i for i, (a, b) in enumerate(pairwise(times), 1) if a - b > _JUMP]
    return {
        i
        for after in drops
        for i in range(max(1, after - _WIDEST_HUMP), after)
        if times[i] - max(times[after], min(times[max(0, after - 1 - _WIDEST_HUMP) : i])) > _JUMP
    }


def _on_line(a: SizeComparison, b: SizeComparison, size: int) -> float:
    return a.lead + (b.lead - a.lead) * math.log(size / a.size) / math.log(b.size / a.size)
