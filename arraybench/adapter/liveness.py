"""Find the variables whose values are still needed at each point of a function."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

Names = frozenset[str]
_FUNCTIONS = ast.FunctionDef, ast.Lambda
_LOOPS = ast.For, ast.While


class Liveness:
    """The live variables after each statement, and at the head of each loop."""

    def __init__(self, function: ast.FunctionDef) -> None:
        # After a statement that can jump, these include what is live where it jumps to.
        self.after: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.stmt, Names] = {}
        inner = [node for each in function.body for node in ast.walk(each)]
        arguments = [each for node in inner if isinstance(node, ast.Call) for each in node.args]
        deferred = [n for n in inner if isinstance(n, ast.GeneratorExp) and n not in arguments]
        # A closure can read its variables at any time.
        self._captured = read_in(*deferred, *(n for n in inner if isinstance(n, _FUNCTIONS)))
        self._block(function.body, frozenset(), (frozenset(), frozenset()))

    def _block(self, body: Sequence[ast.stmt], live: Names, targets: tuple[Names, Names]) -> Names:
        """Return what is live before a block. `targets` has that for `break` and `continue`."""
        can_jump = jumps(body, ast.Break, ast.Continue)
        for node in reversed(body):
            self.after[node] = live.union(self._captured, *(targets if can_jump else ()))
            live = self._statement(node, live, targets)
        return live

    def _statement(self, node: Any, live: Names, targets: tuple[Names, Names]) -> Names:
        if isinstance(node, ast.If):
            sides = (self._block(each, live, targets) for each in (node.body, node.orelse))
            return read_in(node.test).union(*sides)
        if isinstance(node, _LOOPS):
            return self._loop(node, live, targets)
        if isinstance(node, ast.With):
            return read_in(*node.items) | self._block(node.body, live, targets)
        if isinstance(node, ast.Break | ast.Continue):
            return targets[isinstance(node, ast.Continue)]
        if isinstance(node, ast.Return):
            return read_in(node)
        return read_in(node) | (
            live - bound_in(*node.targets) if type(node) is ast.Assign else live
        )

    def _loop(self, node: Any, live: Names, targets: tuple[Names, Names]) -> Names:
        is_for = isinstance(node, ast.For)
        header = read_in(node.target if is_for else node.test)
        head, before = live | self._block(node.orelse, live, targets), None
        while head != before:
            before, end = head, head | header
            body = self._block(node.body, end, (live, end))
            head |= (body - bound_in(node.target)) | header if is_for else body
        self.at_head[node] = head | self._captured
        return head | header | (read_in(node.iter) if is_for else frozenset())


def read_in(*nodes: ast.AST) -> Names:
    """Name the variables that some code reads, updates or deletes."""
    inner = [each for node in nodes for each in ast.walk(node)]
    names = (n.id for n in inner if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store))
    return updated_in(*nodes).union(names)


def updated_in(*nodes: ast.AST) -> Names:
    """Name the variables that are the targets of in-place operators."""
    targets = (n.target for node in nodes for n in ast.walk(node) if isinstance(n, ast.AugAssign))
    return frozenset(each.id for each in targets if isinstance(each, ast.Name))


def bound_in(*nodes: ast.AST) -> Names:
    """Name the variables that some code assigns to, other than by in-place operators."""
    inner = [each for node in nodes for each in ast.walk(node)]
    updates = [each.target for each in inner if isinstance(each, ast.AugAssign)]
    names = (n for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return frozenset(each.id for each in names if each not in updates)


def only_appended_to(*nodes: ast.AST) -> Names:
    """Name the variables that some code uses for nothing but their method `append`."""
    inner = [each for node in nodes for each in ast.walk(node)]
    owners = [n.value for n in inner if isinstance(n, ast.Attribute) and n.attr == "append"]
    names = [each for each in inner if isinstance(each, ast.Name)]
    return frozenset(n.id for n in names) - {n.id for n in names if n not in owners}


def jumps(body: Sequence[ast.AST], *kinds: type) -> bool:
    """Tell whether a block can be left by one of these kinds of statement."""
    return any(isinstance(node, kinds) for node in _leaving(body, False))


def falls_through(body: Sequence[Any]) -> bool:
    """Tell whether a block can run to its end without a `return`."""
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return falls_through(last.body) or falls_through(last.orelse)
    if isinstance(last, _LOOPS) and not jumps(last.body, ast.Break):
        test = getattr(last, "test", None)
        return not (isinstance(test, ast.Constant) and test.value) and falls_through(last.orelse)
    if isinstance(last, ast.With):
        return falls_through(last.body)
    return not isinstance(last, ast.Return | ast.Raise)


def _leaving(nodes: Sequence[ast.AST], is_in_loop: bool) -> Iterator[ast.AST]:
    for node in nodes:
        is_local = isinstance(node, ast.Break | ast.Continue) and not is_in_loop
        if is_local or isinstance(node, ast.Return):
            yield node
        elif isinstance(node, _LOOPS):
            yield from _leaving(node.body, True)
            yield from _leaving(node.orelse, is_in_loop)
        elif not isinstance(node, _FUNCTIONS):
            yield from _leaving(list(ast.iter_child_nodes(node)), is_in_loop)
