"""Write the PyTorch code that replaces an expression of a user's, with the user's own names."""

import ast
from collections.abc import Callable
from typing import Any

import torch

from arraybench.adapter.syntax import called_name, comma_separated

Wording = Callable[[Any], str]
_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant, ast.Tuple, ast.List)


class _Code:
    """An expression in a template, where `{x:p}` adds any parentheses that an operand needs."""

    def __init__(self, node: ast.expr) -> None:
        self._node = node

    def __format__(self, style: str) -> str:
        text = ast.unparse(self._node)
        return f"({text})" if style == "p" and not isinstance(self._node, _ATOMS) else text


def from_call(parameters: str, template: str, is_method: bool = False) -> Wording:
    """Fill a template with a call's arguments. `parameters` is as in "a axis=0"."""

    def write(call: ast.Call) -> str:
        pairs = [each.partition("=") for each in parameters.split()]
        given: dict[Any, Any] = {name: ast.Name(default or "...") for name, _, default in pairs}
        own: Any = call.func
        positional = [own.value, *call.args] if is_method else call.args
        given |= zip(list(given), positional, strict=False)
        given |= {each.arg: each.value for each in call.keywords if each.arg}
        if isinstance(getattr(torch, getattr(given.get("dtype"), "attr", ""), None), torch.dtype):
            given["dtype"] = ast.Name(f"torch.{given['dtype'].attr}")
        return template.format(**{name: _Code(node) for name, node in given.items()})

    return write


def cloned(node: ast.expr) -> str:
    """Write a copy of an expression."""
    return f"{_Code(node):p}.clone()"


def with_cloned_source(node: Any) -> str:
    """Write an assignment, an in-place operator or a call with `out` so that it reads copies."""
    if isinstance(node, ast.Call):
        is_named = any(each.arg == "out" for each in node.keywords)
        call, options = _without_options(node, node.args if is_named else node.args[:-1])
        return f"{_Code(options.get('out') or node.args[-1]):p}.copy_({call})"
    values = comma_separated(node.value)
    return _with_value(node, ", ".join(map(cloned, values)))


def as_where(node: ast.Call) -> str:
    """Write a ufunc's call that has the option `where`."""
    call, options = _without_options(node, node.args)
    if "out" not in options:
        return call
    out = _Code(options["out"])
    return f"{out:p}.copy_(torch.where({_Code(options['where'])}, {call}, {out}))"


def without_in_place(node: ast.AugAssign) -> str:
    """Write `s += x` as `s = s + x`."""
    return f"{_Code(node.target)} = {_Code(ast.BinOp(node.target, node.op, node.value))}"


def with_flip(index: tuple[Any, ...], axes: list[int]) -> Wording:
    """Write a subscript with negative steps, or an assignment to one, with `flip`.

    `index` is the subscript's value, and `axes` are the reversed axes of its result.
    """
    places = [i for i, each in enumerate(index) if type(each) is slice and (each.step or 1) < 0]
    steps = {place: -int(index[place].step) for place in places}
    flip = f"flip({', '.join(map(str, axes))})"

    def forward(node: Any) -> str:
        items = comma_separated(node.slice)
        texts = [
            _forward(each) if i in steps else ast.unparse(each) for i, each in enumerate(items)
        ]
        whole = set(texts) == {":"} and isinstance(node.ctx, ast.Load)
        return f"{_Code(node.value):p}" + ("" if whole else f"[{', '.join(texts)}]")

    # A longer step starts from the far end, so it is taken after the flip.
    by_axis = dict(zip(axes, steps.values(), strict=True))
    later = [f"::{by_axis[a]}" if by_axis.get(a, 1) > 1 else ":" for a in range(max(axes) + 1)]
    stepped = "" if set(later) == {":"} else f"[{', '.join(later)}]"

    def write(node: Any) -> str:
        if isinstance(node, ast.Subscript):
            return f"{forward(node)}.{flip}{stepped}"
        target = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
        place = forward(target)
        if stepped:
            node = type(node)(**vars(node) | {"target": ast.Name(f"flipped{stepped}")})
            node.targets = [node.target]
            return f"flipped = {place}.{flip}; {ast.unparse(node)}; {place} = flipped.{flip}"
        if isinstance(node, ast.Assign):
            return f"{place} = torch.as_tensor({_Code(node.value)}).expand_as({place}).{flip}"
        new = ast.BinOp(ast.Name(f"{place}.{flip}"), node.op, node.value)
        return f"{place} = ({ast.unparse(new)}).{flip}"

    return write


