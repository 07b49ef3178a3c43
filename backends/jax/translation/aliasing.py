"""Work out which memory each array variable names after a branch, or in each turn of a loop."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from arraybench.adapter.source_edits import Span

from .buffers import Buffer, Journal
from .merging import Type
from .values import Array

# What a variable may name: buffers from before, and new ones with their age in iterations.
# It is known for sure if there is just one, and is empty if the variable is not bound.
Memory = frozenset[Any]
# The memory of each variable, on one path or after some number of iterations.
State = tuple[Memory, ...]
# Marks a view, which is never known to be a whole buffer.
_VIEW = "view"


def memory_of(array: Any, journal: Journal | None = None) -> Memory:
    """Return the memory of a value. Buffers that were made under `journal` are new."""
    if not isinstance(array, Array):
        return frozenset()
    buffers = array.buffer, *array.buffer.aliases
    found: set[Any] = {(each, 0) if journal and journal.made(each) else each for each in buffers}
    return frozenset(found | ({_VIEW} if array.steps else set()))


def overlap(a: Memory, b: Iterable[Any]) -> bool:
    """Tell whether two variables may share memory."""
    return bool(a.intersection(b) - {_VIEW})


def earlier(memories: Iterable[Memory]) -> list[Buffer]:
    """List the buffers from before that the variables may name."""
    found = {each for memory in memories for each in memory if isinstance(each, Buffer)}
    return sorted(found, key=lambda buffer: buffer.serial)


def states_of_loop(
    first: State, ends: State, heads: Sequence[Buffer | None]
) -> tuple[list[State], int]:
    """List the states after 0, 1, 2... iterations, and give the one that follows the last.

    `ends` is the state at the end of a traced iteration, which began with the buffers `heads`.
    """
    positions = {(head, 0): n for n, head in enumerate(heads) if head}

    def aged(memory: Memory) -> Memory:
        older = ((m[0], min(m[1] + 1, len(ends))) if isinstance(m, tuple) else m for m in memory)
        return frozenset(older)

    def following(state: State) -> State:
        return tuple(
            frozenset().union(*(aged(state[positions[m]]) if m in positions else {m} for m in end))
            for end in ends
        )

    states = [first]
    while (state := following(states[-1])) not in states:
        states.append(state)
    return states, states.index(state)


def bound(
    types: Sequence[Type],
    contents: Callable[[int], Any],
    states: Sequence[State],
    loops: Iterable[Span],
) -> list[Array]:
    """Return an array for each variable, given that one of the states holds."""
    arrays: list[Array] = []
    for n, kind in enumerate(types):
        own = [state[n] for state in states]
        is_sure = all(len(each) <= 1 for each in own)
        same = [arrays[m] for m in range(n) if is_sure and all(s[m] == s[n] for s in states)]
        old = earlier(own)
        if same or (old and len(frozenset().union(*own)) == 1):
            arrays.append(same[0] if same else Array(old[0]))
            continue
        arrays.append(new := kind.value(contents(n)))
        others = [arrays[m].buffer for m in range(n) if any(overlap(s[m], s[n]) for s in states)]
        new.buffer.may_alias([*old, *others], loops)
    return arrays
