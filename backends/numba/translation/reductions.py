"""Write sums, products, extremes and running totals over axes."""

from typing import Any

from .loops import Lines, accumulator, at, cast, fold, for_axes, measure, memory_order, nest
from .reduction_loops import OPERATORS, Reduction, reduce, result_dtype
from .sites import NP, Site, translates
from .values import Optional, Value, require

# The ufunc that each function reduces with, and the code of the term for an item `{}`.
_FOLDS = {
    "sum": ("add", "{}"),
    "prod": ("multiply", "{}"),
    "any": ("logical_or", "{}"),
    "all": ("logical_and", "{}"),
    "count_nonzero": ("add", "{} != 0"),
    "nansum": ("add", "0 if np.isnan({0}) else {0}"),
    "nanprod": ("multiply", "1 if np.isnan({0}) else {0}"),
    **dict.fromkeys(("max", "amax"), ("maximum", "{}")),
    **dict.fromkeys(("min", "amin"), ("minimum", "{}")),
    "nanmax": ("fmax", "{}"),
    "nanmin": ("fmin", "{}"),
}


def _folded(site: Site, x: Value, axis: Any, dtype: Any, keepdims: Optional, *how: str) -> str:
    def write(each: Reduction) -> tuple[Lines, str, Any]:
        # Numba widens a single small integer at each step, so that one is converted back.
        is_widened = dtype.kind in "iu" and not each.kept
        return each.fold("out", ufunc, term, wide), "out", object if is_widened else wide

    ufunc, term = how
    require(dtype.kind != "c" or ufunc in OPERATORS)
    if dtype.kind == "b":
        ufunc = {"add": "logical_or", "multiply": "logical_and"}.get(ufunc, ufunc)
    wide = accumulator(dtype) if ufunc == "add" else dtype
    return reduce(site, x, axis, keepdims, dtype, write)


@translates("sum", "prod", "nansum", "nanprod")
def _total(
    site: Site,
    x: Value,
    axis: Optional = None,
    dtype: Optional = None,
    *,
    keepdims: Optional = None,
) -> str:
    return _folded(
        site, x, axis, result_dtype(site.function, x, dtype), keepdims, *_FOLDS[site.name]
    )


@translates("max", "amax", "min", "amin", "nanmax", "nanmin", "any", "all", "count_nonzero")
def _extreme(site: Site, x: Value, axis: Optional = None, *, keepdims: Optional = None) -> str:
    dtype = result_dtype(site.function, x, axis=0)
    return _folded(site, x, axis, dtype, keepdims, *_FOLDS[site.name])


@translates("ufunc.reduce")
def _by_ufunc(
    site: Site, x: Value, axis: Any = 0, dtype: Optional = None, *, keepdims: Optional = None
) -> str:
    ufunc = site.name.partition(".")[0]
    return _folded(site, x, axis, result_dtype(site.function, x, dtype), keepdims, ufunc, "{}")


@translates("ptp")
def _range(site: Site, x: Value, axis: Optional = None, *, keepdims: Optional = None) -> str:
    def write(each: Reduction) -> tuple[Lines, str, Any]:
        lines = each.fold("high", "maximum", "{}", x.dtype) + each.fold(
            "low", "minimum", "{}", x.dtype
        )
        return lines, "high - low", x.dtype if each.kept else object

    require(x.dtype.kind in "iuf")
    return reduce(site, x, axis, keepdims, x.dtype, write)


@translates("cumsum", "cumprod")
def _running(site: Site, x: Value, axis: Optional = None, dtype: Optional = None) -> str:
    if axis is None and x.ndim > 1:
        return f"{NP}.{site.name}({x}.flatten(), dtype={dtype})"
    ufunc = "add" if site.name == "cumsum" else "multiply"
    return _accumulated(site, x, axis or 0, result_dtype(site.function, x, dtype), ufunc)


@translates("ufunc.accumulate")
def _running_by_ufunc(site: Site, x: Value, axis: Optional = None, dtype: Optional = None) -> str:
    result = result_dtype(site.function, x, dtype)
    return _accumulated(site, x, axis or 0, result, site.name.partition(".")[0])


def _accumulated(site: Site, x: Value, axis: Value | int, dtype: Any, ufunc: str) -> str:
    def body(axes: tuple[int, ...]) -> Lines:
        (along,) = axes
        item, before = f"out[{at(every)}]", f"out[{at(every, {along: f'i{along} - 1'})}]"
        update = [f"{item} = np.{ufunc}({before}, {item})"]
        return [*nest(memory_order(x), update, {along: f"1, n{along}"}), "return out"]

    every = range(x.ndim)
    suffix, parameters, lines = for_axes(x, axis, body)
    first = [measure("x", every), f"out = {cast('x', True, dtype)}"]
    return site.call(f"{site.name}_{suffix}", {"x": x} | parameters, first + lines)


@translates("max", "amax", "min", "amin", cause="Numba's {name} does not take initial")
def _with_initial(site: Site, x: Value, *, initial: Value) -> str:
    require(initial and x.dtype.kind != "c")
    every, ufunc = range(x.ndim), _FOLDS[site.name][0]
    loops = fold(
        "out", memory_order(x), [], x.dtype, "initial", f"np.{ufunc}({{}}, x[{at(every)}])"
    )
    body = [measure("x", every), *loops, "return out"]
    return site.call(f"{site.name}_from", {"x": x, "initial": initial}, body)
