"""Write histograms with weights, and `unique` with its further results."""

import numpy as np
from numba import types

from .loops import accumulator, cast, scalar_type
from .sites import Site, translates
from .values import Optional, Value, constant_or, require


@translates("histogram")
def _histogram(
    site: Site,
    a: Value,
    bins: Optional = None,
    range: Optional = None,
    density: Optional = None,
    weights: Optional = None,
) -> str:
    require(a.is_array and (weights or density) and (weights is None or weights.is_array))
    arguments = {"x": a, "bins": bins or 10} | ({"limits": range} if range else {})
    arguments |= {"weights": weights} if weights else {}
    if bins and not isinstance(bins.type, types.Integer):
        body = ["edges = np.asarray(bins)", "n = len(edges) - 1"]
        find = ["k = min(np.searchsorted(edges, value, side='right') - 1, n - 1)"]
    else:
        dtype = a.dtype if a.dtype.kind == "f" else np.float64
        body = [
            f"low, high = {'limits' if range else '(x.min(), x.max())'}",
            "margin = 0.5 if low == high else 0.0",
            f"edges = {cast('np.linspace(low - margin, high + margin, bins + 1)', True, dtype)}",
            "n, scale = bins, bins / (np.float64(edges[-1]) - edges[0])",
        ]
        # Rounding can put the estimate one bin off.
        find = [
            "k = min(int((value - edges[0]) * scale), n - 1)",
            "k += int(k < n - 1 and value >= edges[k + 1]) - int(value < edges[k])",
        ]
    counted = weights.dtype if weights else np.dtype(np.intp)
    require(counted.kind in "iuf")
    result = cast("out", True, counted)
    if constant_or(density, False):
        result = "out / np.diff(edges).astype(np.float64) / out.sum()"
    add = f"out[k] += {'weights[i]' if weights else 1}"
    body += [
        f"out = np.zeros(n, {scalar_type(accumulator(counted))})",
        *(["weights = weights.ravel()"] if weights else []),
        "for i, value in enumerate(x.ravel()):",
        "    if edges[0] <= value <= edges[-1]:",
        *(f"        {line}" for line in [*find, add]),
        f"return {result}, edges",
    ]
    return site.call("histogram", arguments, body)


@translates("unique")
def _unique(
    site: Site,
    x: Value,
    return_index: Optional = None,
    return_inverse: Optional = None,
    return_counts: Optional = None,
) -> str:
    require(x.is_array and x.dtype.kind != "c")
    body = [
        "flat = x.ravel()",
        "order = np.argsort(flat, kind='mergesort')",
        "ordered = flat[order]",
        "is_first = np.ones(len(flat), np.bool_)",
        # All NaNs count as one value, and they come last.
        "is_first[1:] = (ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1])",
        "starts = np.flatnonzero(is_first)",
    ]
    results = ["ordered[starts]", *["order[starts]"] * bool(constant_or(return_index, False))]
    if constant_or(return_inverse, False):
        body += ["inverse = np.empty_like(order)", "inverse[order] = np.cumsum(is_first) - 1"]
        results.append("inverse.reshape(x.shape)")
    if constant_or(return_counts, False):
        results.append("np.diff(np.append(starts, len(flat)))")
    return site.call("unique", {"x": x}, [*body, f"return {', '.join(results)}"])
