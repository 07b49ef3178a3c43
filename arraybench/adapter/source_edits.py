"""Find the expression that a user's code is running, and word an edit to its statement."""

import ast
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from arraybench.adapter.base import Edit, Unsupported
from arraybench.adapter.rebinding.packages import is_left_alone_module
from arraybench.adapter.syntax import tree_of

# Returns the code to write in place of a node. For an assignment to an item or an attribute, the
# node is the whole statement, and a rewrite may instead change parts of it and return "". Lines of
# statements may come before an expression, and a comment is added to the statement. A string
# serves where the code is always the same.
Rewrite = Callable[[Any], str] | str
_OURS = f"{Path(__file__).parents[1]}{os.sep}"
_NO_WORDING = "# write this line another way"


class Span(NamedTuple):
    """The place of an expression or a statement in a source file."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, file: str, node: Any) -> "Span":
        """Return the place of a node of a file's syntax tree."""
        return cls(file, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)

    def covers(self, other: "Span") -> bool:
        """Tell whether another span of the same file lies within this one."""
        return self[1:3] <= other[1:3] and other[3:] <= self[3:]


class Change(NamedTuple):
    """One reason to edit a statement, and how."""

    span: Span
    cause: str
    rewrite: Rewrite


def running_span() -> Span | None:
    """Return what the innermost frame outside Python, arraybench and the array libraries runs."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not (
            is_ours(frame.f_code) or is_left_alone_module(frame.f_globals.get("__name__") or "")
        ):
            return _span_at(frame.f_code.co_filename, frame.f_code, frame.f_lasti)
        frame = frame.f_back
    return None


def is_ours(code: CodeType) -> bool:
    """Tell whether arraybench wrote some code, even if it runs with a user's globals."""
    return code.co_filename.startswith((_OURS, "<wrapper"))


def edits_from(changes: Iterable[Change]) -> list[Edit]:
    """Word changes as one edit for each statement, in the order of the source."""
    trees, found = cache(tree_of), dict[tuple[str, int, int], Any]()
    for change in changes:
        statement, node = _nodes_at(trees(change.span.file), change.span)
        where = Span.of(change.span.file, statement) if statement else change.span
        found.setdefault(where[:3], (statement, []))[1].append((node, change))
    edits = []
    for (file, line, _), (statement, own) in sorted(found.items(), key=lambda each: each[0]):
        causes = "; ".join(dict.fromkeys(change.cause for _, change in own))
        edits.append(Edit((file, line), causes, _rewritten(statement, own)))
    return edits


def as_refusal(edit: Edit) -> Unsupported:
    """Return the error for a line that needs an edit while translation is off."""
    return Unsupported(edit.cause, f"write `{edit.replacement}`", edit.place)


@cache
def _span_at(file: str, code: CodeType, offset: int) -> Span:
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    line = line or code.co_firstlineno
    return Span(file, line, column or 0, end_line or line, end_column or 0)


def _nodes_at(tree: ast.Module, span: Span) -> tuple[Any, Any]:
    """Return the innermost statement and the innermost node that cover a span."""
    placed = (n for n in ast.walk(tree) if isinstance(n, ast.stmt | ast.expr))
    around = [node for node in placed if Span.of(span.file, node).covers(span)]
    # A field of an f-string cannot be replaced by itself.
    around = [node for node in around if not isinstance(node, ast.FormattedValue)]
    statements = [node for node in around if isinstance(node, ast.stmt)]
    if not statements:
        return None, None
    is_target = isinstance(getattr(around[-1], "ctx", None), ast.Store)
    return statements[-1], statements[-1] if is_target else around[-1]


def _rewritten(statement: Any, changes: list[tuple[Any, Change]]) -> str:
    """Apply the changes to a statement, innermost first, and return its text without any body."""
    if statement is None:
        return next((c.rewrite for _, c in changes if isinstance(c.rewrite, str)), _NO_WORDING)
    steps: list[str] = []
    comments: dict[str, None] = {}
    whole, order, original = "", list(ast.walk(statement)), ast.unparse(statement)
    for node, (_, _, rewrite) in sorted(changes, key=lambda each: -order.index(each[0])):
        # The call may be spelled in a way that the rewrite does not foresee, as through `map`.
        with suppress(AttributeError, LookupError, SyntaxError, TypeError, ValueError):
            text = rewrite if isinstance(rewrite, str) else rewrite(node)
            if text.startswith("#"):
                comments[text] = None
            elif node is statement:
                whole = whole or text
            else:
                steps += _replace(node, text)
    text = whole or ast.unparse(statement)
    if text == original and not steps:
        return "  ".join(comments) or _NO_WORDING
    is_header = not whole and hasattr(statement, "body")
    is_unused = steps and isinstance(statement, ast.Expr) and type(statement.value) is not ast.Call
    lines = steps if is_unused else [*steps, text.splitlines()[0] if is_header else text]
    return "  ".join(["\n".join(lines), *comments])


def _replace(node: Any, text: str) -> list[str]:
    """Turn a node into the expression that ends some code, or None, and return the other lines."""
    lines, last = text.splitlines(), ast.parse(text).body[-1]
    new = last.value if isinstance(last, ast.Expr) else ast.Constant(None)
    vars(node).clear()
    vars(node).update(vars(new))
    node.__class__ = type(new)
    return lines[: last.lineno - 1] if isinstance(last, ast.Expr) else lines
