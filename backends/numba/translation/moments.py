"""Write means, variances and norms over axes."""

from typing import Any

import numpy as np

from .loops import Lines, accumulator, at, scalar_type
from .reduction_loops import Reduction, reduce, result_dtype
from .sites import NP, Site, translates
from .values import Optional, Value, constant_or, require


def _means(site: Site, each: Reduction, dtype: Any) -> tuple[Lines, str]:
    """Write the loops that compute `mean`, and return them with the code of the count."""
    if not site.name.startswith("nan"):
        return [*each.fold("mean", "add", "{}", dtype), f"mean /= {each.count}"], each.count
    lines = each.fold("count", "add", "not np.isnan({})", np.int64)
    return [
        *lines,
        *each.fold("mean", "add", "0 if np.isnan({0}) else {0}", dtype),
        "mean /= count",
    ], "count"


@translates("mean", "nanmean")
def _mean(
    site: Site,
    x: Value,
    axis: Optional = None,
    dtype: Optional = None,
    *,
    keepdims: Optional = None,
) -> str:
    result = result_dtype(site.function, x, dtype)
    require(result.kind in "fc")
    wide = accumulator(result)
    return reduce(
        site, x, axis, keepdims, result, lambda each: (_means(site, each, wide)[0], "mean", wide)
    )


@translates("var", "std", "nanvar", "nanstd")
def _spread(
    site: Site,
    x: Value,
    axis: Optional = None,
    dtype: Optional = None,
    *,
    ddof: Optional = None,
    keepdims: Optional = None,
) -> str:
    def write(each: Reduction) -> tuple[Lines, str, Any]:
        lines, count = _means(site, each, np.promote_types(x.dtype, np.float64))
        square = _square(f"({{0}} - {each.of('mean')})", x)
        if site.name.startswith("nan"):
            square = f"0 if np.isnan({{0}}) else {square}"
        count = f"{count} - ddof" if ddof else count
        if site.name.startswith("nan"):
            count = (
                f"np.where({count} > 0, {count}, np.nan)"
                if each.kept
                else f"{count} if {count} > 0 else np.nan"
            )
        variance = f"out / ({f'max({count}, 0)' if ddof and 'nan' not in count else count})"
        value = f"np.sqrt({variance})" if site.name.endswith("std") else variance
        return lines + each.fold("out", "add", square, np.float64), value, np.float64

    result = result_dtype(site.function, x, dtype)
    require(result.kind == "f")
    return reduce(site, x, axis, keepdims, result, write, **({"ddof": ddof} if ddof else {}))


@translates("linalg.norm")
def _norm(
    site: Site, x: Value, ord: Optional = None, axis: Optional = None, keepdims: Optional = None
) -> str:
    order = constant_or(ord, None)

    def write(each: Reduction) -> tuple[Lines, str, Any]:
        # The other norms of a matrix are not sums over its items.
        require(len(each.axes) == 1 or order is None or order == "fro")
        if order in (None, 2, "fro"):
            how = "add", _square("{0}", x), "np.sqrt(out)"
        elif order in (np.inf, -np.inf):
            how = "maximum" if order > 0 else "minimum", "abs({})", "out"
        elif order in (0, 1):
            how = "add", "abs({})" if order else "{} != 0", "out"
        else:
            how = "add", f"np.float64(abs({{}})) ** {order}", f"out ** (1 / {order})"
        return each.fold("out", how[0], how[1], np.float64), how[2], np.float64

    return reduce(site, x, axis, keepdims, result_dtype(site.function, x), write)


@translates("average")
def _average(site: Site, x: Value, axis: Optional = None, weights: Optional = None) -> str:
    if weights is None:
        return f"{NP}.mean({x}, axis={axis})"

    def write(each: Reduction) -> tuple[Lines, str, Any]:
        require(weights.ndim == x.ndim or weights.ndim == len(each.axes) == 1)
        weight = f"weights[{at(range(x.ndim) if weights.ndim == x.ndim else each.axes)}]"
        lines = each.fold("out", "add", f"{scalar_type(wide)}({{}}) * {weight}", wide)
        return lines + each.fold("total", "add", weight, wide), "out / total", wide

    result = result_dtype(np.average, x, weights=np.ones((1,) * x.ndim, weights.dtype))
    wide = accumulator(result)
    return reduce(site, x, axis, None, result, write, weights=weights)


def _square(code: str, array: Value) -> str:
    if array.dtype.kind == "c":
        return f"np.float64({code}.real) ** 2 + np.float64({code}.imag) ** 2"
    return f"np.float64({code}) ** 2"
