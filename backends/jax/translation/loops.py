"""Roll a loop into `lax.fori_loop` or `lax.while_loop`, with all that it changes as the carry."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax

from arraybench.adapter.source_edits import Span

from .affine import Affine, Symbol
from .aliasing import State, bound, earlier, memory_of, overlap, states_of_loop
from .blocks import Block, write_back
from .buffers import Buffer, Journal
from .carry import Carried, Carry, MustPeel
from .conversion import leaves_of
from .exits import EXIT
from .integers import affine_of, refuse_overflow
from .merging import either, with_leaves
from .rows import row
from .snapshots import UNBOUND, Slot, Snapshot
from .tracing import current, refuse
from .values import Array, Scalar, Value, cast, data_of, loops_of, new_array

# No loop runs longer than this, which bounds what a counter in a `while` can reach.
_MOST_ITERATIONS = 2**40
_MOST_TRACES = 6


@dataclass
class Loop:
    """The iterations of a loop that are still to run."""

    span: Span
    # Runs one iteration, given its number.
    iterate: Callable[[Any], None]
    # An integer, which may be traced, or None if only `EXIT` ends the loop.
    count: Any
    snapshot: Snapshot
    live: Collection[str]
    # Variables that the body may bind, and those that only its in-place operators bind.
    assigned: Collection[str]
    updated: Collection[str]
    # Variables that name lists to which the body only appends.
    lists: Collection[str]
    # The caller can run one iteration in Python, after which the loop may be easier to roll.
    can_peel: bool
    # Buffers with a lower serial number were there before the first iteration.
    first_serial: int


class Rolled(NamedTuple):
    """What is to be said about a rolled loop."""

    variables: set[str]
    has_fixed_end: bool


def roll(loop: Loop) -> Rolled | None:
    """Run a loop as one operation of JAX's, or return None if an iteration must be peeled first."""
    if loop.snapshot.has_iterator:
        refuse("a rolled loop cannot use an iterator", "index an array", [loop.span], loop.span)
    attempt = current()
    operations = attempt.operations
    carry = Carry(loop.span, loop.snapshot, loop.assigned, loop.updated, loop.lists, loop.can_peel)
    try:
        for _ in range(_MOST_TRACES):
            attempt.operations = operations
            block = _traced(loop, carry)
            if carry.is_complete(block):
                return _Runner(loop, carry, block).run()
        carry.give_up("the types of its variables keep changing")
    except MustPeel:
        attempt.operations = operations
    return None


def _traced(loop: Loop, carry: Carry) -> Block:
    attempt, own = current(), frozenset([loop.span])

    def run(number: Any, *heads: Any) -> None:
        carry.bind_heads(heads)
        last = None if loop.count is None else affine_of(loop.count) - Affine(1)
        counter = Scalar(number, True, own, Affine.of(Symbol(Affine(), last)))
        attempt.loops[-1] = loop.span, number
        loop.iterate(counter)

    inputs = [jnp.zeros((), np.int64), *(each.first() for each in carry.heads)]
    with attempt.setting("loops", [*attempt.loops, (loop.span, 0)]):
        block = Block(run, loop.snapshot, loop.live, inputs, carry.buffers)
        # A variable that only later iterations read is bound by the first.
        if isinstance(block.error, NameError) and loop.can_peel:
            raise MustPeel
        block.check()
    return block


