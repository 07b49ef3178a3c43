"""Prove that the iterations of a loop over a `range` can run side by side.

An iteration may write only to its own index of an array, which no other may read. A number may pass
from one iteration to the next only as a reduction that Numba supports.
"""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types

from arraybench.adapter.liveness import Liveness, bound_in, jumps, read_in, updated_in
from arraybench.adapter.syntax import comma_separated

from .call_graph import CallGraph, HasEffect
from .memory import DESCRIPTIONS, overlap
from .translation.source import Source

# Numba's types for each variable, which has one for each assignment.
Kinds = dict[str, set[Any]]
_NUMBERS = types.Number, types.Boolean
_PLAIN = *_NUMBERS, types.Array, types.NoneType, types.Omitted, types.DType, types.NumberClass
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}


class Loops:
    """The loops of one function.

    Without `kinds`, nothing is proved: a loop then passes unless its syntax alone rules it out.
    """

    def __init__(self, source: Source, graph: CallGraph, kinds: Kinds | None = None) -> None:
        self._source, self._graph, self._kinds = source, graph, kinds
        self._liveness = Liveness(source.tree)
        nodes = ast.walk(source.tree)
        self._parents: dict[Any, Any] = {c: n for n in nodes for c in ast.iter_child_nodes(n)}
        numbers = frozenset(name for name in kinds or () if self._is(name, _NUMBERS))
        self._memory = graph.memory(source, numbers)

    def is_independent(self, loop: ast.For) -> bool:
        """Tell whether no iteration of a loop depends on another, and the loop has a result."""
        if not self._is_over_a_range(loop) or jumps(loop.body, ast.Break, ast.Return):
            return False
        try:
            written = list(self._graph.written_by(self._source, loop.body))
        except HasEffect:
            return False
        own = bound_in(loop.target, *loop.body) | updated_in(*loop.body)
        carried = own & self._liveness.at_head[loop]
        outer = (read_in(*loop.body) - own) & self._source.bindings.keys()
        uses = [use for name in outer for use in self._uses(name, loop)]
        return (
            bool(written or carried)
            and all(self._is_reduction(name, loop) for name in carried)
            and all(self._is(name, _PLAIN) for name in outer)
            and all(self._is_divided(each, uses, loop) for each in written)
        )

    def only_indexes(self, loop: ast.For) -> bool:
        """Tell whether a loop's variable is used for nothing but whole indices."""
        for use in _mentions(ast.unparse(loop.target), loop):
            index = self._parents[use] if isinstance(self._parents[use], ast.Tuple) else use
            if getattr(self._parents[index], "slice", None) is not index:
                return False
        return True

    def _is(self, name: str, wanted: tuple[type, ...]) -> bool:
        """Tell whether a variable has these types, counting a tuple of arrays as an array."""
        pending = list((self._kinds or {}).get(name, ()))
        for kind in pending:
            if isinstance(kind, types.BaseTuple) and types.Array in wanted:
                pending += kind
            elif not isinstance(kind, wanted):
                return False
        return bool(pending) or self._kinds is None

    def _is_over_a_range(self, loop: ast.For) -> bool:
        match loop:
            case ast.For(target=ast.Name(id=index), iter=ast.Call(args=[_] | [_, _]) as call):
                return (
                    self._source.value_of(call.func) is range
                    and not (loop.orelse or any(isinstance(a, ast.Starred) for a in call.args))
                    and loop in self._liveness.at_head
                    and index not in bound_in(*loop.body) | updated_in(*loop.body)
                    and index not in self._liveness.at_head[loop]
                )
        return False

    def _is_reduction(self, name: str, loop: ast.For) -> bool:
        """Tell whether a loop only adds to a number, or multiplies it, or takes its max or min."""
        operators = set()
        for use in _mentions(name, loop):
            statement = use
            while not isinstance(statement, ast.stmt):
                statement = self._parents[statement]
            operators.add(self._reducing_operator(name, statement))
        return len(operators) == 1 and None not in operators and self._is(name, (types.Number,))

    def _reducing_operator(self, name: str, statement: ast.stmt) -> Any:
        match statement:
            case ast.AugAssign(target=ast.Name(id=target), op=op, value=other):
                first, operator = target, _OPERATORS.get(type(op))
            case ast.Assign([ast.Name(id=target)], ast.BinOp(ast.Name(id=first), op, other)):
                operator = _OPERATORS.get(type(op))
            case ast.Assign([ast.Name(id=target)], ast.Call(func, [ast.Name(id=first), other], [])):
                operator = next(
                    (f.__name__ for f in (max, min) if self._source.value_of(func) is f), None
                )
            case _:
                return None
        return operator if target == first == name and name not in read_in(other) else None

    def _uses(self, name: str, loop: ast.For) -> Iterator[ast.expr]:
        """Yield the places where a loop reaches the items of a variable, or of a field of it."""
        for use in _mentions(name, loop):
            while _is_field(self._parents[use]):
                use = self._parents[use]
            parent = self._parents[use]
            is_length = self._source.value_of(getattr(parent, "func", None)) is len
            if not is_length and getattr(parent, "attr", None) not in DESCRIPTIONS:
                yield use

    def _is_divided(self, written: ast.expr, uses: list[ast.expr], loop: ast.For) -> bool:
        """Tell whether all uses of some written memory have the loop's variable on one axis."""
        parts = [self._own_parts(use, loop) for use in uses if self._touches(written, use)]
        return not parts or bool(set.intersection(*parts))

    def _touches(self, written: ast.expr, use: ast.expr) -> bool:
        while isinstance(written, ast.Subscript):
            written = written.value
        names = ast.unparse(written), ast.unparse(use)
        if self._kinds is None:
            return names[0] == names[1]
        are_names = isinstance(written, ast.Name) and isinstance(use, ast.Name)
        if are_names and self._memory.are_only_swapped(*names):
            return False
        return overlap(self._memory.of(written), self._memory.of(use))

    def _own_parts(self, use: ast.expr, loop: ast.For) -> set[tuple[str, int, int]]:
        """Return the array, axis and offset of each index that differs in every iteration."""
        subscript = self._parents[use]
        if not (isinstance(subscript, ast.Subscript) and subscript.value is use):
            return set()
        # The items of a tuple may all be one array.
        if not all(isinstance(each, types.Array) for each in self._kinds_of(use)):
            return set()
        found, start = set(), self._least_of(loop)
        for axis, part in enumerate(comma_separated(subscript.slice)):
            if self._source.value_of(part) is None or self._source.value_of(part) is Ellipsis:
                break
            name, offset = self._with_offset(part)
            # A negative index wraps around, and may meet a positive one.
            if name == ast.unparse(loop.target) and start is not None and start + offset >= 0:
                found.add((ast.unparse(use), axis, offset))
        return found

    def _kinds_of(self, use: Any) -> set[Any]:
        if isinstance(use, ast.Name):
            return (self._kinds or {}).get(use.id, set())
        owners = self._kinds_of(use.value)
        return {
            k[k.fields.index(use.attr)] if isinstance(k, types.BaseNamedTuple) else k
            for k in owners
        }

    def _least_of(self, loop: Any) -> int | None:
        """Return a bound from below for a loop's variable, if one is known."""
        if len(loop.iter.args) == 1:
            return 0
        if isinstance(value := self._source.value_of(loop.iter.args[0]), int):
            return value
        name, offset = self._with_offset(loop.iter.args[0])
        while loop := self._parents.get(loop):
            if isinstance(loop, ast.For) and ast.unparse(loop.target) == name:
                least = self._least_of(loop) if self._is_over_a_range(loop) else None
                return None if least is None else least + offset
        return None

    def _with_offset(self, node: ast.expr) -> tuple[str, int]:
        """Split off a constant that is added to an expression."""
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            offset = self._source.value_of(node.right)
            if isinstance(offset, int):
                return ast.unparse(node.left), offset if isinstance(node.op, ast.Add) else -offset
        return ast.unparse(node), 0


def _mentions(name: str, loop: ast.For) -> Iterator[Any]:
    nodes = (node for each in loop.body for node in ast.walk(each))
    return (each for each in nodes if isinstance(each, ast.Name) and each.id == name)


def _is_field(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and not hasattr(np.ndarray, node.attr)
