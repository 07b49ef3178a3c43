"""Write the methods and the keywords of ufuncs, and the functions that are made of ufuncs."""

import ast
from typing import Any

import numpy as np

from .dtypes import converted, users_scalar_type
from .loops import at, measure, nest, scalar_type, sizes
from .sites import NP, Site, translates
from .values import Value, require


def _operand(name: str, value: Value, labels: range, dtype: Any) -> str:
    item = f"{name}[{at(labels)}]" if value.is_array else name
    return item if value.dtype == dtype else f"{scalar_type(dtype)}({item})"


def _loop_dtypes(ufunc: np.ufunc, operands: list[Value]) -> tuple[Any, ...]:
    """Return the dtypes in which NumPy takes each operand, and then that of the result."""
    samples = (each.sample for each in operands)
    given = (each.dtype if hasattr(each, "dtype") else type(each) for each in samples)
    return ufunc.resolve_dtypes((*given, None))


@translates("ufunc.outer")
def _outer(site: Site, a: Value, b: Value) -> str:
    require(a.is_array and b.is_array)
    ufunc = site.name.partition(".")[0]
    first, second, result = _loop_dtypes(getattr(np, ufunc), [a, b])
    ours, theirs, every = range(a.ndim), range(a.ndim, a.ndim + b.ndim), range(a.ndim + b.ndim)
    inner = f"out[{at(every)}] = np.{ufunc}(left, {_operand('b', b, theirs, second)})"
    body = [
        measure("a", ours),
        "b = np.ascontiguousarray(b)",
        measure("b", theirs),
        f"out = np.empty({sizes(every)}, {scalar_type(result)})",
        *nest(ours, [f"left = {_operand('a', a, ours, first)}", *nest(theirs, [inner])]),
        "return out",
    ]
    return site.call(site.name, {"a": a, "b": b}, body)


@translates("ufunc")
def _keywords(
    site: Site,
    *given: Value,
    out: Value | None = None,
    where: Value | None = None,
    dtype: Value | None = None,
) -> str:
    ufunc, name = site.function, ast.unparse(site.node.func)
    require(not site.owner and ufunc.nout == 1 and not ufunc.signature)
    operands, is_positional = list(given[: ufunc.nin]), len(given) > ufunc.nin
    out = given[ufunc.nin] if is_positional else out
    if dtype:
        require(_loop_dtypes(ufunc, operands)[-1].kind != "b" and not (out or where))
        wanted = dtype.as_dtype()
        require(ufunc.resolve_dtypes((wanted,) * ufunc.nin + (None,))[-1] == wanted)
        return f"{name}({', '.join(converted(each, wanted) for each in operands)})"
    require(out and out.is_array)
    assert out
    kinds = _loop_dtypes(ufunc, operands)
    if not (where or is_positional) and kinds[-1] == out.dtype:
        return f"{name}({', '.join(map(str, operands))}, {out})"
    every = range(out.ndim)
    inputs = {f"x{k}": each for k, each in enumerate(operands)}
    terms = (
        _operand(key, each, every, kind)
        for (key, each), kind in zip(inputs.items(), kinds, strict=False)
    )
    store = [f"out[{at(every)}] = np.{site.name}({', '.join(terms)})"]
    if where:
        inputs["where"] = where
        store = [f"if {_operand('where', where, every, np.bool_)}:", f"    {store[0]}"]
    spread = [f"{k} = np.broadcast_to({k}, out.shape)" for k, e in inputs.items() if e.is_array]
    copies = {k for k, e in inputs.items() if e.is_array and site.aliases.collide(e.node, out.node)}
    arguments = {key: f"{each}.copy()" if key in copies else each for key, each in inputs.items()}
    body = [measure("out", every), *spread, *nest(every, store), "return out"]
    return site.call(f"{site.name}_into", arguments | {"out": out}, body)


@translates("clip", cause="Numba's clip does not take these arguments")
def _clip(
    site: Site, a: Value, a_min: Value | None = None, a_max: Value | None = None, **new: Value
) -> str:
    low, high = a_min or new.pop("min", None), a_max or new.pop("max", None)
    require(not new and (low or high))
    dtype = np.result_type(*(each.sample for each in (a, low, high) if each))
    # A Python float that is converted no longer widens a float32 array.
    code = converted(a, dtype) if a.is_number else str(a)
    for name, bound in (("maximum", low), ("minimum", high)):
        if bound:
            code = f"{NP}.{name}({code}, {converted(bound, dtype) if bound.is_number else bound})"
    return code


@translates("astype")
def _astype(site: Site, x: Value, dtype: Value, *, copy: Value | None = None) -> str:
    wanted = dtype.as_dtype()
    if x.is_number or (copy and not copy.constant):
        return converted(x, wanted)
    return f"{x}.astype({users_scalar_type(wanted)})"


@translates("copyto")
def _copyto(site: Site, dst: Value, src: Value) -> str:
    return site.call("copyto", {"out": dst, "x": src}, ["out[...] = x"])
