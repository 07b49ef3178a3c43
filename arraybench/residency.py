"""Find the transfers that a sequence of ported calls needs, if arrays stay with the library."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# No host code reads an array quicker than this, so a shorter pause between calls has not read it.
_HOST_BYTES_PER_S = 2e10
# An output is followed through at least this many later calls.
_WINDOW = 128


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
        needed.append(sum(each.nbytes for each in set(call.inputs) if each.version not in seen))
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


class SparedDownloads:
    """Adds up the time of the downloads that were not needed, and holds only the latest calls."""

    def __init__(self) -> None:
        # One value, since another thread reads it.
        self._state: tuple[float, list[tuple[LoggedCall, float]]] = 0.0, []

    def add(self, call: LoggedCall, download_s: float) -> None:
        """Log a call, and the time that downloading all its outputs took."""
        settled_s, calls = self._state
        calls.append((call, download_s))
        if len(calls) == 2 * _WINDOW:
            self._state = settled_s + sum(_spared(calls)[:_WINDOW]), calls[_WINDOW:]

    def seconds(self) -> float:
        """Return the total so far."""
        settled_s, calls = self._state
        return settled_s + sum(_spared(list(calls)))


def _spared(calls: Sequence[tuple[LoggedCall, float]]) -> list[float]:
    needed = needed_downloads([call for call, _ in calls])
    totals = (sum(each.nbytes for each in call.outputs) for call, _ in calls)
    return [
        seconds * (1 - nbytes / total) if total else 0.0
        for (_, seconds), nbytes, total in zip(calls, needed, totals, strict=True)
    ]
