"""Find the transfers that a sequence of ported calls needs, if arrays stay with the library."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# No host code reads an array quicker than this, so a shorter pause between calls has not read it.
_HOST_BYTES_PER_S = 2e10


class ArrayUse(NamedTuple):
    """An array that a call reads or gives. Its version changes whenever its values do."""

    version: int
    nbytes: int


class LoggedCall(NamedTuple):
    """One call, with its start and end on the script's clock."""

    function: str
    start: float
    end: float
    inputs: list[ArrayUse]
    outputs: list[ArrayUse]


def needed_uploads(calls: Sequence[LoggedCall]) -> list[int]:
    """Return each call's bytes of inputs that no earlier call has read or given."""
    seen: set[int] = set()
    needed = []
    for call in calls:
        needed.append(sum(each.nbytes for each in call.inputs if each.version not in seen))
        seen.update(each.version for each in (*call.inputs, *call.outputs))
    return needed


def needed_downloads(calls: Sequence[LoggedCall]) -> list[int]:
    """Return each call's bytes of outputs that the host may have read.

    An output may stay with the library only if it goes to a later call, and the host has no pause
    in which it could have read it meanwhile.
    """
    pauses = [later.start - call.end for call, later in pairwise(calls)] + [float("inf")]
    # By version: the position just after the last pause in which the array is still of use.
    ends: dict[int, int] = {}
    needed = []
    for position in reversed(range(len(calls))):
        call, read = calls[position], 0
        for version, nbytes in call.outputs:
            longest_s = max(pauses[position : ends.pop(version, position)], default=float("inf"))
            read += nbytes * (longest_s >= nbytes / _HOST_BYTES_PER_S)
        needed.append(read)
        for version, nbytes in call.inputs:
            is_replaced = any(each.nbytes == nbytes for each in call.outputs)
            ends.setdefault(version, position + (not is_replaced))
    return needed[::-1]
