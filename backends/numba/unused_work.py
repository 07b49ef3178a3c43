"""Find the passes of a function's loops that never reach its result, and that LLVM can delete.

This is a dynamic backward slice of one call in Python. Any write to memory counts as used, so no
aliasing has to be followed.
"""

import ast
import linecache
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from numbers import Number
from types import FrameType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function, RemovedWork
from arraybench.adapter.line_trace import on_each
from arraybench.adapter.user_code import Place

_MOST_STEPS = 1_000_000
# Fewer unused steps than this are no loop, and Numba keeps an unused operation on whole arrays.
_FEWEST_STEPS = 16
_ASSIGNMENTS = ast.Assign, ast.AugAssign, ast.AnnAssign
_BLOCKS = ast.For, ast.While, ast.If
_OPERATIONS = ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript


@dataclass
class _Statement:
    """What one line reads and writes. A block's header writes a name that its body reads."""

    place: Place
    reads: set[str]
    # The names whose earlier values are gone after it, and those that it may only change.
    replaces: set[str]
    changes: set[str]
    updates: set[str]
    has_effect: bool
    returns: bool
    weight: int


@dataclass(slots=True)
class _Step:
    """One execution of a statement, and the steps of each function that it called."""

    statement: _Statement
    has_effect: bool
    calls: list[list["_Step"]] = field(default_factory=list)


def unused_work(function: Function, arguments: tuple[Any, ...]) -> RemovedWork | None:
    """Call a function in Python, and name its costliest unused line if half of its work is."""
    steps = _record(function, arguments)
    used, unused = Counter[Place](), Counter[Place]()
    count = _slice(steps, True, used, unused)
    if count < _FEWEST_STEPS or unused.total() < used.total():
        return None
    return RemovedWork("unused", unused.most_common(1)[0][0])


def _record(function: Function, arguments: tuple[Any, ...]) -> list[_Step]:
    """Return the steps of one call, or none if it takes too many."""
    frames: dict[FrameType | None, list[_Step]] = {}
    count = 0

    def note(frame: FrameType) -> bool:
        nonlocal count
        if (count := count + 1) > _MOST_STEPS:
            raise TimeoutError  # a port may be far too slow to finish in Python
        code = frame.f_code
        statement = _statements(code.co_filename).get(frame.f_lineno)
        # A comprehension or a lambda is part of its statement.
        if statement is None or code.co_name.startswith("<"):
            return True
        if frame not in frames:
            frames[frame] = []
            if caller := frames.get(frame.f_back):
                caller[-1].calls.append(frames[frame])
        steps = frames[frame]
        if not steps or steps[-1].statement is not statement:
            steps.append(_Step(statement, statement.has_effect or _escapes(statement, frame)))
        return True

    try:
        with on_each("line", function, note):
            function(*arguments)
    except Exception:  # a port need not run in Python
        return []
    return next(iter(frames.values()), [])


def _escapes(statement: _Statement, frame: FrameType) -> bool:
    """Tell whether an assignment updates an array in place, or a name that others can see."""
    code = frame.f_code
    names = (name for name in statement.changes if name.isidentifier())
    return any(name not in code.co_varnames or name in code.co_cellvars for name in names) or any(
        not isinstance(frame.f_locals.get(name, 0), Number | np.generic)
        for name in statement.updates
    )


def _slice(steps: list[_Step], is_read: bool, used: Counter[Place], unused: Counter[Place]) -> int:
    """Add each step's weight to `used` or `unused`, and count the unused steps."""
    live, count = set[str](), 0
    for step in reversed(steps):
        statement = step.statement
        is_used = (statement.returns and is_read) or bool(statement.changes & live)
        if is_used := is_used or _has_effect(step):
            live = (live - statement.replaces) | statement.reads
        (used if is_used else unused)[statement.place] += statement.weight
        count += (not is_used) + sum(_slice(call, is_used, used, unused) for call in step.calls)
    return count


def _has_effect(step: _Step) -> bool:
    return step.has_effect or any(_has_effect(each) for call in step.calls for each in call)


@cache
def _statements(file: str) -> dict[int, _Statement]:
    """Return the statement that each line of a file belongs to."""
    by_line: dict[int, _Statement] = {}

    def add(node: ast.stmt, header: str) -> None:
        statement = _statement(node, Place(file, node.lineno), header)
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
            by_line[line] = statement
        for inner in _inner_statements(node):
            add(inner, str(node.lineno))

    tree = ast.parse("".join(linecache.getlines(file)))
    for node in tree.body:
        add(node, "")
    starts = Counter(node.lineno for node in ast.walk(tree) if isinstance(node, ast.stmt))
    # Statements that share a line cannot be told apart, so they count as one that is used.
    for line in (line for line, count in starts.items() if count > 1):
        sharing = (n for n in ast.walk(tree) if isinstance(n, ast.stmt) and n.lineno == line)
        by_line[line].reads |= _names(list(sharing), ast.expr_context)
        by_line[line].has_effect, by_line[line].replaces = True, set()
    return by_line


def _inner_statements(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif not isinstance(child, ast.expr):  # such as an `except` clause
            yield from _inner_statements(child)


def _statement(node: ast.stmt, place: Place, header: str) -> _Statement:
    own = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt)]
    # A branch that is not taken still decides what it would have done. A `for` only counts.
    decided: list[Any] = own if isinstance(node, ast.For) else [node]
    targets = node.targets if isinstance(node, ast.Assign) else []
    updates = _names([node.target], ast.Store) if isinstance(node, ast.AugAssign) else set()
    operations = sum(isinstance(each, _OPERATIONS) for part in own for each in ast.walk(part))
    return _Statement(
        place,
        reads=_names(own, ast.Load) | updates | {header},
        replaces=_names(targets, ast.Store) | {str(place.line)},
        changes=_names(decided, ast.Store) | {str(place.line)},
        updates=updates,
        has_effect=any(_is_effect(each, node) for part in decided for each in ast.walk(part)),
        returns=isinstance(node, ast.Return),
        weight=1 if isinstance(node, ast.For) else 1 + operations,
    )


def _is_effect(node: ast.AST, statement: ast.stmt) -> bool:
    if isinstance(node, ast.Subscript | ast.Attribute):
        return not isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Return):
        return node is not statement
    is_other = isinstance(node, ast.stmt) and not isinstance(node, (*_ASSIGNMENTS, *_BLOCKS))
    return is_other or isinstance(node, ast.Yield | ast.YieldFrom)


def _names(nodes: list[Any], context: type) -> set[str]:
    found = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in found if isinstance(name.ctx, context)}
