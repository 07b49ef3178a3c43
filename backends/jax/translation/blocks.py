"""Trace a branch or a loop's body once, as a function from JAX's arrays to all that it changes."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun

from arraybench.errors import first_line

from .buffers import Buffer, Journal
from .conversion import leaves_of
from .merging import is_unchanged, type_of
from .snapshots import Slot, Snapshot
from .tracing import Refusal, current, refuse
from .values import Array, Value


class Block:
    """The trace of `run`, whose changes to Python's state and to buffers are undone afterwards.

    `run` takes `inputs`, and then the given `buffers` hold arguments too. Of the snapshot's own
    scope, only the `live` variables count.
    """

    def __init__(
        self,
        run: Callable[..., None],
        snapshot: Snapshot,
        live: Collection[str],
        inputs: Sequence[Any] = (),
        buffers: Sequence[Buffer] = (),
    ) -> None:
        self._snapshot, self._buffers = snapshot, buffers
        # An error that the block raised. What it changed until then has been undone.
        self.error: Exception | None = None
        self.ends: dict[Slot, Any] = {}
        # Each buffer that it writes, with the in-place operators that it has seen.
        self.written: dict[Buffer, Any] = {}
        self._leaves: list[Value] = []

        def traced(given: Sequence[Any], contents: Sequence[Any]) -> Any:
            with Journal() as self.journal:
                for buffer, data in zip(buffers, contents, strict=True):
                    buffer.replace(data)
                tokens = {buffer: buffer.token for buffer in buffers}
                try:
                    run(*given)
                except Exception as error:
                    self.error = error
                    return []
                saved = self.journal.saved
                self.written = {b: b.updates for b in saved if b.token is not tokens.get(b)}
                return [*self._read_changes(live), *(buffer.data for buffer in self.written)]

        self.jaxpr = jax.make_jaxpr(traced)(list(inputs), [buffer.data for buffer in buffers])
        snapshot.restore()

    def check(self) -> None:
        """End the attempt if the block raised an error, which the user's code must not catch."""
        if self.error:
            try:
                refuse(first_line(self.error), "write that line another way")
            except Refusal as refusal:
                raise refusal from self.error

    def end_of(self, slot: Slot) -> Any:
        """Return a slot's value at the end of the block."""
        return self.ends.get(slot, self._snapshot.before(slot))

    def replay(self, inputs: Sequence[Any] = ()) -> Callable[[Any], Any]:
        """Do the block's writes again, and return a function that reads a value at its end."""
        outputs = jaxpr_as_fun(self.jaxpr)(*inputs, *(buffer.data for buffer in self._buffers))
        for buffer, data in zip(self.written, outputs[len(self._leaves) :], strict=True):
            buffer.replace(data)
        contents = {id(leaf): data for leaf, data in zip(self._leaves, outputs, strict=False)}

        def read(leaf: Any) -> Any:
            if id(leaf) in contents or not isinstance(leaf, Value):
                return contents.get(id(leaf), leaf)
            return (leaf.alias(leaf.buffer.updates) if isinstance(leaf, Array) else leaf).read()

        return read

    def variables(self) -> set[str]:
        """Name the variables of the scope that the block binds, or whose arrays it writes."""
        scope = self._snapshot.scope
        arrays = ((name, each) for name, each in scope.items() if isinstance(each, Array))
        names = {name for name, each in arrays if each.buffer in self.written and not each.steps}
        names |= {slot.key for slot in self.ends if slot.container is scope}
        return {name for name in names if name.isidentifier()}

    def _read_changes(self, live: Collection[str]) -> list[Any]:
        for slot in self._snapshot.changed():
            if slot.container is not self._snapshot.scope or slot.key in live:
                self.ends[slot] = slot.get()
                before = leaves_of(self._snapshot.before(slot))
                for leaf in leaves_of(slot.get()):
                    is_new = not any(is_unchanged(leaf, each) for each in before)
                    if is_new and isinstance(leaf, Value) and type_of(leaf):
                        self._leaves.append(leaf)
        current().spend()
        return [jnp.asarray(leaf.read()) for leaf in self._leaves]


def write_back(blocks: Sequence[Block], contents: dict[Buffer, Any]) -> None:
    """Give buffers the contents that they have after a branch or a loop."""
    for buffer, data in contents.items():
        buffer.write(data)
        buffer.updates = buffer.updates.union(*(b.written.get(buffer, ()) for b in blocks))


def refreshed(before: Any, *ends: Any) -> Any:
    """Return an unchanged leaf, which as an array has seen the same updates as its ends."""
    if not isinstance(before, Array):
        return before
    return before.alias(frozenset().union(*(each.updates for each in ends)))
