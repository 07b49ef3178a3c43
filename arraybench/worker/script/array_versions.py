"""Tell whether an array that a call gets is one that an earlier call has had, unchanged."""

from collections import Counter
from collections.abc import Hashable
from itertools import count
from typing import Any

from arraybench.residency import ArrayUse
from arraybench.worker.script.signatures import is_array, sample_of

_SAMPLED = 64
# An argument that the host has changed unseen by the sample this often is taken to change always.
_HABIT = 2


def checksum(array: Any) -> int:
    """Add up the words of a contiguous array, which shows a change of any one value."""
    data = array.reshape(-1, order="A").view("uint8")
    return int(data[: data.size // 8 * 8].view("uint64").sum())


class ArrayVersions:
    """Versions arrays by their address and a sample, and in a few calls by all their values."""

    def __init__(self) -> None:
        self._checksums: dict[int, int] = {}
        self._changes = Counter[Hashable]()
        self._unique = count()

    def sampled(self, leaves: list[tuple[str, Any]]) -> list[ArrayUse]:
        """List the arrays among some leaves. A change of a few values may keep their versions."""
        arrays = (value for _, value in leaves if is_array(value))
        return [ArrayUse(hash((a.ctypes.data, sample_of(a, _SAMPLED))), a.nbytes) for a in arrays]

    def uses(
        self, leaves: list[tuple[str, Any]], is_thorough: bool, reader: Hashable = None
    ) -> list[ArrayUse]:
        """Do as `sampled` does, but renew the inputs of a `reader` that the host keeps changing."""
        uses = []
        arrays = (leaf for leaf in leaves if is_array(leaf[1]))
        for (name, array), use in zip(arrays, self.sampled(leaves), strict=True):
            earlier = self._checksums.pop(use.version, None)
            if is_thorough and array.flags.forc and not array.dtype.hasobject:
                self._checksums[use.version] = now = checksum(array.__array__())
                self._changes[reader, name] += earlier not in (None, now)
            is_new = reader is not None and self._changes[reader, name] >= _HABIT
            uses.append(use._replace(version=next(self._unique)) if is_new else use)
        return uses
