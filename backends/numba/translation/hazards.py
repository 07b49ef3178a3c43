"""Repair the operations that Numba compiles, but that then fail or differ from NumPy's."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .aliases import Aliases
from .effects import output_of
from .reshaping import NOT_CONTIGUOUS, ravel, reshape
from .sites import Site
from .source import Source
from .values import NoTranslation

_OVERLAP = "Numba updates in place without a copy, and these operands may overlap"


def has_suspects(source: Source, aliases: Aliases) -> bool:
    """Tell from the syntax alone whether a function may compile and still need an edit."""
    return any(
        _overlapping(node, source, aliases)
        or getattr(node, "attr", getattr(node, "id", "")) in ("reshape", "ravel", "average")
        or getattr(node, "value", None) == "fro"
        for node in ast.walk(source.tree)
    )


def repairs(site: Site) -> Iterator[tuple[str, str]]:
    """Yield the cause and the code of a repair, if an operation needs one."""
    node = site.node
    operands = _overlapping(node, site.source, site.aliases)
    if operands := [each for each in operands if site.value(each).is_array]:
        yield _OVERLAP, _with_copies(node, operands)
    if site.name in ("reshape", "ravel") and site.arguments[0]:
        (array, *others), keywords = site.arguments
        with suppress(NoTranslation, TypeError):
            if site.name == "reshape":
                yield NOT_CONTIGUOUS, reshape(site, array, *others, **keywords)
            else:
                cause = "Numba's ravel may copy an array of which NumPy's gives a view"
                yield cause, ravel(site, array, *others, **keywords)


def _overlapping(node: ast.AST, source: Source, aliases: Aliases) -> list[ast.expr]:
    """List the operands that an update in place may overwrite before it has read them."""
    target: Any
    if isinstance(node, ast.AugAssign):
        target, operands = node.target, [node.value]
    elif isinstance(node, ast.Call) and (output := output_of(node, source)) in node.args:
        target, operands = output, node.args[: node.args.index(output)]
    else:
        return []
    return [each for each in operands if aliases.collide(target, each)]


def _with_copies(node: Any, operands: list[ast.expr]) -> str:
    def copied(each: ast.expr) -> ast.expr:
        return ast.Call(ast.Attribute(each, "copy"), [], []) if each in operands else each

    if isinstance(node, ast.AugAssign):
        return ast.unparse(ast.AugAssign(node.target, node.op, copied(node.value)))
    return ast.unparse(ast.Call(node.func, list(map(copied, node.args)), node.keywords))
