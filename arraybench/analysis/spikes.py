"""Find the sizes whose times say more of a disturbance than of the library."""

import math
from itertools import pairwise

from arraybench.analysis.steps import MARGIN, Step, are_neighbours

_HEIGHT = math.log(1.3)
_WIDEST_HUMP = 3


def without_spikes(steps: list[Step]) -> list[Step]:
    steps = [step for i, step in enumerate(steps) if not _is_off_the_curve(steps, i)]
    if len(steps) > 3:
        first, last = _is_wild_end(steps[:3]), _is_wild_end(steps[:-4:-1])
        steps = steps[first : len(steps) - last]
    humps = _humps(steps)
    return [step for i, step in enumerate(steps) if i not in humps]


def _is_off_the_curve(steps: list[Step], i: int) -> bool:
    """On one side of the lines that lead to it from the left, from the right and across it.

    A bend or a cache cliff lies on one of the three.
    """
    if not 0 < i < len(steps) - 1 or not _is_unbroken(steps[i - 1 : i + 2]):
        return False
    if steps[i].sign * _on_line(steps[i - 1], steps[i + 1], steps[i].size) > MARGIN:
        return False  # its neighbours imply the same verdict
    pairs = ((i - 2, i - 1), (i - 1, i + 1), (i + 1, i + 2))
    heights = [
        steps[i].lead - _on_line(steps[a], steps[b], steps[i].size)
        for a, b in pairs
        if a >= 0 and b < len(steps)
    ]
    return len(heights) > 1 and (min(heights) > _HEIGHT or max(heights) < -_HEIGHT)


def _humps(steps: list[Step]) -> set[int]:
    """Stretches in which one side is slower than it is both before and after them."""
    found: set[int] = set()
    for times in ([s.baseline.centre for s in steps], [s.candidate.centre for s in steps]):
        for before in range(len(steps)):
            for after in range(before + 2, min(before + 2 + _WIDEST_HUMP, len(steps))):
                height = min(times[before + 1 : after]) - max(times[before], times[after])
                if height > _HEIGHT and _is_unbroken(steps[before : after + 1]):
                    found.update(range(before + 1, after))
    return found


def _is_wild_end(steps: list[Step]) -> bool:
    """The first of three jumps to another verdict, and the curve was not heading that way."""
    end, near, far = steps
    jump = end.lead - near.lead
    heading = math.copysign(1, jump) * (near.lead - far.lead) > MARGIN
    return end.sign != near.sign and abs(jump) > _HEIGHT and not heading and _is_unbroken(steps)


def _is_unbroken(steps: list[Step]) -> bool:
    return all(are_neighbours(a.size, b.size) for a, b in pairwise(steps))


def _on_line(a: Step, b: Step, size: int) -> float:
    return a.lead + (b.lead - a.lead) * math.log(size / a.size) / math.log(b.size / a.size)
