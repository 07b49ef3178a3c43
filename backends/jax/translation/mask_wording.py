"""Word masks, and slices with traced bounds, as JAX's users write them."""

import ast
from typing import Any

from .update_wording import assigning, calling, code, each_target, masked_assignment


def _bounded(node: ast.Subscript) -> tuple[list[Any], dict[int, ast.Slice]]:
    """Return the parts of a key, and by axis those slices whose bounds are not all literal."""
    parts = list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]
    named = (any(isinstance(n, ast.Name) for n in ast.walk(each)) for each in parts)
    pairs = enumerate(zip(parts, named, strict=True))
    return parts, {n: part for n, (part, is_named) in pairs if is_named and type(part) is ast.Slice}


def _without_bounds(node: ast.Subscript, array: str) -> Any:
    parts, bounded = _bounded(node)
    rest = [ast.Slice() if axis in bounded else each for axis, each in enumerate(parts)]
    is_whole = all(code(each) == ":" for each in rest)
    return ast.Name(array) if is_whole else ast.Subscript(ast.Name(array), ast.Tuple(rest))


def moving_slice(node: Any) -> str:
    """Word a slice of fixed length at a traced place, or an assignment to one."""
    if isinstance(node, ast.stmt):
        return each_target(node, _moving_target)
    text = code(node.value)
    for axis, part in _bounded(node)[1].items():
        lower, upper = code(part.lower or ast.Constant(0)), code(part.upper or ast.Name("end"))
        length = upper.removeprefix(f"{lower} + ") if upper.startswith(f"{lower} + ") else "length"
        text = calling("lax.dynamic_slice_in_dim", text, lower, length, str(axis))
    return code(_without_bounds(node, text))


def _moving_target(target: Any, value: str) -> str:
    if not isinstance(target, ast.Subscript) or not _bounded(target)[1]:
        return assigning(target, "set", value)
    starts = [getattr(each, "lower", each) or ast.Constant(0) for each in _bounded(target)[0]]
    update = calling("lax.dynamic_update_slice", target.value, value, ast.Tuple(starts))
    return assigning(target.value, "set", update)


def variable_slice(node: Any) -> str:
    """Word a slice of traced length, or an assignment to one."""
    if isinstance(node, ast.stmt):
        return each_target(node, _variable_target)
    return calling("jnp.where", _bounds_as_mask(node), _without_bounds(node, code(node.value)), "0")


def _variable_target(target: Any, value: str) -> str:
    if not isinstance(target, ast.Subscript) or not _bounded(target)[1]:
        return assigning(target, "set", value)
    whole = _without_bounds(target, code(target.value))
    value = value.replace(code(target), code(whole))
    return assigning(whole, "set", calling("jnp.where", _bounds_as_mask(target), value, whole))


def _bounds_as_mask(node: ast.Subscript) -> str:
    (parts, bounded), tests = _bounded(node), []
    for axis, part in bounded.items():
        later = ", None" * sum(type(each) is ast.Slice for each in parts[axis + 1 :])
        index = f"jnp.arange({code(node.value)}.shape[{axis}])" + (f"[:{later}]" if later else "")
        bounds = (">=", part.lower), ("<", part.upper)
        tests += [f"{index} {sign} {code(bound)}" for sign, bound in bounds if bound]
    return " & ".join(f"({each})" for each in tests) if tests[1:] else tests[0]


def masked_reduction(node: Any) -> str:
    """Word a reduction of what a mask selects."""
    name = node.func.attr if isinstance(node.func, ast.Attribute) else node.func.id
    is_method = isinstance(node.func, ast.Attribute) and code(node.func.value) not in (
        "np",
        "numpy",
    )
    array, *rest = (node.func.value, *node.args) if is_method else node.args
    if name in ("prod", "all", "mean", "var", "std"):
        return calling(f"jnp.{name}", array, *rest, "where=mask", keywords=node.keywords)
    padded = calling("jnp.where", "mask", array, "jnp.nan")
    return calling(f"jnp.nan{name.removeprefix('nan')}", padded, *rest, keywords=node.keywords)


def selection(node: Any) -> str:
    """Word a selection by a mask, or a search for its items."""
    if isinstance(node, ast.Call):
        return calling(code(node.func), *node.args, f"size={code(node.args[0])}.size")
    if isinstance(node, ast.Subscript):
        return calling("jnp.where", node.slice, node.value, "0")
    return masked_assignment(node)
