"""Find the variables that a loop passes from one iteration to the next, and their types."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from arraybench.adapter.source_edits import Span

from .blocks import Block, refreshed
from .conversion import leaves_of
from .merging import Type, are_alike, is_unchanged, joined, type_of, with_leaves
from .snapshots import UNBOUND, Slot, Snapshot
from .tracing import refuse
from .values import NUMBERS, Array, Scalar, data_of, loops_of


class MustPeel(Exception):
    """The first iteration differs from the others, and must run before the loop is rolled."""


@dataclass(eq=False)
class Carried:
    """A number or an array in a slot: before the loop, and at the head and the end of its body."""

    slot: Slot
    position: int
    type: Type
    entry: Any
    head: Any = None
    end: Any = None
    # The token of the head's buffer before the body ran.
    token: Any = None

    def first(self) -> Any:
        """Return the contents with which the loop starts."""
        return (
            self.type.zeros() if self.entry is UNBOUND else self.type.contents(data_of(self.entry))
        )

    @property
    def is_written(self) -> bool:
        """Tell whether the body writes to the array that it finds in the slot."""
        buffer = self.head.buffer if isinstance(self.head, Array) else None
        return bool(buffer and (buffer.token is not self.token or buffer.stale is not None))


class Carry:
    """The state of a loop. It starts as a guess, which each trace of the body corrects."""

    def __init__(
        self,
        span: Span,
        snapshot: Snapshot,
        assigned: Collection[str],
        updated: Collection[str],
        lists: Collection[str],
        can_peel: bool,
    ) -> None:
        self._span, self._snapshot, self._can_peel = span, snapshot, can_peel
        self.buffers = [buffer for buffer in snapshot.buffers if buffer.stale is None]
        self._heads: dict[tuple[Slot, int], Carried] = {}
        # What the body binds and never reads, since it is not bound before the loop.
        self._results: list[Carried] = []
        self._ends: dict[Slot, Any] = {}
        # The lists that the body only appends to, and what one iteration appends to each.
        self._lists = [Slot.of(snapshot.scope, name) for name in sorted(lists)]
        self.appended: dict[Slot, list[Any]] = {}
        for name in sorted({*assigned, *updated}):
            slot = Slot.of(snapshot.scope, name)
            for position, leaf in enumerate(leaves_of(snapshot.before(slot))):
                keeps_memory = isinstance(leaf, Array) and name not in assigned
                if not keeps_memory and (kind := type_of(leaf)):
                    self._heads[slot, position] = Carried(slot, position, kind, leaf)

    @property
    def heads(self) -> list[Carried]:
        """List what the body takes."""
        return list(self._heads.values())

    @property
    def all(self) -> list[Carried]:
        """List what the body takes, and then what it only returns."""
        return [*self._heads.values(), *self._results]

    def bind_heads(self, contents: Sequence[Any]) -> None:
        """Bind the slots to the values that the body takes."""
        for each, data in zip(self.heads, contents, strict=True):
            loops = loops_of(each.entry)
            each.head = each.type.value(data, None if loops is None else loops | {self._span})
            each.token = each.head.buffer.token if isinstance(each.head, Array) else None
        for slot in self._lists:
            slot.set([])
        for slot in dict.fromkeys(each.slot for each in self.heads):
            before = self._snapshot.before(slot)
            own = [self._heads.get((slot, n)) for n in range(len(leaves_of(before)))]
            pairs = zip(own, leaves_of(before), strict=True)
            slot.set(with_leaves(before, (each.head if each else leaf for each, leaf in pairs)))

    def bind_results(self, values: dict[int, Any]) -> None:
        """Bind the slots after the loop, given the value of each carried one by its id."""
        carried = {(each.slot, each.position): values[id(each)] for each in self.all}
        for slot, end in self._ends.items():
            leaves = (carried.get((slot, n), refreshed(e, e)) for n, e in enumerate(leaves_of(end)))
            slot.set(with_leaves(end, leaves))

    def is_complete(self, block: Block) -> bool:
        """Tell whether a trace took all that it changes. If not, prepare for another."""
        missed = [buffer for buffer in block.written if buffer not in self.buffers]
        self.buffers += missed
        self._results = []
        slots = dict.fromkeys([*(each.slot for each in self.heads), *block.ends])
        self._ends = {slot: block.end_of(slot) for slot in slots if slot not in self._lists}
        self.appended = {slot: block.end_of(slot) for slot in self._lists}
        # Each slot is looked at, so that one more trace is enough.
        return all([*(self._fits(slot, end) for slot, end in self._ends.items()), not missed])

    def give_up(self, cause: str) -> NoReturn:
        """Peel an iteration if that is possible, and else end the attempt."""
        if self._can_peel:
            raise MustPeel
        remedy = "keep each variable's shape and dtype, and give each array one name"
        refuse(f"this loop cannot be rolled, since {cause}", remedy, [self._span], self._span)

    def _fits(self, slot: Slot, end: Any) -> bool:
        before = self._snapshot.before(slot)
        if before is UNBOUND and slot.container is self._snapshot.scope:
            for position, leaf in enumerate(leaves_of(end)):
                if isinstance(leaf, Array | Scalar) and (kind := type_of(leaf)):
                    self._results.append(Carried(slot, position, kind, UNBOUND, end=leaf))
            return True
        if UNBOUND is before or UNBOUND is end or not are_alike(before, end):
            self.give_up(f"it changes the type of {slot.key}")
        pairs = enumerate(zip(leaves_of(before), leaves_of(end), strict=True))
        fits = [self._leaf_fits(slot, position, *pair) for position, pair in pairs]
        return all(fits)

    def _leaf_fits(self, slot: Slot, position: int, entry: Any, end: Any) -> bool:
        carried = self._heads.get((slot, position))
        if carried is None and is_unchanged(entry, end):
            return True
        if carried and isinstance(end, Array) and end.is_same(carried.head):
            del self._heads[slot, position]
            return False
        kind = joined(carried.head if carried else entry, end)
        if kind is None:
            self.give_up(f"it changes the type, shape or dtype of {slot.key}")
        is_retyped = kind.shape is None and type_of(entry) != type_of(end)
        if is_retyped and self._can_peel and not (kind == type_of(end) and _is_exact(entry, kind)):
            raise MustPeel
        if carried and carried.type == kind:
            carried.end = end
            return True
        self._heads[slot, position] = Carried(slot, position, kind, entry)
        return False


def _is_exact(entry: Any, kind: Type) -> bool:
    """Tell whether a starting value, such as the 0 of a sum, can take a type without harm."""
    if kind.dtype.kind == "u" or kind.dtype.itemsize < 4 or not isinstance(entry, NUMBERS):
        return False
    with np.errstate(all="ignore"):
        return bool(kind.dtype.type(entry).item() == entry)
