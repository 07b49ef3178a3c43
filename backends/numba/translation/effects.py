"""Find the calls whose order and number a translation must keep."""

import ast
from collections.abc import Iterator

import numpy as np

from .source import Source

WRITING = {"sort", "fill", "put", "partition", "resize", "at", "copyto", "putmask", "place"}
WRITING |= {"fill_diagonal", "put_along_axis"}
_PURE = len, abs, int, float, complex, bool, min, max, round, range, slice, tuple


def effects_in(node: ast.AST, source: Source) -> Iterator[str]:
    """Yield the code of each part that may have a side effect, in the order of evaluation."""
    for child in ast.iter_child_nodes(node):
        yield from effects_in(child, source)
    if isinstance(node, ast.NamedExpr) or (isinstance(node, ast.Call) and _acts(node, source)):
        yield ast.unparse(node)


def output_of(call: ast.Call, source: Source) -> ast.expr | None:
    """Return the array that a call is given for its result, if any."""
    function = source.value_of(call.func)
    if isinstance(function, np.ufunc) and len(call.args) > function.nin:
        return call.args[function.nin]
    return next((each.value for each in call.keywords if each.arg == "out"), None)


def _acts(call: ast.Call, source: Source) -> bool:
    if output_of(call, source):
        return True
    if name := source.numpy_name(call.func):
        return name != "sort" and name.rpartition(".")[2] in WRITING
    if isinstance(call.func, ast.Attribute):
        return call.func.attr in WRITING or not hasattr(np.ndarray, call.func.attr)
    return not any(source.value_of(call.func) is each for each in _PURE)
