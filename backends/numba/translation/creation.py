"""Write the functions that make, repeat, pad and join arrays."""

import ast
from typing import Any

import numpy as np
from numba import types

from arraybench.adapter.syntax import comma_separated

from .dtypes import converted
from .loops import at, indented, measure, nest, sizes, tuple_of
from .sites import NP, Site, translates
from .values import Optional, Value, constant_or, require

# The position in the array for position `{i}` beyond its ends, on an axis of length `{n}`.
_PADDINGS = {
    "edge": "np.minimum(np.maximum({i}, 0), {n} - 1)",
    "wrap": "{i} % {n}",
    "reflect": "{n} - 1 - np.abs({i} % max(2 * {n} - 2, 1) - ({n} - 1))",
    "symmetric": "np.minimum({i} % (2 * {n}), (-1 - {i}) % (2 * {n}))",
}


@translates("ndarray", cause="Numba cannot call np.ndarray")
def _ndarray(site: Site, shape: Value, dtype: Optional = None) -> str:
    return f"{NP}.empty({shape}, {dtype})" if dtype else f"{NP}.empty({shape})"


@translates("empty", "zeros", "ones", cause="Numba's {name} does not take order")
def _in_fortran_order(site: Site, shape: Value, dtype: Optional = None, *, order: Value) -> str:
    require(order and order.constant == "F" and isinstance(shape.type, types.BaseTuple))
    return f"{NP}.{site.name}({shape}[::-1]{f', {dtype}' if dtype else ''}).T"


@translates("empty_like", "zeros_like", "ones_like", cause="Numba's {name} does not take shape")
def _like(site: Site, x: Value, dtype: Optional = None, *, shape: Value) -> str:
    require(shape and x.is_array)
    return f"{NP}.{site.name.removesuffix('_like')}({shape}, {dtype or f'{x}.dtype'})"


@translates("array", cause="Numba's array does not take an array")
def _array(site: Site, x: Value, dtype: Optional = None, *, copy: Optional = None) -> str:
    require(x.is_array and constant_or(copy, True))
    return f"{x}.astype({dtype})" if dtype else f"{x}.copy()"


@translates("linspace")
def _linspace(
    site: Site,
    start: Value,
    stop: Value,
    num: Optional = None,
    endpoint: Optional = None,
    *,
    dtype: Optional = None,
) -> str:
    require(start.is_number and stop.is_number)
    found = np.linspace(start.sample, stop.sample).dtype
    wanted = dtype.as_dtype() if dtype else found
    code = f"{NP}.linspace({start}, {stop}, {num or 50})"
    if not constant_or(endpoint, True):
        code = f"{NP}.linspace({start}, {stop}, {num or 50} + 1)[:-1]"
    if wanted.kind in "iu":
        code = f"{NP}.floor({code})"
    is_wide = wanted == np.promote_types(found, np.float64)
    return code if is_wide else f"{code}.astype({NP}.{wanted.name})"


@translates(ast.Subscript, cause="Numba has no r_ or c_")
def _joined(site: Site) -> str:
    name = site.source.numpy_name(site.node.value)
    require(name in ("r_", "c_"))
    parts = list(map(site.value, comma_separated(site.node.slice)))
    if name == "c_":
        require(all(each.ndim in (1, 2) for each in parts))
        return f"{NP}.column_stack({tuple_of(parts)})"
    dtype = np.result_type(*(each.sample for each in parts))
    arrays = (
        each if each.is_array else f"{NP}.full(1, {converted(each, dtype)})" for each in parts
    )
    return f"{NP}.concatenate({tuple_of(arrays)})"


@translates("tile")
def _tile(site: Site, x: Value, reps: Value) -> str:
    require(x.is_array and isinstance(reps.type, types.Integer | types.BaseTuple))
    count = 1 if reps.is_number else len(reps.type)
    ndim = max(count, x.ndim)
    own, repeated = range(ndim - x.ndim, ndim), range(ndim - count, ndim)
    labels: list[Any] = [
        e for k in range(ndim) for e in [f"r{k}"] * (k in repeated) + [k] * (k in own)
    ]
    shape = tuple_of(" * ".join(f"n{e}" for e in labels if e in (k, f"r{k}")) for k in range(ndim))
    body = [
        measure("x", own),
        f"{sizes(f'r{k}' for k in repeated)} = {'(reps,)' if reps.is_number else 'reps'}",
        f"out = np.empty({sizes(labels)}, x.dtype)",
        *nest(labels, [f"out[{at(labels)}] = x[{at(own)}]"]),
        f"return out.reshape({shape})",
    ]
    return site.call("tile", {"x": x, "reps": reps}, body)


