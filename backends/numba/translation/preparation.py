"""Rewrite the syntax that Numba refuses before it infers any type."""

import ast
from collections.abc import Iterator

import numpy as np

from .itertools_loops import write_as_nested_loops
from .source import Source


def prepare(source: Source) -> Iterator[tuple[ast.stmt, str]]:
    """Change the tree, and yield each changed statement with the cause."""
    for node in reversed(list(ast.walk(source.tree))):
        for name in ("body", "orelse"):
            if isinstance(block := getattr(node, name, None), list):
                for statement in [each for each in block if _only_sets_warnings(each, source)]:
                    block[block.index(statement) : block.index(statement) + 1] = statement.body
                    yield statement, "Numba has no np.errstate, and gives no such warnings"
                for statement in list(block):
                    if cause := write_as_nested_loops(statement, block, source):
                        yield statement, cause
        if isinstance(node, ast.stmt):
            for call in _calls_in(node):
                if _takes_all_of_a_generator(call, source):
                    (items,) = call.args
                    listed = ast.ListComp(items.elt, items.generators)  # type: ignore[attr-defined]
                    call.args = [ast.copy_location(listed, items)]
                    yield node, "Numba cannot compile a generator expression"


def _only_sets_warnings(statement: ast.stmt, source: Source) -> bool:
    return isinstance(statement, ast.With) and all(
        isinstance(call := item.context_expr, ast.Call)
        and not item.optional_vars
        and source.value_of(call.func) is np.errstate
        and all(source.value_of(each.value) in ("ignore", "warn") for each in call.keywords)
        for item in statement.items
    )


def _calls_in(node: ast.AST) -> Iterator[ast.Call]:
    for child in (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt)):
        yield from _calls_in(child)
        if isinstance(child, ast.Call):
            yield child


def _takes_all_of_a_generator(call: ast.Call, source: Source) -> bool:
    is_whole = any(source.value_of(call.func) is each for each in (sum, min, max, list, sorted))
    return is_whole and len(call.args) == 1 and isinstance(call.args[0], ast.GeneratorExp)
