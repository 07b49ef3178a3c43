"""List the lines for which the adapter supplies something without changing their syntax.

These are imports inside a function, `np.vectorize`, and the gaps in Numba's `np.random`.
"""

import ast
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np
from numba import types
from numba.core import ir

from arraybench.adapter.base import Edit
from arraybench.adapter.rebinding.for_numba import VECTORIZED
from arraybench.adapter.syntax import arguments_by_name

from .signatures import numba_takes
from .source import Source

_PACKAGE = __package__.rpartition(".")[0]
_DRAWING = f"{_PACKAGE}.random", f"{_PACKAGE}.generators"
_GENERATOR = types.NumPyRandomGeneratorType


def supplied_edits(function: FunctionType, state: Any) -> list[Edit]:
    """List those edits, given the state of the compiler that has compiled the function."""
    source = Source.of(function)
    if source is None:
        return []
    edits = [
        Edit(
            (source.file, each.lineno),
            "Numba cannot compile an import",
            f"{ast.unparse(each)}  # at the top of the file",
        )
        for each in source.imports
    ]
    for statement, node in _expressions(source.tree, source.tree):
        if found := _for_a_global(node, source) or _for_a_draw(node, source, state):
            cause, code = found
            line = ast.unparse(statement).splitlines()[0].replace(ast.unparse(node), code[0], 1)
            edits.append(
                Edit((source.file, statement.lineno), cause, "  # ".join([line, *code[1:]]))
            )
    return edits


def _expressions(node: ast.AST, statement: ast.stmt) -> Iterator[tuple[ast.stmt, ast.expr]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            yield statement, child
        yield from _expressions(child, child if isinstance(child, ast.stmt) else statement)


# A cause, and the new code of an expression followed by any comment.
_Found = tuple[str, list[str]] | None


def _for_a_global(node: ast.expr, source: Source) -> _Found:
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    value, name = source.value_of(node), ast.unparse(node)
    if isinstance(value, np.random.Generator):
        return "Numba takes a generator only as an argument", [name, f"make {name} a parameter"]
    if scalar := getattr(value, VECTORIZED, None):
        return "Numba cannot call np.vectorize", [name, f"with {name} = numba.vectorize({scalar})"]
    return None


def _for_a_draw(node: ast.expr, source: Source, state: Any) -> _Found:
    if not isinstance(node, ast.Call):
        return None
    function = getattr(source.value_of(node.func), "py_func", None)
    if getattr(function, "__module__", None) in _DRAWING:
        assert function
        if function.__module__.endswith("generators"):
            comment = f"pass in rng = {ast.unparse(node)} as an argument"
            return "Numba cannot make a generator", ["rng", comment]
        return _for_a_distribution(node, function, state)
    if getattr(node.func, "attr", None) == "choice" and any(
        isinstance(getattr(state.typemap[call.func.name], "this", None), _GENERATOR)
        for call in calls_at(node, state)
    ):
        return "Numba's generators have no choice", _choice(node, ast.unparse(node.func.value))  # type: ignore[attr-defined]
    return None


def _for_a_distribution(node: ast.Call, function: FunctionType, state: Any) -> _Found:
    name, callee = function.__name__.lstrip("_"), ast.unparse(node.func)
    for call in calls_at(node, state):
        if (
            getattr(getattr(state.typemap[call.func.name], "dispatcher", None), "py_func", None)
            is not function
        ):
            continue
        positional = [state.typemap[each.name] for each in call.args]
        keywords = {key: state.typemap[each.name] for key, each in call.kws}
        if len(positional) != len(node.args) or numba_takes(
            getattr(np.random, name), positional, keywords
        ):
            continue
        code = function.__code__
        names, defaults = code.co_varnames[: code.co_argcount], function.__defaults__ or ()
        given = dict(zip(names[::-1], map(repr, defaults[::-1]), strict=False)) | _by_name(
            node, names
        )
        cause = f"Numba's {name} does not take these arguments"
        if name == "choice":
            return cause, _choice(node, callee.rpartition(".")[0] or "np.random")
        if name == "randint" and given["high"] == "None":
            given["low"], given["high"] = "0", given["low"]
        arguments = ", ".join(given[each] for each in names if given[each] != "None")
        has_arrays = any(
            isinstance(each, types.Array) for each in (*positional, *keywords.values())
        )
        return cause, [
            f"{callee}({arguments})",
            *["in a loop, with one item of each array"] * has_arrays,
        ]
    return None


def _choice(node: ast.Call, owner: str) -> list[str]:
    given = _by_name(node, ("a", "size", "replace", "p"))
    items, size = given.get("a"), given.get("size", "")
    if "p" in given:
        indices = f"np.searchsorted(np.cumsum({given['p']}), {owner}.random({size}), side='right')"
    else:
        draw = "randint" if owner.endswith("random") else "integers"
        indices = f"{owner}.{draw}(0, len({items}){size and f', {size}'})"
    return [f"np.asarray({items})[{indices}]", f"if {items} is a number, use np.arange({items})"]


def _by_name(node: ast.Call, names: tuple[str, ...]) -> dict[str, str]:
    return {name: ast.unparse(each) for name, each in arguments_by_name(node, names).items()}


def calls_at(node: ast.Call, state: Any) -> list[Any]:
    """List the typed calls on the lines of a node."""
    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    calls = (each for each in state.calltypes or () if isinstance(each, ir.Expr))
    return [each for each in calls if each.op == "call" and each.loc.line in lines]
