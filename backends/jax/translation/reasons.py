"""Why JAX cannot run a line as it is, and how its users would write that line."""

import ast
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from arraybench.adapter.liveness import jumps
from arraybench.adapter.source_edits import running_span
from arraybench.adapter.syntax import arguments_by_name, called_name, comma_separated

from . import mask_wording, slice_wording
from .tracing import Reason
from .update_wording import (
    MODULES,
    SHARED,
    assigning,
    assignment,
    assignment_to_array,
    assignment_to_view,
    attribute,
    calling,
    code,
    each_target,
    in_place_call,
    new_value,
    ufunc_at,
    without_out,
)

IMMUTABLE = "JAX's arrays cannot be changed in place"
_ITERATORS = "enumerate", "zip", "product", "reversed", "ndindex"
_BUILT_IN = {"max": "maximum", "min": "minimum"}
_DRAWS = {
    **dict.fromkeys(("random", "rand", "random_sample"), "uniform"),
    **dict.fromkeys(("randn", "standard_normal"), "normal"),
    **{"integers": "randint"},
}


def _with_arrays(node: Any) -> str:
    if isinstance(node, ast.Assign | ast.AugAssign):
        subscripts = [each for each in ast.walk(node) if isinstance(each, ast.Subscript)]
        for each in [*(p for s in subscripts for p in comma_separated(s.slice)), node.value]:
            if isinstance(each, ast.List | ast.ListComp):
                _make_array(each)
        return ""
    parent = node.slice if isinstance(getattr(node, "slice", None), ast.Tuple) else node
    is_joining = code(getattr(node, "func", node)).endswith(("concatenate", "stack"))
    parts = list(ast.iter_child_nodes(node.args[0] if is_joining else parent))
    lists: list[Any] = [each for each in parts if isinstance(each, ast.List | ast.ListComp)]
    # A list that is not written out is taken to be the first argument, or the last operand.
    for each in lists or getattr(node, "args", parts[::-1][isinstance(node, ast.Subscript) :])[:1]:
        _make_array(each)
    return code(node)


def _make_array(node: Any) -> None:
    # A name prints as it is, so it can stand for any code.
    node.id, node.__class__ = calling("jnp.array", node), ast.Name


def _condition(node: Any) -> str:
    if isinstance(node, ast.IfExp):
        return calling("jnp.where", node.test, node.body, node.orelse)
    if isinstance(node, ast.UnaryOp):
        return calling("jnp.logical_not", node.operand)
    if isinstance(node, ast.Compare):
        pairs = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        node = ast.BoolOp(ast.And(), [ast.Compare(a, [sign], [b]) for a, sign, b in pairs])
    sign = " & " if isinstance(node.op, ast.And) else " | "
    return sign.join(f"({code(each)})" for each in node.values)


def _python_function(node: Any) -> str:
    name = called_name(node)
    if name in ("int", "float", "bool", "complex"):
        return calling("jnp.astype", *node.args, name)
    if name == "len":
        return mask_wording.selected_count(node.args[0])
    name = _BUILT_IN.get(name, name) if len(node.args) == 2 else name
    is_many = len(node.args) > 2 or isinstance(
        node.args[0], ast.GeneratorExp | ast.List | ast.ListComp
    )
    if is_many:
        items: Any = ast.List(node.args) if node.args[1:] else node.args[0]
        items = ast.ListComp(items.elt, items.generators) if hasattr(items, "elt") else items
        return calling(f"jnp.{name}", calling("jnp.array", items))
    return calling(f"jnp.{name}", *node.args)


def _draw(node: Any) -> str:
    name = called_name(node)
    if name in ("default_rng", "RandomState", "Generator", "seed"):
        key = calling("jax.random.key", *node.args[:1] or ["0"])
        return f"key = {key}" if name == "seed" else key
    if name == "shuffle":
        shuffled = calling("jax.random.permutation", "key", *node.args)
        return assigning(node.args[0], "set", shuffled)
    return calling(f"jax.random.{_DRAWS.get(name, name)}", "key", "...")


