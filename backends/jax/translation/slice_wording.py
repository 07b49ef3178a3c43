"""Word slices with traced bounds as JAX's users write them."""

import ast
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

from arraybench.adapter.source_edits import Span
from arraybench.adapter.syntax import comma_separated

from .mask_wording import broadcasting, masked, subscript_at, with_key
from .update_wording import attribute, calling, code, parsed

_NEW_AXIS = "None", "np.newaxis", "numpy.newaxis"


def moving_slice(axes: Sequence[int], ndim: int, span: Span | None, node: Any) -> str:
    """Word slices of fixed length along some of an array's `ndim` axes."""
    subscript = subscript_at(span, node)
    subscript.slice = with_key(subscript, _as_dynamic(axes, ndim, subscript)).slice
    return code(node) if subscript is node else ""


def variable_slice(axes: Sequence[int], ndim: int, span: Span | None, node: Any) -> str:
    """Word slices of traced length along some of an array's `ndim` axes, as masks."""

    def select(subscript: Any) -> tuple[str, Any]:
        (parts, positions), tests = _expanded(subscript, ndim), []
        for position in (positions[axis] for axis in axes):
            part, parts[position] = parts[position], ast.Slice()
            size = f"{attribute(subscript.value, 'shape')}[{positions.index(position)}]"
            later_axes = sum(map(_is_axis_of_result, parts[position + 1 :]))
            tests += _within(part, broadcasting(parsed(f"jnp.arange({size})"), later_axes), size)
        mask = parsed(" & ".join(f"({each})" for each in tests))
        return code(mask), with_key(subscript, _shortened(parts))

    return masked(select, span, node)


def _expanded(node: ast.Subscript, ndim: int) -> tuple[list[Any], list[int]]:
    """Return a key with a part for each axis, and the positions of those parts in it."""
    parts = comma_separated(node.slice)
    texts = [*map(code, parts), "..."]
    dots, given = texts.index("..."), sum(each not in ("...", *_NEW_AXIS) for each in texts)
    parts[dots : dots + 1] = [ast.Slice()] * (ndim - given)
    return parts, [n for n, each in enumerate(parts) if code(each) not in _NEW_AXIS]


def _shortened(parts: list[Any]) -> list[Any]:
    return _shortened(parts[:-1]) if parts[1:] and code(parts[-1]) == ":" else parts


def _is_axis_of_result(part: Any) -> bool:
    return isinstance(part, ast.Slice) or code(part).startswith((*_NEW_AXIS, "jax.ds("))


def _within(part: ast.Slice, index: Any, size: str) -> list[str]:
    """Word the tests that an index lies in a slice."""
    is_backward = isinstance(part.step, ast.UnaryOp)
    lower, upper = (
        ast.BinOp(parsed(size), ast.Sub(), each.operand) if isinstance(each, ast.UnaryOp) else each
        for each in (part.lower, part.upper)
    )
    signs = (ast.LtE(), ast.Gt()) if is_backward else (ast.GtE(), ast.Lt())
    tests = [ast.Compare(index, [s], [b]) for s, b in zip(signs, (lower, upper), strict=True) if b]
    if part.step and code(part.step) not in ("1", "-1"):
        first = lower or (parsed(f"{size} - 1") if is_backward else None)
        offset = ast.BinOp(index, ast.Sub(), first) if first else index
        rest = ast.BinOp(offset, ast.Mod(), part.step)
        tests.append(ast.Compare(rest, [ast.Eq()], [ast.Constant(0)]))
    return list(map(code, tests))


def _as_dynamic(axes: Sequence[int], ndim: int, node: ast.Subscript) -> list[Any]:
    parts, positions = _expanded(node, ndim)
    for position in (positions[axis] for axis in axes):
        part = parts[position]
        if part.step:
            offsets = calling("jnp.arange", "0", _length(part), part.step)
            parts[position] = ast.BinOp(part.lower, ast.Add(), parsed(offsets))
        else:
            parts[position] = parsed(calling("jax.ds", part.lower, _length(part)))
    return _shortened(parts)


def _length(part: Any) -> str:
    """Word the distance between a slice's bounds, in which their traced terms cancel."""
    terms = _terms(ast.BinOp(part.upper, ast.Sub(), part.lower))
    words = (
        " * ".join([str(count)] * (count != 1 or not factors) + list(factors))
        for factors, count in terms.items()
        if count
    )
    return code(parsed(" + ".join(words).replace("+ -", "- ")))


def _terms(node: Any) -> Counter[tuple[str, ...]]:
    """Multiply out an expression, and give the coefficient of each product of factors."""
    found: Counter[tuple[str, ...]] = Counter()
    match node:
        case ast.Constant(int(value)):
            found[()] = value
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            found.update(_terms(left))
            (found.update if isinstance(sign, ast.Add) else found.subtract)(_terms(right))
        case ast.BinOp(left, ast.Mult(), right):
            for (a, m), (b, n) in product(_terms(left).items(), _terms(right).items()):
                found[tuple(sorted(a + b))] += m * n
        case _:
            found[(f"({code(node)})",)] = 1
    return found
