"""Turn a choice on a traced value into `lax.cond`, or into a selection if both sides are cheap."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NoReturn

import jax.numpy as jnp
import numpy as np
from jax import lax

from . import reasons
from .aliasing import bound, memory_of
from .blocks import Block, refreshed, write_back
from .buffers import Journal
from .conversion import leaves_of
from .exits import EXIT, RESULT, RETURN
from .merging import Type, are_alike, either, is_unchanged, joined, with_leaves
from .snapshots import UNBOUND, Slot, Snapshot
from .tracing import note, refuse
from .ufuncs import python_number
from .values import Scalar, Value, concrete, is_traced, loops_of

# A side with no more values than this in any operation costs less than a branch around it.
_FEW_VALUES = 64
_CONTROL_FLOW = ("while", "scan", "cond")


def truth(value: Any) -> Any:
    """Return `bool(value)`, which is a scalar if it is traced."""
    if not is_traced(value):
        return bool(concrete(value) if isinstance(value, Value) else value)
    return python_number(value[(0,) * value.ndim] if value.ndim else value, bool)


def choose(test: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """Return `if_true() if test else if_false()`."""
    if isinstance(test := truth(test), bool):
        return if_true() if test else if_false()
    note(reasons.CONDITION, is_needed=not test.loops)
    scope = {"true": if_true, "false": if_false}
    sides = [lambda side=side: scope.update({RESULT: side()}) for side in (if_true, if_false)]
    branch(test, sides, Snapshot(scope, scope), [RESULT])
    return scope[RESULT]


def select(test: Any, a: Any, b: Any) -> Any:
    """Return `a if test else b`, for two numbers."""
    if isinstance(test := truth(test), bool):
        return a if test else b
    kind = joined(a, b) or _refuse_types("a value")
    data = jnp.where(
        test.read(), *(kind.contents(v.read() if isinstance(v, Value) else v) for v in (a, b))
    )
    return kind.value(data, loops_of(test, a, b), either(a, b))


def branch(
    test: Scalar, sides: Sequence[Callable[[], None]], snapshot: Snapshot, live: Collection[str]
) -> set[str]:
    """Run the first side if the test holds and else the second, and name the variables changed."""
    if snapshot.has_iterator:
        refuse("under jit, a branch cannot use an iterator", "index an array", test.loops)
    blocks = [Block(side, snapshot, live) for side in sides]
    for block in blocks:
        block.check()
    slots = list(dict.fromkeys(slot for block in blocks for slot in block.ends))
    nests = {slot: [_end_of(block, slot, snapshot) for block in blocks] for slot in slots}
    pairs = {slot: _pairs(slot, ends, test) for slot, ends in nests.items()}
    merged = [
        (pair, joined(*_present(pair)) or _refuse_types(_name(slot), test))
        for slot in slots
        for pair in pairs[slot]
        if not _is_settled(pair)
    ]
    buffers = list(dict.fromkeys(buffer for block in blocks for buffer in block.written))

    def outputs(side: int) -> Any:
        with Journal():
            read = blocks[side].replay()
            ends = [(pair[side], kind) for pair, kind in merged]
            values = [k.zeros() if v is UNBOUND else k.contents(read(v)) for v, k in ends]
            return values, [buffer.data for buffer in buffers]

    values, contents = _either_side(test, partial(outputs, 0), partial(outputs, 1), blocks)
    write_back(blocks, dict(zip(buffers, contents, strict=True)))
    new = _merged_values(test, merged, values, blocks)
    for slot, ends in nests.items():
        leaves = (
            refreshed(_present(pair)[0], *_present(pair)) if _is_settled(pair) else new[id(pair)]
            for pair in pairs[slot]
        )
        if present := _present(ends):
            slot.set(with_leaves(present[0], leaves))
    return set().union(*(block.variables() for block in blocks))


def _either_side(test: Scalar, if_true: Any, if_false: Any, blocks: list[Block]) -> Any:
    if any(block.written or not _is_cheap(block.jaxpr.jaxpr) for block in blocks):
        return lax.cond(test.read(), if_true, if_false)
    pairs = zip(if_true()[0], if_false()[0], strict=True)
    return [jnp.where(test.read(), a, b) for a, b in pairs], []


def _is_cheap(jaxpr: Any) -> bool:
    return all(
        each.primitive.name not in _CONTROL_FLOW
        and all(np.prod(out.aval.shape) <= _FEW_VALUES for out in each.outvars)
        and not each.primitive.name.startswith(("reduce", "dot", "arg"))
        and ("jaxpr" not in each.params or _is_cheap(each.params["jaxpr"]))
        for each in jaxpr.eqns
    )


def _merged_values(
    test: Scalar, merged: list[tuple[Any, Type]], values: list[Any], blocks: list[Block]
) -> dict[int, Any]:
    """Return the value after the branch for each pair of ends, by the pair's id."""
    new, arrays = {}, []
    for (pair, kind), data in zip(merged, values, strict=True):
        if kind.shape is None:
            new[id(pair)] = kind.value(data, loops_of(test, *pair), either(*_present(pair)))
        else:
            arrays.append((pair, kind, data))
    states = [
        tuple(memory_of(pair[side], block.journal) for pair, _, _ in arrays)
        for side, block in enumerate(blocks)
    ]
    found = bound([kind for _, kind, _ in arrays], lambda n: arrays[n][2], states, test.loops or ())
    return new | {id(pair): array for (pair, _, _), array in zip(arrays, found, strict=True)}


def _end_of(block: Block, slot: Slot, snapshot: Snapshot) -> Any:
    """Return a slot's value after a side. One that returns has no more use for its variables."""
    is_variable = slot.container is snapshot.scope and slot.key not in (EXIT, RESULT)
    returns = is_unchanged(block.end_of(Slot.of(snapshot.scope, EXIT)), RETURN)
    end = UNBOUND if is_variable and returns else block.end_of(slot)
    if end is UNBOUND and slot.container is not snapshot.scope:
        _refuse_types(_name(slot))
    return end


def _pairs(slot: Slot, ends: list[Any], test: Scalar) -> list[list[Any]]:
    """Pair the leaves that a slot has on the two sides."""
    present = _present(ends)
    if len(present) == 2 and not are_alike(*present):
        _refuse_types(_name(slot), test)
    count = len(leaves_of(present[0])) if present else 0
    sides = [[UNBOUND] * count if each is UNBOUND else leaves_of(each) for each in ends]
    return [list(pair) for pair in zip(*sides, strict=True)]


def _is_settled(pair: list[Any]) -> bool:
    """Tell whether a leaf needs no output of the branch."""
    if UNBOUND is pair[0] or UNBOUND is pair[1]:
        return not isinstance(_present(pair)[0], Value)
    return is_unchanged(*pair)


def _present(values: Sequence[Any]) -> list[Any]:
    return [each for each in values if each is not UNBOUND]


def _name(slot: Slot) -> str:
    return "the result" if slot.key == RESULT else str(slot.key)


def _refuse_types(name: str, test: Scalar | None = None) -> NoReturn:
    refuse(
        f"under jit, {name} must have one type, shape and dtype on both sides of this branch",
        "give it those on both sides",
        test.loops if test is not None else None,
    )
