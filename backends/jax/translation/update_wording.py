"""Word the updates of arrays as JAX's users write them."""

import ast
from collections.abc import Iterable
from functools import partial
from typing import Any

from arraybench.adapter.syntax import called_name

_AT = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"},
    ast.Pow: "power",
}
_RESHAPING = "reshape", "ravel"
MODULES = "np", "numpy", "np.linalg", "numpy.linalg"
SHARED = "  # also update the arrays that share its memory"
code = ast.unparse


def parsed(text: str) -> Any:
    """Return the node of an expression."""
    return ast.parse(text, mode="eval").body


def calling(name: str, *arguments: Any, keywords: Iterable[ast.keyword] = ()) -> str:
    """Word a call, whose arguments are nodes or text."""
    words = [each if isinstance(each, str) else code(each) for each in (*arguments, *keywords)]
    return f"{name}({', '.join(words)})"


def attribute(node: Any, name: str) -> str:
    """Word an attribute of an expression, with any parentheses that the expression needs."""
    return code(ast.Attribute(node, name))


def as_array(node: Any) -> str:
    """Word a list as an array, and any other expression as it is."""
    return calling("jnp.array", node) if isinstance(node, ast.List | ast.ListComp) else code(node)


def new_value(node: ast.AugAssign) -> str:
    """Word what an in-place operator computes."""
    return code(ast.BinOp(node.target, node.op, node.value))


def assigning(target: Any, method: str, value: str) -> str:
    """Word an update of `x[i]`, `x[i][j]` or another view of `x` as an assignment to `x`."""
    if hasattr(target, "word_assignment"):  # it is masked, or is an item of a list or a dict
        return str(target.word_assignment(value))
    match target:
        case ast.Subscript(_, ast.Constant(str())):
            return _plain(target, value)
        case ast.Subscript(array, key):
            update = f"{code(ast.Subscript(ast.Attribute(array, 'at'), key))}.{method}({value})"
            is_named = _is_named(array)
            return assigning(array, "set", update) if is_named else f"view = {update}{SHARED}"
        case ast.Attribute(array, "T"):
            return assigning(array, "set", attribute(parsed(value), "T"))
        case ast.Attribute(array, "real" | "imag" as part):
            parts = {each: attribute(array, each) for each in ("real", "imag")} | {part: value}
            return assigning(array, "set", calling("lax.complex", *parts.values()))
        case ast.Call(ast.Attribute(array)) if _is_named(target):
            return assigning(array, "set", calling("jnp.reshape", value, attribute(array, "shape")))
    return _plain(target, value) if _is_named(target) else f"view = {value}{SHARED}"


def _plain(target: Any, value: str) -> str:
    return f"{code(target)} = {value}"


def _is_named(view: Any) -> bool:
    """Tell whether a view leads back to a variable by steps that `assigning` can undo."""
    match view:
        case ast.Subscript(array) | ast.Attribute(array):
            return _is_named(array)
        case ast.Call(ast.Attribute(array, name)):
            return name in _RESHAPING and code(array) not in MODULES and _is_named(array)
    return isinstance(view, ast.Name)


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
    is_operator = isinstance(node, ast.AugAssign) and type(node.op) in _AT
    if is_operator and not hasattr(node.target, "word_assignment"):
        return assigning(node.target, _AT[type(node.op)], code(node.value))
    return each_target(node, lambda target, value: assigning(target, "set", value))


def assignment_to_array(node: Any) -> str:
    """Word an assignment to items of an array that is no view, so `a` in `a[k][i]` is no array."""
    for each in ast.walk(node):
        match each:
            case ast.Subscript(ast.Subscript() as item, _, ast.Store()):
                vars(item)["word_assignment"] = partial(_plain, item)
    return assignment(node)


def assignment_to_view(node: Any) -> str:
    """Word an assignment to items of an array that is a view of another."""
    target = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
    return assignment(node) + SHARED * isinstance(getattr(target, "value", None), ast.Name)


def without_out(node: ast.Call) -> str:
    """Word a call that has an argument for its output."""
    name = called_name(node)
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
    return f"{assigning(out, 'set', value)}\n{code(out)}"


def ufunc_at(node: Any) -> str:
    """Word a call of a ufunc's `at`."""
    name = node.func.value.attr
    method = {"maximum": "max", "minimum": "min"}.get(name, name)
    array, key, *values = node.args
    target = ast.Subscript(array, parsed(as_array(key)))
    return assigning(target, method, ", ".join(map(as_array, values)))


def in_place_call(node: Any) -> str:
    """Word a call of a function or a method that changes an array."""
    name, owner = node.func.attr, node.func.value
    is_method = name in ("fill", "sort", "partition") or (name == "put" and len(node.args) < 3)
    array, *arguments = (owner, *node.args) if is_method else node.args
    if name == "putmask":
        return assigning(array, "set", calling("jnp.where", *arguments, array))
    extra = [] if name in ("fill", "sort", "partition") else ["inplace=False"]
    function = "jnp.full_like" if name == "fill" else f"jnp.{name}"
    value = calling(function, array, *map(as_array, arguments), *node.keywords, *extra)
    return assigning(array, "set", value)
