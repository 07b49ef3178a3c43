"""Find the statement at a line of a user's code, and quote it so that it can be published."""

import ast
import linecache
from functools import cache
from pathlib import Path
from textwrap import dedent

from arraybench.adapter.syntax import tree_of
from arraybench.printable import shortened
from arraybench.privacy import anonymous

_LONGEST_CODE = 8000


@cache
def statements_of(file: str) -> dict[int, ast.stmt]:
    """Map each line of a file to its statement. A compound statement has only its head."""
    found: dict[int, ast.stmt] = {}
    for node in ast.walk(tree_of(file)):
        if isinstance(node, ast.stmt):
            for line in range(node.lineno, _last_line(node) + 1):
                found.setdefault(line, node)
    return found


def quote(place: tuple[str, int]) -> tuple[str, int, str]:
    """Return the file's name, the first line and the text of the statement at a place."""
    file, first = place
    last = first
    if node := statements_of(file).get(first):
        first, last = node.lineno, _last_line(node)
    is_cell = Path(file).stem.isdecimal() or file.startswith("<")
    text = "".join(linecache.getline(file, line) for line in range(first, last + 1))
    return "" if is_cell else anonymous(Path(file).name), int(first), publishable(text)


def publishable(code: str) -> str:
    """Make code anonymous and limit its length, but keep its lines and their indentation."""
    return shortened(anonymous(dedent(code.expandtabs(4)).strip("\n").rstrip()), _LONGEST_CODE)


def _last_line(node: ast.stmt) -> int:
    if not hasattr(node, "body") and not isinstance(node, ast.Match):
        return node.end_lineno or node.lineno
    head = (getattr(node, name, None) for name in ("test", "iter", "subject"))
    return max([node.lineno, *(each.end_lineno for each in head if each)])
