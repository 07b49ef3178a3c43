"""Tell from a function's syntax which memory each of its values may refer to.

A thread may be given a loop only on proof, so whatever is not understood may be any memory. The
translation's `Aliases` makes the other choice, since it only decides where to add a copy.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from arraybench.adapter.syntax import arguments_by_name

from .translation.effects import output_of
from .translation.source import UNKNOWN, Source

# The node that made an array, or a parameter's name, which a named tuple's field may follow.
Root = tuple[Any, ...]
ANYWHERE: Root = ()
# These attributes describe an array without reading its items.
DESCRIPTIONS = {"shape", "size", "ndim", "dtype", "itemsize", "nbytes"}
_NEW = {"empty", "zeros", "ones", "full", "empty_like", "zeros_like", "ones_like", "full_like"}
_NEW |= {"copy", "array", "astype", "flatten", "arange", "linspace", "eye", "identity", "where"}
_NEW |= {"dot", "outer", "sum", "mean", "min", "max", "cumsum", "sort", "argsort", "concatenate"}
_NOT_CONTAINERS = range, zip, enumerate, int, float, complex, bool


def overlap(first: set[Root], second: set[Root]) -> bool:
    """Tell whether two values may have memory in common."""
    return any(a[: len(b)] == b[: len(a)] for a in first for b in second)


class Memory:
    """The memory behind the values of one function. The order of its statements is ignored."""

    def __init__(
        self,
        source: Source,
        of_callee: Callable[[ast.Call], "Memory | None"],
        shared: dict[str, set[Root]] | None = None,
        numbers: frozenset[str] = frozenset(),
    ) -> None:
        """Analyse a function. `shared` adds roots to parameters, and `numbers` hold no memory."""
        self.source, self._of_callee, self._numbers = source, of_callee, numbers
        self._bindings = [pair for node in ast.walk(source.tree) for pair in _bindings(node)]
        self._given = {n: {(n,), *(shared or {}).get(n, ())} for n in source.parameters}
        self._roots = defaultdict(set[Root], {n: set(roots) for n, roots in self._given.items()})
        # What is left is bound in another way, such as a parameter of an inner function.
        followed = [*source.parameters, *(name for name, _, _ in self._bindings)]
        updates = [n.target for n in ast.walk(source.tree) if isinstance(n, ast.AugAssign)]
        for name in source.bindings - Counter([*followed, *map(ast.unparse, updates)]):
            self._roots[name].add(ANYWHERE)
        known = -1
        while known != (known := sum(map(len, self._roots.values()))):
            for name, value, _ in self._bindings:
                self._roots[name] |= self.of(value)

    def of(self, node: Any) -> set[Root]:
        """Return the roots of the memory that an expression may refer to."""
        match node:
            case ast.Name():  # Numba cannot write to a global
                return set() if node.id in self._numbers else set(self._roots.get(node.id, ()))
            case ast.Attribute() if node.attr in DESCRIPTIONS:
                return set()
            case ast.Attribute() if not hasattr(np.ndarray, node.attr):
                whole = {(name,) for name in self.source.parameters}
                return {
                    (*each, node.attr) if each in whole else each for each in self.of(node.value)
                }
            case ast.Attribute() | ast.Subscript() | ast.Starred():
                return self.of(node.value)
            case ast.Tuple() | ast.IfExp() | ast.BoolOp():
                return self._of_all(_operands(node))
            case ast.BinOp() if any(isinstance(e, ast.Tuple | ast.List) for e in _operands(node)):
                return {ANYWHERE}
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.Constant():
                return {(node,)}
            case ast.Call():
                return self._returned_by(node)
        return {ANYWHERE}

    def parameters_behind(self, nodes: list[Any]) -> set[str]:
        """Name the parameters whose memory some expressions may refer to."""
        roots = self._of_all(nodes)
        return {name for name in self.source.parameters if overlap(roots, {(name,)})}

    def are_only_swapped(self, first: str, second: str) -> bool:
        """Tell whether two names start with arrays of their own, and only ever exchange them."""
        pair = {first, second}
        starts = {name: set(self._given.get(name, ())) for name in pair}
        for name, value, statement in self._bindings:
            if name in pair and not _swaps(statement, pair):
                if self.of(value) != {(value,)}:
                    return False
                starts[name].add((value,))
        return not overlap(starts[first], starts[second]) and first != second

    def _of_all(self, nodes: list[Any]) -> set[Root]:
        return {root for each in nodes for root in self.of(each)}

    def _returned_by(self, call: ast.Call) -> set[Root]:
        """Return the roots of a call's result, which is new or comes from its arguments."""
        new = {(call,)}
        if callee := self._of_callee(call):
            returns = [n.value for n in ast.walk(callee.source.tree) if isinstance(n, ast.Return)]
            passed = passed_to(callee.source, call, callee.parameters_behind(returns))
            return new | self._of_all(passed) | (callee._of_all(returns) & {ANYWHERE})
        if output := output_of(call, self.source):
            return self.of(output)
        if self._makes_a_container(call):
            return {ANYWHERE}
        given = [call.func, *call.args, *(each.value for each in call.keywords)]
        return new if self._allocates(call) else new | self._of_all(given)

    def _makes_a_container(self, call: ast.Call) -> bool:
        makers = call.func, getattr(call.func, "value", None)
        return any(
            isinstance(kind, type) and kind not in _NOT_CONTAINERS and kind.__module__ != "numpy"
            for kind in map(self.source.value_of, makers)
        )

    def _allocates(self, call: ast.Call) -> bool:
        function = self.source.value_of(call.func)
        if any(each.arg == "copy" for each in call.keywords):
            return False
        if function is UNKNOWN and isinstance(call.func, ast.Attribute):
            return call.func.attr in _NEW or hasattr(np.random.Generator, call.func.attr)
        is_known = self.source.numpy_name(call.func) in _NEW or isinstance(function, np.ufunc)
        return is_known or any(function is each for each in (len, range, int, float, abs))


