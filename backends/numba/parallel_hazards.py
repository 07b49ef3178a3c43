"""Find the lines that `parallel=True` puts on threads by itself, though their order matters.

Numba assumes that an assignment does not overlap its operands, and that the items of a
comprehension are independent. It has an option to turn off each of those steps.
"""

import ast
from collections.abc import Iterator
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.parfors.array_analysis import random_calls

from arraybench.adapter.base import Edit

from .call_graph import CallGraph, HasEffect
from .generators import named
from .random import NumbaRandom
from .translation.aliases import Aliases
from .translation.source import Source
from .translation.supplied import calls_at

_OVERLAP = "Numba's threads would write to this array while others may still read it"
_CAUSES = {
    "setitem": _OVERLAP,
    "fusion": _OVERLAP,
    "comprehension": "Numba would compute these items on threads, and their order may matter",
}
_DRAWS = "Numba would draw these on threads, whose generators no seed reaches"


def options_to_turn_off(source: Source, graph: CallGraph, aliases: Aliases) -> dict[str, Edit]:
    """Return the options of `parallel` that are unsafe in a function, each with its edit."""
    found: dict[str, ast.AST] = {}
    for node in ast.walk(source.tree):
        if option := _unsafe_option(node, source, graph, aliases):
            found.setdefault(option, node)
    code = f"@numba.njit(parallel={dict.fromkeys(found, False)})  # on {source.tree.name}"
    return {o: Edit((source.file, node.lineno), _CAUSES[o], code) for o, node in found.items()}  # type: ignore[attr-defined]


def _unsafe_option(node: ast.AST, source: Source, graph: CallGraph, aliases: Aliases) -> str | None:
    match node:
        case ast.Call(args=[ast.ListComp() as items, *_]) if (
            source.numpy_name(node.func) == "array"
        ):
            try:
                return "comprehension" if list(graph.written_by(source, [items])) else None
            except HasEffect:
                return "comprehension"
        case ast.Assign([ast.Subscript() as target], value) if _has_a_slice(target):
            if aliases.collide(target, value):
                return "setitem"
        case ast.AugAssign(target, _, value) if _has_a_slice(target) or isinstance(
            target, ast.Name
        ):
            pass
        case _:
            return None
    operands = _operands(value, source, set())
    return "fusion" if any(aliases.collide(target, each) for each in operands) else None


def _has_a_slice(target: ast.expr) -> bool:
    return any(isinstance(each, ast.Slice) for each in ast.walk(target))


def _operands(value: ast.AST, source: Source, seen: set[str]) -> Iterator[ast.AST]:
    """Yield the operands of an elementwise expression, and those of its variables' values."""
    if isinstance(value, ast.Name) and value.id not in seen:
        seen.add(value.id)
        for node in ast.walk(source.tree):
            if isinstance(node, ast.Assign) and value.id in map(ast.unparse, node.targets):
                yield from _operands(node.value, source, seen)
    is_ufunc = isinstance(value, ast.Call) and hasattr(source.value_of(value.func), "nin")
    if is_ufunc or isinstance(value, ast.BinOp | ast.UnaryOp | ast.Compare):
        for each in ast.iter_child_nodes(value):
            yield each
            yield from _operands(each, source, seen)


class SerialRandom(NumbaRandom):
    """A counterpart of `numpy.random` that draws on the calling thread, in NumPy's order."""

    def counterpart(self, value: Any) -> Any:
        """Put each draw that Numba would spread over threads in a function of its own."""
        found = super().counterpart(value)
        is_threaded = found is value and getattr(value, "__name__", "") in random_calls
        return _on_one_thread(value.__name__) if is_threaded else found


@cache
def _on_one_thread(name: str) -> Any:
    draw = getattr(np.random, name)

    def by_shape(*shape: Any) -> Any:
        return draw(*shape)

    def by_size(size: Any = None) -> Any:
        return draw(size)

    function = by_shape if name in ("rand", "randn") else by_size
    function.__name__ = name
    return numba.njit(named(name, function))


def edits_for_draws(source: Source, state: Any) -> Iterator[Edit]:
    """List the draws of arrays that stay on one thread, given the state of a typed function."""
    for node in (each for each in ast.walk(source.tree) if isinstance(each, ast.Call)):
        dispatcher = source.value_of(node.func)
        function: Any = getattr(dispatcher, "py_func", None)
        is_ours = getattr(function, "__module__", "").startswith(__package__)
        if (
            is_ours
            and function.__name__.lstrip("_") in random_calls
            and any(
                getattr(state.typemap[call.func.name], "dispatcher", None) is dispatcher
                and isinstance(state.calltypes[call].return_type, types.Array)
                for call in calls_at(node, state)
            )
        ):
            code = f"# move {ast.unparse(node)} into a function without parallel=True"
            yield Edit((source.file, node.lineno), _DRAWS, code)