@translates("pad")
def _pad(
    site: Site,
    x: Value,
    pad_width: Value,
    mode: Optional = None,
    *,
    constant_values: Optional = None,
) -> str:
    require(x.is_array and (constant_values is None or constant_values.is_number))
    how, every = constant_or(mode, "constant"), range(x.ndim)
    arguments = {"x": x, "width": pad_width} | (
        {"value": constant_values} if constant_values else {}
    )
    body = [f"width = np.broadcast_to(np.asarray(width), ({x.ndim}, 2))", measure("x", every)]
    if how == "constant":
        shape = tuple_of(f"width[{k}, 0] + n{k} + width[{k}, 1]" for k in every)
        body += [f"out = np.full({shape}, {'value' if constant_values else 0}, x.dtype)"]
        body += [f"before{k} = width[{k}, 0]" for k in every]
        inside = {k: f"np.uint64(before{k} + i{k})" for k in every}
        body += nest(every, [f"out[{at(every, inside)}] = x[{at(every)}]"])
    else:
        require(how in _PADDINGS)
        for k in every:
            body += [f"at{k} = np.arange(-width[{k}, 0], n{k} + width[{k}, 1])"]
            body += [f"from{k} = {_PADDINGS[how].format(i=f'at{k}', n=f'n{k}')}"]
        lengths = {k: f"len(at{k})" for k in every}
        sources = {k: f"from{k}[i{k}]" for k in every}
        body += [f"out = np.empty({sizes(every, lengths)}, x.dtype)"]
        body += nest(every, [f"out[{at(every)}] = x[{at(every, sources)}]"], lengths)
    return site.call(f"pad_{how}", arguments, [*body, "return out"])


@translates(
    "array",
    "asarray",
    "stack",
    "concatenate",
    "vstack",
    "hstack",
    "column_stack",
    cause="Numba's {name} does not take a list of arrays",
)
def _of_a_list(site: Site, arrays: Value, axis: Value | int = 0) -> str:
    is_stack = site.name in ("array", "asarray", "stack")
    require(axis == 0 or (axis and site.name in ("stack", "concatenate")))
    if isinstance(arrays.node, ast.List | ast.Tuple):
        require(site.name in ("array", "asarray"))
        kinds = getattr(arrays.type, "types", None) or [arrays.type.dtype]
        require(all(isinstance(each, types.Array) for each in kinds))
        return f"{NP}.stack({tuple_of(arrays.items)})"
    require(isinstance(arrays.type, types.List) and isinstance(arrays.type.dtype, types.Array))
    ndim = arrays.type.dtype.ndim
    along = axis.constant if isinstance(axis, Value) else 0
    if site.name in ("vstack", "column_stack") and ndim == 1:
        is_stack = True
    if site.name == "column_stack" or (site.name == "hstack" and ndim > 1):
        along = 1
    every = range(ndim + is_stack)
    along = every[along]
    own = [k for k in every if not is_stack or k != along]
    total, place = ("len(arrays)", "start") if is_stack else ("total", f"start + i{along}")
    step = [measure("x", own), *nest(own, [f"out[{at(every, {along: place})}] = x[{at(own)}]"])]
    body = [
        *([] if is_stack else [f"total = sum([x.shape[{along}] for x in arrays])"]),
        measure("arrays[0]", own),
        f"out, start = np.empty({sizes(every, {along: total})}, arrays[0].dtype), 0",
        "for x in arrays:",
        *indented([*step, f"start += {1 if is_stack else f'n{along}'}"]),
        "return out",
    ]
    return site.call(f"{site.name}_list", {"arrays": arrays}, body)