def passed_to(callee: Source, call: ast.Call, parameters: set[str]) -> list[ast.expr]:
    """List the arguments that a call may pass for some of its callee's parameters."""
    if callee.tree.args.vararg or any(isinstance(each, ast.Starred) for each in call.args):
        return [*call.args, *(each.value for each in call.keywords)]
    passed = arguments_by_name(call, callee.parameters)
    return [each for name, each in passed.items() if name in parameters | _keyword_only(callee)]


def _keyword_only(source: Source) -> set[str]:
    return {each.arg for each in source.tree.args.kwonlyargs}


def _operands(node: ast.AST) -> list[ast.expr]:
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST, ast.AST]]:
    """Yield each name that a node binds, with the value that it is or is part of, and the node."""
    pairs: list[tuple[Any, Any]] = []
    if isinstance(node, ast.Assign):
        pairs = [(target, node.value) for target in node.targets]
    elif isinstance(node, ast.AnnAssign | ast.NamedExpr):
        pairs = [(node.target, node.value)]
    elif isinstance(node, ast.For | ast.comprehension):
        pairs = [(node.target, ast.Starred(node.iter))]
    while pairs:
        target, value = pairs.pop()
        if isinstance(target, ast.Name):
            yield target.id, value, node
        elif isinstance(target, ast.Tuple | ast.List):
            is_paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
            values = value.elts if is_paired else [ast.Starred(value)] * len(target.elts)
            pairs += zip(target.elts, values, strict=True)


def _swaps(statement: ast.AST, pair: set[str]) -> bool:
    match statement:
        case ast.Assign(
            targets=[ast.Tuple(elts=[ast.Name(id=a), ast.Name(id=b)])],
            value=ast.Tuple(elts=[ast.Name(id=c), ast.Name(id=d)]),
        ):
            return {a, b} == {c, d} == pair
    return False