def _state(names: Iterable[str]) -> tuple[str, str]:
    """Word the variables that a loop or a branch passes on, as a target and as a value."""
    listed = ", ".join(sorted(names)) or "state"
    return listed, f"({listed})" if "," in listed else listed


def loop(names: Iterable[str], has_fixed_end: bool) -> Reason:
    """Return the reason for a loop that is rolled, and that passes on these variables."""
    target, value = _state(names)

    def rewrite(node: Any) -> str:
        if not has_fixed_end:
            call = f"{target} = lax.while_loop(goes_on, body, {value})"
            if isinstance(node, ast.For) or jumps(node.body, ast.Break, ast.Return):
                return call
            test = f"def goes_on(state):\n    {target} = state\n    return {code(node.test)}"
            return f"{test}\n{call}"
        function = called_name(node.iter) if hasattr(node.iter, "func") else ""
        if function in _ITERATORS:
            return f"{target} = lax.fori_loop(0, count, body, {value})"
        if function != "range":
            return f"{target} = lax.scan(body, {value}, {code(node.iter)})[0]"
        if len(node.iter.args) == 3:
            return f"{target} = lax.fori_loop(0, len({code(node.iter)}), body, {value})"
        bounds = ["0", *map(code, node.iter.args)][-2:]
        return f"{target} = {calling('lax.fori_loop', *bounds, 'body', value)}"

    if has_fixed_end:
        return "jit would unroll this loop", rewrite
    return "under jit, a Python loop cannot end on a traced value", rewrite


def branch(names: Iterable[str]) -> Reason:
    """Return the reason for an `if` statement that changes these variables."""
    target, value = _state(names)
    cause = CONDITION[0]
    return cause, lambda node: f"{target} = lax.cond({code(node.test)}, if_true, if_false, {value})"


def changed_by_call(parameters: list[str], changed: list[str]) -> Reason:
    """Return the reason for a call of a function that changes some arguments and returns None."""

    def rewrite(node: ast.Call) -> str:
        # A method's first argument is not written in the call.
        names = parameters[parameters[0] in ("self", "cls") :]
        given = arguments_by_name(node, names)
        arrays = [given[name] for name in changed if name in given]
        if all(isinstance(each, ast.Name) for each in arrays):
            return f"{', '.join(map(code, arrays))} = {code(node)}"
        target = ast.Tuple(arrays) if arrays[1:] else arrays[0]
        return assignment(ast.Assign([target], node))

    return f"the function must return {', '.join(changed)}, which it cannot change", rewrite


def promotion(dtype: Any) -> Reason:
    """Return the reason for an operation whose result has another dtype in JAX."""

    def rewrite(node: Any) -> str:
        def wide(value: Any) -> Any:
            return ast.Name(calling("jnp.astype", value, f"jnp.{dtype}"))

        if isinstance(node, ast.AugAssign):
            value = ast.BinOp(wide(node.target), node.op, node.value)
            return assigning(node.target, "set", code(value))
        if isinstance(node, ast.BinOp):
            return code(ast.BinOp(wide(node.left), node.op, node.right))
        if node.args and code(node.func).startswith(MODULES):
            first = int(code(node.func).endswith(".where"))
            node.args[first] = wide(node.args[first])
            return code(node)
        return calling(
            f"{code(wide(node.func.value))}.{node.func.attr}", *node.args, *node.keywords
        )

    return f"NumPy computes this in {dtype}, and JAX in a narrower dtype", rewrite


def without(keyword: str) -> Reason:
    """Return the reason for a keyword that JAX does not take."""

    def rewrite(node: Any) -> str:
        kept = [each for each in node.keywords if each.arg != keyword]
        call = calling(code(node.func), *node.args, keywords=kept)
        casts = [each.value for each in node.keywords if each.arg == keyword == "dtype"]
        return f"{call}.astype({code(casts[0])})" if casts else call

    return f"JAX takes no {keyword}= here", rewrite