class _Runner:
    """Builds the loop from a complete trace of its body, and binds its results."""

    def __init__(self, loop: Loop, carry: Carry, block: Block) -> None:
        self._loop, self._carry, self._block = loop, carry, block
        self._arrays = [each for each in carry.all if each.type.shape is not None]
        exits = (n for n, c in enumerate(carry.all) if c.slot == Slot.of(loop.snapshot.scope, EXIT))
        self._exit = next(exits, None)
        ends = tuple(memory_of(each.end, block.journal) for each in self._arrays)
        heads = [each.head.buffer if each.head is not None else None for each in self._arrays]
        first = tuple(memory_of(each.entry) for each in self._arrays)
        self._states, self._repeat = states_of_loop(first, ends, heads)
        leaves = leaves_of(list(carry.appended.values()))
        self._appended = [each for each in leaves if isinstance(each, Value)]
        self._written = [n for n, each in enumerate(self._arrays) if each.is_written]

    def run(self) -> Rolled:
        """Run the loop, or raise `MustPeel`."""
        self._check_aliases()
        is_counted = self._exit is None and isinstance(self._loop.count, int)
        finals = [self._state_after(self._loop.count)] if is_counted else range(len(self._states))
        holders = self._holders(finals)
        affines = {id(each): self._affine_after(each) for each in self._carry.all}
        has_shared_items = self._has_shared_items()
        count, values, contents, stacks = self._lowered()
        write_back([self._block], dict(zip(self._block.written, contents, strict=True)))
        data = {id(each): value for each, value in zip(self._carry.all, values, strict=True)}
        for buffer, own in holders.items():
            if None in own:
                buffer.stale = frozenset([self._loop.span])
            else:
                options = [data[id(self._arrays[n])] for n in own]
                which = jnp.asarray(self._state_after(count), np.int32)
                buffer.write(lax.select_n(which, *options) if len(set(own)) > 1 else options[0])
        arrays = bound(
            [each.type for each in self._arrays],
            lambda n: data[id(self._arrays[n])],
            [self._states[n] for n in finals],
            [self._loop.span],
        )
        new = {id(each): array for each, array in zip(self._arrays, arrays, strict=True)}
        for each in self._carry.all:
            if id(each) not in new:
                new[id(each)] = each.type.value(
                    data[id(each)], self._loops_of(each), affines[id(each)]
                )
        self._carry.bind_results(new)
        others = [*self._block.journal.read, *(each.buffer for each in arrays)]
        self._extend_lists(stacks, others if has_shared_items else [])
        return Rolled(self._block.variables(), self._exit is None)

    def _lowered(self) -> tuple[Any, ...]:
        """Return the number of iterations, the carried values and the written buffers' contents."""
        carried, buffers = self._carry.all, list(self._block.written)

        def body(number: Any, state: Any) -> Any:
            with Journal():
                for buffer, data in zip(buffers, state[1], strict=True):
                    buffer.replace(data)
                heads = state[0][: len(self._carry.heads)]
                read = self._block.replay([cast(number, np.int64), *heads])
                values = [each.type.contents(read(each.end)) for each in carried]
                pairs = zip(state[2], self._appended, strict=True)
                stacks = [lax.dynamic_update_index_in_dim(s, read(v), number, 0) for s, v in pairs]
                return values, [buffer.data for buffer in buffers], stacks

        count = data_of(self._loop.count)
        stacks = [jnp.zeros((count, *each.padded_shape), each.dtype) for each in self._appended]
        state = [each.first() for each in carried], [buffer.read() for buffer in buffers], stacks
        if (position := self._exit) is None:
            done: Any = count if isinstance(count, int) else jnp.maximum(count, 0)
            return done, *lax.fori_loop(0, count, body, state)

        def goes_on(numbered: Any) -> Any:
            is_open = numbered[1][0][position] == 0
            return is_open if count is None else is_open & (numbered[0] < count)

        done, state = lax.while_loop(goes_on, lambda s: (s[0] + 1, body(*s)), (np.int64(0), state))
        return done, *state

    def _check_aliases(self) -> None:
        """Refuse a body that writes memory under one name and uses it under another.

        The trace gave each variable a buffer of its own, so it would have missed that.
        """
        journal, direct = self._block.journal, self._block.written
        used = [
            n
            for n, c in enumerate(self._arrays)
            if c.head is not None and c.head.buffer in journal.read
        ]
        touched = journal.read | set(direct)
        has_conflict = any(b.stale is not None and not journal.made(b) for b in journal.read)
        for state in self._states:
            for n in used:
                others = frozenset().union(*(state[m] for m in used if m != n), touched)
                has_conflict |= overlap(state[n], others if n in self._written else direct)
        if has_conflict:
            self._carry.give_up("it changes an array under one name and uses it under another")

    def _has_shared_items(self) -> bool:
        """Tell whether an appended array has another name, and refuse a write under that name."""
        journal = self._block.journal
        named = [v for each in self._arrays for v in (each.head, each.end)]
        own = [memory_of(each, journal) for each in self._appended]
        others = [memory_of(each, journal) for each in named]
        is_shared = any(
            earlier([memory]) or any(overlap(memory, each) for each in (*others, *own[:n]))
            for n, memory in enumerate(own)
        )
        named_too = frozenset().union(*own, *(m for state in self._states for m in state))
        if is_shared and (self._written or overlap(named_too, self._block.written)):
            self._carry.give_up("it changes an array that it has put in a list")
        return is_shared

    def _extend_lists(self, contents: list[Any], aliases: list[Buffer]) -> None:
        """Append the items of all iterations, as rows of the arrays that they were stored in."""
        stacks = {id(v): new_array(data) for v, data in zip(self._appended, contents, strict=True)}
        for stack in stacks.values():
            others = [*aliases, *(each.buffer for each in stacks.values())]
            stack.buffer.may_alias(others if aliases else (), [self._loop.span])
        for slot, items in self._carry.appended.items():
            leaves = leaves_of(items)
            current().spend(0, self._loop.count * len(leaves))
            for number in range(self._loop.count):
                rows = (row(stacks[id(v)], number, v) if id(v) in stacks else v for v in leaves)
                slot.get().extend(with_leaves(items, rows))

    def _holders(self, finals: Collection[int]) -> dict[Buffer, list[Any]]:
        """For each earlier buffer that a variable writes, find its variable in each last state."""
        holders: dict[Buffer, list[Any]] = {}
        for buffer in earlier(state[n] for state in self._states for n in self._written):
            holders[buffer] = [_holder(buffer, self._states[n]) for n in finals]
            is_sure = _holder(buffer, self._states[0]) is not None
            is_lost = None in holders[buffer] and buffer.serial < self._loop.first_serial
            if is_lost and is_sure and self._loop.can_peel:
                raise MustPeel
        return holders

    def _state_after(self, count: Any) -> Any:
        cycled = self._repeat + (count - self._repeat) % (len(self._states) - self._repeat)
        if isinstance(count, int):
            return count if count < self._repeat else cycled
        return jnp.where(count < self._repeat, count, cycled)

    def _loops_of(self, carried: Carried) -> Any:
        ends = [] if self._exit is None else [self._carry.all[self._exit].end]
        loops = loops_of(carried.entry, carried.end, self._loop.count, *ends)
        return None if loops is None else loops | {self._loop.span}

    def _affine_after(self, carried: Carried) -> Affine | None:
        """Bound a carried integer. One of Python's that has no bounds could overflow."""
        if carried.type.dtype.kind != "i" or isinstance(carried.end, Array):
            return None
        end, entry = affine_of(carried.end), affine_of(carried.entry)
        if end is None or (entry is None and carried.entry is not UNBOUND):
            return None
        if math.isfinite(end.highest - end.lowest):
            # Its symbols stand for one iteration's values, so only its range holds afterwards.
            after = Scalar(carried.type.zeros(), affine=Affine.between(end.lowest, end.highest))
            return either(after, 0 if entry is None else carried.entry)
        if carried.head is None:
            return None
        step = end - carried.head.affine
        if math.isfinite(step.highest - step.lowest):
            count = math.inf if self._loop.count is None else affine_of(self._loop.count).highest
            most = min(max(count, 0), _MOST_ITERATIONS)
            grown: Affine = entry + Affine.between(
                min(step.lowest, 0) * most, max(step.highest, 0) * most
            )
            return grown
        if carried.type.is_python and (loops := self._loops_of(carried)):
            refuse_overflow(loops)
        return None


def _holder(buffer: Buffer, state: State) -> int | None:
    return next((n for n, memory in enumerate(state) if memory == {buffer}), None)
