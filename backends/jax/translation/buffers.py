"""The memory behind arrays, and a journal that undoes the writes of a traced branch or loop."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

from arraybench.adapter.source_edits import Span

from .tracing import current, refuse

serials = count()


@dataclass
class PartWrite:
    """A write to a slice of a buffer, which a second write to that slice can replace.

    XLA copies the whole buffer in each iteration of a loop that writes a slice, reads it and writes
    it again. So the read is served from here, and only the second write is made.
    """

    step: Any
    before: Any
    new: Any
    # The buffer's token after the write, and the journals that were open.
    place: tuple[Any, ...]
    was_read: bool = False


class Buffer:
    """The contents that an array shares with its views. A write replaces them whole."""

    def __init__(self, data: Any, is_c_ordered: bool = True, token: Hashable = None) -> None:
        self.data, self.is_c_ordered, self.token = data, is_c_ordered, token or object()
        self.serial = next(serials)
        # The in-place operators so far, which need an edit only if another array sees them.
        self.updates = frozenset[Span]()
        # Buffers that may be this one's memory, with the rolled loops that leave that open.
        self.aliases: dict[Buffer, frozenset[Span]] = {}
        # Set to those loops once an alias is written, since the contents are then unknown.
        self.stale: frozenset[Span] | None = None
        self._last: PartWrite | None = None

    def read(self) -> Any:
        """Return the contents, or end the attempt if they are unknown."""
        if self.stale is not None:
            refuse(
                "this array may share memory with one that was changed, "
                "and under jit it is not known whether it does",
                "make a copy where the two arrays part",
                self.stale,
            )
        for journal in current().journals:
            journal.read.add(self)
        return self.data

    def write(self, data: Any) -> None:
        """Replace the contents."""
        self.replace(data)
        for alias, loops in self.aliases.items():
            alias.stale = loops

    def write_part(self, step: Any, new: Any) -> None:
        """Replace the part of the contents that a view's first step selects."""
        last = self.last_write()
        is_again = last is not None and last.step.key == step.key
        before = last.before if last and is_again else self.data
        self.write(step.put(before, new))
        place = self.token, *current().journals
        # A chain of values that are each served from the last would be slow to compile.
        is_chained = last is not None and last.was_read and not is_again
        # A large slice costs as much as the copy, and reading it from here would unfuse a stencil.
        is_small = 4 * new.size <= self.data.size
        is_kept = step.block and current().loops and is_small and not is_chained
        self._last = PartWrite(step, before, new, place) if is_kept else None

    def last_write(self) -> PartWrite | None:
        """Return the write that gave the contents, if it was to a slice and in this very block."""
        is_current = self._last and self._last.place == (self.token, *current().journals)
        return self._last if is_current else None

    def replace(self, data: Any) -> None:
        """Replace the contents with others that stand for the same values."""
        for journal in current().journals[-1:]:
            journal.save(self)
        self.data, self.token = data, object()

    def may_alias(self, others: Iterable["Buffer"], loops: Iterable[Span] = ()) -> None:
        """Record that each of the others may be this buffer's memory."""
        for other in list(others):
            if other is not self:
                self.aliases[other] = other.aliases[self] = frozenset(loops)


class Journal:
    """A block after which the buffers from before it have their earlier contents again."""

    def __init__(self) -> None:
        self.read: set[Buffer] = set()
        self.saved: dict[Buffer, tuple[Any, ...]] = {}
        self._first = next(serials)

    def made(self, buffer: Buffer) -> bool:
        """Tell whether a buffer was made inside the block."""
        return self._first < buffer.serial

    def save(self, buffer: Buffer) -> None:
        """Keep the state of a buffer that is about to change."""
        if not self.made(buffer):
            self.saved.setdefault(buffer, (buffer.data, buffer.token, buffer.updates))

    def __enter__(self) -> Self:
        current().journals.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        current().journals.pop()
        for buffer, state in self.saved.items():
            buffer.data, buffer.token, buffer.updates = state