def mask(position: int, ndim: int, later_axes: int) -> Reason:
    """Return the reason for a mask with `ndim` axes at a position in a key."""
    cause = "under jit, a mask cannot set a size, so the whole array is computed"
    return cause, partial(mask_wording.selection, position, ndim, later_axes, running_span())


def moving_slice(axes: Sequence[int], ndim: int) -> Reason:
    """Return the reason for slices of fixed length at a traced place."""
    cause = "under jit, a slice at a traced place must be a dynamic slice"
    return cause, partial(slice_wording.moving_slice, axes, ndim, running_span())


def variable_slice(axes: Sequence[int], ndim: int) -> Reason:
    """Return the reason for slices of traced length."""
    cause = "under jit, a slice needs a fixed length, so it is masked"
    return cause, partial(slice_wording.variable_slice, axes, ndim, running_span())


def _windows(node: Any) -> str:
    array, size = node.args[:2]
    starts = code(ast.BinOp(ast.Name(calling("len", array)), ast.Sub(), size))
    places = f"jnp.arange({starts} + 1)[:, None] + {calling('jnp.arange', size)}"
    is_plain = not (isinstance(size, ast.Tuple) or node.args[2:] or node.keywords)
    return calling("jnp.take", array, places if is_plain else "indices_of_windows")


ASSIGNMENT = IMMUTABLE, assignment_to_array
VIEW_ASSIGNMENT = IMMUTABLE, assignment_to_view
OUT = "JAX has no out= argument", without_out
UFUNC_AT = IMMUTABLE, ufunc_at
IN_PLACE_CALL = IMMUTABLE, in_place_call
SHARED_UPDATE: Reason = (
    "in JAX this makes a new array, which its views, its aliases and the caller do not see",
    lambda node: assigning(node.target, "set", new_value(node)) + SHARED,
)
NARROWING_UPDATE: Reason = (
    "in JAX this would change the array's dtype",
    lambda node: assigning(
        node.target, "set", f"({new_value(node)}).astype({code(node.target)}.dtype)"
    ),
)
SHAPE: Reason = (
    IMMUTABLE,
    lambda node: each_target(node, lambda t, v: f"{code(t.value)} = {code(t.value)}.reshape({v})"),
)
FLAT: Reason = "JAX's arrays have no flat", lambda node: f"{attribute(node.value, 'ravel')}()"
NDARRAY: Reason = (
    "JAX cannot call ndarray",
    lambda node: calling("jnp.empty", *node.args, keywords=node.keywords),
)
OUTER: Reason = (
    "JAX has no outer for this ufunc",
    lambda node: calling(code(node.func.value), f"({code(node.args[0])})[..., None]", node.args[1]),
)
LIST = "JAX takes no list in the place of an array", _with_arrays
MASKED_REDUCTION = "this must leave out what the mask hides", mask_wording.masked_reduction
MISALIGNED = "masked items keep their places", "# also shift the operands' items into line"
SELECTED_ITEM = "this index counts only what the mask selects", mask_wording.selected_item
WINDOWS = "JAX has no sliding_window_view", _windows
ENUMERATE: Reason = (
    "JAX has no ndenumerate",
    lambda node: "zip(itertools.product(*map(range, {0}.shape)), {0}.ravel())".format(
        code(node.args[0])
    ),
)
PADDED_FLIP: Reason = (
    "the masked items must stay in front",
    lambda node: calling("jnp.roll", node, mask_wording.selected_count(node.args[0])),
)
CONDITION = "under jit, Python cannot branch on a traced value", _condition
PYTHON_FUNCTION = "under jit, Python's own functions cannot take a traced value", _python_function
ITEM: Reason = "under jit, an array cannot become a Python number", lambda n: code(n.func.value)
KNOWN_NUMBER: Reason = (
    "under jit, NumPy's functions give traced values even for plain numbers",
    lambda node: calling(f"math.{called_name(node)}", *node.args),
)
PRINT = "under jit, a traced value cannot be formatted", 'jax.debug.print("{}", value)'
DRAW = "JAX draws with jax.random and a key", _draw
