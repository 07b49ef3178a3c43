"""Word the updates of arrays as JAX's users write them."""

import ast
import re
from collections.abc import Iterable
from typing import Any

_AT = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"},
    ast.Pow: "power",
}
code = ast.unparse


def calling(name: str, *arguments: Any, keywords: Iterable[ast.keyword] = ()) -> str:
    """Word a call, whose arguments are nodes or text."""
    words = [each if isinstance(each, str) else code(each) for each in (*arguments, *keywords)]
    return f"{name}({', '.join(words)})"


def new_value(node: ast.AugAssign) -> str:
    """Word what an in-place operator computes."""
    return code(ast.BinOp(node.target, node.op, node.value))


def assigning(target: Any, method: str, value: str) -> str:
    """Word an update of `x[i]` or `x[i][j]` as an assignment to `x`."""
    if not isinstance(target, ast.Subscript):
        return f"{code(target)} = {value}"
    key = code(ast.Subscript(ast.Name(""), target.slice))
    array = target.value
    update = f"{code(array)}.at{key}.{method}({value})"
    if isinstance(array, ast.Attribute) and array.attr == "T":
        return assigning(array.value, "set", f"{update}.T")
    return assigning(array, "set", update)


def each_target(node: Any, word: Any) -> str:
    """Word an assignment to each of its targets in turn, given a function of target and value."""
    if isinstance(node, ast.AugAssign):
        return str(word(node.target, new_value(node)))
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    if len(targets) == 1 and not isinstance(targets[0], ast.Tuple | ast.List):
        return str(word(targets[0], code(node.value)))
    lines = [f"new = {code(node.value)}"]
    for target in targets:
        parts = getattr(target, "elts", None)
        lines += (
            [word(t, f"new[{n}]") for n, t in enumerate(parts)] if parts else [word(target, "new")]
        )
    return "\n".join(lines)


def assignment(node: Any) -> str:
    """Word an assignment to items."""
    if isinstance(node, ast.AugAssign) and type(node.op) in _AT:
        return assigning(node.target, _AT[type(node.op)], code(node.value))
    return each_target(node, lambda target, value: assigning(target, "set", value))


def masked_assignment(node: Any) -> str:
    """Word an assignment to the items that a mask selects."""

    def word(target: Any, value: str) -> str:
        if not isinstance(target, ast.Subscript):
            return assigning(target, "set", value)
        mask = code(target.slice)
        whole = re.sub(rf"jnp.where\({re.escape(mask)}, (.+?), 0\)", r"\1", value)
        whole = whole.replace(f"[{mask}]", "")
        return assigning(target.value, "set", calling("jnp.where", mask, whole, target.value))

    return each_target(node, word)


def without_out(node: ast.Call) -> str:
    """Word a call that has an argument for its output."""
    name = code(node.func).rpartition(".")[2]
    named = {each.arg: each.value for each in node.keywords}
    if name == "copyto":
        out, value = (
            node.args[0],
            calling("jnp.broadcast_to", node.args[1], f"{code(node.args[0])}.shape"),
        )
    else:
        out = named.get("out") or node.args[-1]
        arguments = [each for each in node.args if each is not out]
        keywords = [each for each in node.keywords if each.arg not in ("out", "where")]
        value = calling(code(node.func), *arguments, keywords=keywords)
    if "where" in named:
        value = calling("jnp.where", named["where"], value, out)
    return assigning(out, "set", value)


def ufunc_at(node: Any) -> str:
    """Word a call of a ufunc's `at`."""
    name = node.func.value.attr
    method = {"maximum": "max", "minimum": "min"}.get(name, name)
    array, key, *values = node.args
    return assigning(ast.Subscript(array, key), method, ", ".join(map(code, values)))


def in_place_call(node: Any) -> str:
    """Word a call of a function or a method that changes an array."""
    name, owner = node.func.attr, node.func.value
    is_method = name in ("fill", "sort", "partition") or (name == "put" and len(node.args) < 3)
    array, *arguments = (owner, *node.args) if is_method else node.args
    if name == "putmask":
        return assigning(array, "set", calling("jnp.where", *arguments, array))
    extra = [] if name in ("fill", "sort", "partition") else ["inplace=False"]
    function = "jnp.full_like" if name == "fill" else f"jnp.{name}"
    return assigning(array, "set", calling(function, array, *arguments, *node.keywords, *extra))
