"""Word masks as JAX's users write them: whole arrays, with zeros for the items left out."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from arraybench.adapter.source_edits import Span
from arraybench.adapter.syntax import called_name, comma_separated

from .update_wording import (
    MODULES,
    as_array,
    assigning,
    attribute,
    calling,
    code,
    parsed,
)

# Given a subscript, returns the mask of what it selects, and the subscript without that selection.
Selector = Callable[[Any], tuple[str, Any]]
_WITH_WHERE = "sum", "prod", "any", "all", "mean", "var", "std"


def with_key(node: ast.Subscript, parts: list[Any]) -> Any:
    """Return a subscript with another key, or its array if that key selects everything."""
    if all(code(each) in (":", "...") for each in parts):
        return node.value
    return ast.Subscript(node.value, ast.Tuple(parts) if parts[1:] else parts[0])


def broadcasting(mask: Any, later_axes: int) -> Any:
    """Return a mask with new axes, so that it broadcasts to an array that has later ones."""
    key = ast.Tuple([ast.Constant(...), *[ast.Constant(None)] * later_axes])
    return ast.Subscript(mask, key) if later_axes else mask


def subscript_at(span: Span | None, node: Any) -> Any:
    """Return the subscript that a change is about, which may be one of a statement's targets."""
    if not (span and isinstance(node, ast.stmt)):
        return node
    subscripts = (each for each in ast.walk(node) if isinstance(each, ast.Subscript))
    stored = [each for each in subscripts if isinstance(getattr(each, "ctx", None), ast.Store)]
    return {Span.of(span.file, each): each for each in stored}[span]


def masked(select: Selector, span: Span | None, node: Any) -> str:
    """Word a selection, or tell `assigning` how to word an assignment to one."""
    subscript = subscript_at(span, node)
    mask, whole = select(subscript)

    def word(value: str) -> str:
        new = _unmasked(parsed(value.replace(code(subscript), code(whole))))[0]
        return assigning(whole, "set", calling("jnp.where", mask, new, whole))

    subscript.word_assignment = word
    return calling("jnp.where", mask, whole, "0") if subscript is node else ""


def selection(position: int, ndim: int, later_axes: int, span: Span | None, node: Any) -> str:
    """Word the use of a mask with `ndim` axes at a position in a key, or a search for its items."""

    def select(subscript: Any) -> tuple[str, Any]:
        parts = comma_separated(subscript.slice)
        mask, parts[position : position + 1] = parts[position], [ast.Slice()] * ndim
        return code(broadcasting(mask, later_axes)), with_key(subscript, parts)

    if hasattr(node, "func"):
        (mask,) = node.args or [node.func.value]
        return calling(code(node.func), *node.args, f"size={attribute(mask, 'size')}")
    return masked(select, span, node)


def masked_reduction(node: Any) -> str:
    """Word a reduction or a sort of what a mask selects."""
    name = called_name(node)
    is_method = isinstance(node.func, ast.Attribute) and code(node.func.value) not in MODULES
    array, *rest = (node.func.value, *node.args) if is_method else node.args
    whole, mask = _unmasked(array)
    more = [*map(as_array, rest), *node.keywords]
    if name in _WITH_WHERE:
        return calling(f"jnp.{name}", whole, *more, f"where={mask}")
    padded = partial(calling, "jnp.where", mask, whole)
    if name in ("norm", "count_nonzero", "sort"):
        function = "jnp.linalg.norm" if name == "norm" else f"jnp.{name}"
        return calling(function, padded("jnp.inf" if name == "sort" else "0"), *more)
    name = {"amin": "min", "amax": "max"}.get(name, name).removeprefix("nan")
    found = calling(f"jnp.nan{name}", padded("jnp.nan"), *more)
    return f"jnp.cumsum({mask})[{found}] - 1" if name.startswith("arg") else found


def selected_count(node: Any) -> str:
    """Word the number of items that a mask selects."""
    return calling("jnp.count_nonzero", _unmasked(node)[1])


def selected_item(node: Any) -> str:
    """Word the reading of one of the items that a mask selects."""
    (whole, mask), key = _unmasked(node.value), node.slice
    if isinstance(key, ast.UnaryOp):
        key = ast.BinOp(parsed(selected_count(node.value)), ast.Sub(), key.operand)
    if mask == "mask" and isinstance(node.value, ast.Subscript):
        # This is a search, whose indices are in front already.
        return code(ast.Subscript(node.value, key))
    items = calling("jnp.extract", mask, whole, f"size={attribute(whole, 'size')}")
    return code(ast.Subscript(parsed(items), key))


def _unmasked(node: Any) -> tuple[Any, str]:
    """Take the masks off the operands of an elementwise expression, and return them as one.

    A variable's mask was applied on another line, and so is only called `mask`.
    """
    masks: dict[str, None] = {}

    class Unmask(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            match node:
                case ast.Call(function, [mask, whole, ast.Constant(0)]) if (
                    code(function) == "jnp.where"
                ):
                    masks[code(mask)] = None
                    return self.visit(whole)
            return self.generic_visit(node) if _is_elementwise(node) else node

    whole = Unmask().visit(parsed(code(node)))
    joined = " & ".join(f"({each})" for each in masks)
    return whole, code(parsed(joined or "mask"))


def _is_elementwise(node: Any) -> bool:
    if isinstance(node, ast.Call):
        function = getattr(np, called_name(node), None)
        return isinstance(function, np.ufunc) and function.signature is None
    is_operator = isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare)
    return is_operator and not isinstance(getattr(node, "op", None), ast.MatMult)
