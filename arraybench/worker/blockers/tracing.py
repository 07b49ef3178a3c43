"""Run a function on NumPy, and keep the values that each of its statements reads."""

import ast
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from time import monotonic
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.line_trace import on_each
from arraybench.adapter.liveness import read_in
from arraybench.adapter.syntax import tree_of
from arraybench.adapter.user_code import Place, UserCode, without_compiler
from arraybench.kernels.model import Arguments, is_array
from arraybench.user.flattening import flatten, unflatten
from arraybench.worker.calls import copies
from arraybench.worker.source_lines import statements_of

_MOST_BYTES = 2**28
# What a loop tests often starts as a Python number, and is an array's value from the next step on.
_VISITS_OF_A_TEST = 2
_TYPE_TESTS = {"isinstance", "hasattr", "type"}


@dataclass(frozen=True)
class Step:
    """One execution of a statement."""

    place: Place
    # The statement without any body, so that it can run alone.
    node: ast.stmt
    namespace: dict[str, Any]
    # Copies of the local variables that it reads, from just before it ran.
    values: dict[str, Any]


class Trace:
    """The first execution of each statement in one call, by its place and its values' types."""

    def __init__(self, function: Function, inputs: Arguments, deadline: float) -> None:
        self.steps: dict[tuple[Any, ...], Step] = {}
        # False if the time or the memory for it ran out before the call ended.
        self.is_whole = True
        self._written = without_compiler(function)
        self._deadline = deadline
        self._visits = Counter[ast.stmt]()
        self._latest: tuple[FrameType, ast.stmt] | None = None
        self._bytes = 0
        arguments = unflatten(copies(inputs))
        with on_each("line", self._written, self._observe):
            function(*arguments)

    def _observe(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        node = statements_of(file).get(frame.f_lineno)
        # The frame of a comprehension or a lambda is a part of another frame's statement.
        if node and not frame.f_code.co_name.startswith("<") and (frame, node) != self._latest:
            self._latest = frame, node
            self._visits[node] += 1
            if self._visits[node] <= (_VISITS_OF_A_TEST if hasattr(node, "test") else 1):
                self._keep(frame, node)
        self.is_whole = monotonic() < self._deadline and self._bytes < _MOST_BYTES
        return self.is_whole

    def _keep(self, frame: FrameType, statement: ast.stmt) -> None:
        if not (node := _without_body(statement)) or self._may_be_avoided(frame):
            return
        local = frame.f_locals
        try:
            values = {name: _copy(local[name]) for name in sorted(read_in(node)) if name in local}
            self._bytes += sum(a.nbytes for a in flatten(list(values.values())) if is_array(a))
        except Exception:  # without its values, the statement cannot be tried
            return
        place = Place(frame.f_code.co_filename, statement.lineno)
        key = place, *map(type, values.values())
        self.steps.setdefault(key, Step(place, node, frame.f_globals, values))

    def _may_be_avoided(self, frame: FrameType | None) -> bool:
        """Tell whether another library may take another path here, or have its error caught."""
        code = UserCode(self._written)
        while frame and frame.f_code is not Trace.__init__.__code__:
            if code.runs_in(frame) and frame.f_lineno in _guarded_lines(frame.f_code.co_filename):
                return True
            frame = frame.f_back
        return False


def is_code(value: Any) -> bool:
    """Tell whether a value is a module, a class or a function, and so holds no data."""
    is_bound = not isinstance(getattr(value, "__self__", None), ModuleType | None)
    is_function = callable(value) and hasattr(value, "__name__") and not is_bound
    return is_function or isinstance(value, ModuleType | np.dtype)


def _copy(value: Any) -> Any:
    # Reading an iterator would use it up, and a closure's variables change as the call goes on.
    if isinstance(value, Iterator) or getattr(value, "__closure__", None):
        raise TypeError("the value cannot be copied")
    return value if is_code(value) else deepcopy(value)


def _without_body(node: ast.stmt) -> ast.stmt | None:
    """Return what a statement itself computes, or None if it computes nothing."""
    match node:
        case ast.If(test=test) | ast.While(test=test):
            return ast.If(test, [ast.Pass()], [])
        case ast.For(target=target, iter=values):
            return ast.For(target, values, [ast.Pass()], [], None)
        case ast.Return(value=ast.Name() | ast.Constant() | None) | ast.Expr(value=ast.Constant()):
            return None
        case ast.Return(value=ast.expr() as value):
            return ast.Expr(value)
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Expr() | ast.Assert():
            return node
    return None


@cache
def _guarded_lines(file: str) -> set[int]:
    """Return the lines under a `try` that catches errors, or under a test of a value's type."""
    lines: set[int] = set()
    for node in ast.walk(tree_of(file)):
        catches = isinstance(node, ast.Try) and node.handlers
        tests_a_type = isinstance(node, ast.If) and _TYPE_TESTS & read_in(node.test)
        if isinstance(node, ast.stmt) and (catches or tests_a_type):
            lines.update(range(node.lineno + 1, (node.end_lineno or 0) + 1))
    return lines