def as_grid(is_sparse: bool) -> Wording:
    """Write `np.mgrid[...]`, or `np.ogrid[...]` if it is sparse."""

    def write(node: Any) -> str:
        if isinstance(node.slice, ast.Slice):
            return _as_range(node.slice)
        axes = [_as_range(each) for each in node.slice.elts]
        if not is_sparse:
            return f'torch.stack(torch.meshgrid({", ".join(axes)}, indexing="ij"))'
        shapes = [["-1" if i == j else "1" for j in range(len(axes))] for i in range(len(axes))]
        views = (f"{a}.view({', '.join(shape)})" for a, shape in zip(axes, shapes, strict=True))
        return f"({', '.join(views)})"

    return write


def as_open_mesh(call: ast.Call) -> str:
    """Write `np.ix_(...)`."""
    return f'torch.meshgrid({", ".join(map(ast.unparse, call.args))}, indexing="ij")'


def as_vmap(ndim: int) -> Wording:
    """Write the call of a vectorized function on arrays with this many dimensions."""

    def write(call: Any) -> str:
        # It is either `np.vectorize(f)(...)`, or the name of a function that was vectorized.
        scalar = call.func.args[0] if isinstance(call.func, ast.Call) else call.func
        mapped = "torch.vmap(" * ndim + ast.unparse(scalar) + ")" * ndim
        return ast.unparse(ast.Call(ast.Name(mapped), call.args, call.keywords))

    return write


def as_bincount(has_edges: bool, has_range: bool, has_weights: bool) -> Wording:
    """Write `np.histogram(...)` in a way that runs on any device."""
    ends = "*{range:p}" if has_range else "*{a:p}.aminmax()"
    edges = "{bins}" if has_edges else f"torch.linspace({ends}, {{bins:p}} + 1).to({{a:p}}.device)"
    places = f"torch.bucketize({{a:p}}.ravel(), (edges := {edges})[1:-1], right=True)"
    weights = "{weights:p}.ravel()" if has_weights else "None"
    template = f"(torch.bincount({places}, {weights}, len(edges) - 1), edges)"
    return from_call("a bins=10 range density weights", template)


def as_reshape(node: Any) -> str:
    """Write `x.shape = shape` with `reshape`."""
    arrays = (_Code(target.value) for target in node.targets)
    return "; ".join(f"{each} = {each:p}.reshape({_Code(node.value)})" for each in arrays)


def as_flatten(node: ast.Attribute) -> str:
    """Write `x.flat` with `flatten`."""
    return f"{_Code(node.value):p}.flatten()"


def _without_options(call: ast.Call, operands: list[ast.expr]) -> tuple[str, dict[Any, ast.expr]]:
    """Write a ufunc's call for PyTorch without `out` and `where`, and return its keywords too."""
    name = called_name(call)
    kept = [each for each in call.keywords if each.arg not in ("out", "where")]
    text = ast.unparse(ast.Call(ast.Name(f"torch.{name}"), operands, kept))
    return text, {each.arg: each.value for each in call.keywords}


def _as_range(part: Any) -> str:
    ends = f"{_Code(part.lower or ast.Constant(0))}, {_Code(part.upper)}"
    if part.step is None:
        return f"torch.arange({ends})"
    if any(type(getattr(each, "value", None)) is complex for each in ast.walk(part.step)):
        return f"torch.linspace({ends}, int(abs({_Code(part.step)})))"
    return f"torch.arange({ends}, {_Code(part.step)})"


def _forward(part: Any) -> str:
    """Write the slice with a step of 1 that spans the same items as one with a negative step."""

    def after(bound: ast.expr | None) -> str:
        text = "" if bound is None else ast.unparse(bound)
        if text.lstrip("-").isdecimal():
            return str(int(text) + 1 or "")
        return text and (text.removesuffix(" - 1") if text.endswith(" - 1") else f"{text} + 1")

    return f"{after(part.upper)}:{after(part.lower)}"


def _with_value(statement: Any, value: str) -> str:
    return ast.unparse(type(statement)(**vars(statement) | {"value": ast.Name(value)}))
