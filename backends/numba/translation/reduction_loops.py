"""Write the loops of a reduction over any axes, in the order of memory."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .loops import Lines, at, cast, fold, for_axes, measure, memory_order, scalar_type, sizes
from .sites import REORDERS, Site
from .values import Optional, Value, constant_or, require

OPERATORS = {"add": "+", "multiply": "*", "logical_or": "|", "logical_and": "&"}
_EXTREMES = ("maximum", "minimum", "fmax", "fmin")


class Reduction:
    """The loops over one array for one set of axes."""

    def __init__(self, array: Value, axes: tuple[int, ...]) -> None:
        self.axes, self.order = axes, memory_order(array)
        self.kept = [each for each in range(array.ndim) if each not in axes]
        self.item = f"x[{at(range(array.ndim))}]"
        self.count = " * ".join(f"n{each}" for each in axes) or "1"

    def fold(self, name: str, ufunc: str, term: str, dtype: Any) -> Lines:
        """Reduce a term of each item into `name`."""
        term = f"{scalar_type(dtype)}({term.format(self.item)})"
        operator = OPERATORS.get(ufunc)
        update = f"{{}} {operator} {term}" if operator else f"np.{ufunc}({{}}, {term})"
        check = [f"if {self.count} == 0:", "    raise ValueError('the axis is empty')"]
        loops = fold(name, self.order, self.kept, dtype, _identity(ufunc, dtype), update)
        return check + loops if ufunc in _EXTREMES else loops

    def of(self, name: str) -> str:
        """Write the item of an earlier result that belongs to the current item."""
        return f"{name}[{at(self.kept)}]" if self.kept else name


# Returns the loops, the code of their result, and its dtype, or `object` if that is not known.
_Write = Callable[[Reduction], tuple[Lines, str, Any]]


def reduce(
    site: Site, x: Value, axis: Any, keepdims: Optional, dtype: Any, write: _Write, **extra: Value
) -> str:
    """Define the function whose loops `write` gives, and return its call."""

    def body(axes: tuple[int, ...]) -> Lines:
        reduction = Reduction(x, axes)
        lines, result, found = write(reduction)
        if found != dtype:
            result = cast(result, bool(reduction.kept), dtype)
        if constant_or(keepdims, False):
            shape = sizes(range(x.ndim), dict.fromkeys(axes, "1"))
            spread = f"({result}).reshape({shape})"
            result = spread if reduction.kept else f"np.full({shape}, {result})"
        return [*lines, f"return {result}"]

    suffix, parameters, lines = for_axes(x, axis, body)
    is_sum = any("+" in line for line in lines) and dtype.kind in "fc"
    options = f'{REORDERS}, error_model="numpy"' if is_sum else ""
    name = f"{site.name.removeprefix('linalg.')}_{suffix}"
    return site.call(
        name, {"x": x} | parameters | extra, [measure("x", range(x.ndim)), *lines], options
    )


def result_dtype(function: Any, array: Value, dtype: Optional = None, **keywords: Any) -> Any:
    """Return the dtype that NumPy gives for an array of this type."""
    require(array.is_array)
    if dtype:
        keywords["dtype"] = dtype.as_dtype()
    with warnings.catch_warnings(action="ignore"):
        return np.asarray(function(array.sample, **keywords)).dtype


def _identity(ufunc: str, dtype: Any) -> str:
    """Write the value that a reduction starts from."""
    kind = np.dtype(dtype).kind
    if ufunc not in _EXTREMES:
        identity = getattr(np, ufunc).identity
        require(identity is not None)
        return "-np.inf" if identity == -np.inf else repr(np.array(identity).astype(dtype).item())
    is_max = "max" in ufunc
    if kind == "f":
        return "np.nan" if ufunc.startswith("f") else "-np.inf" if is_max else "np.inf"
    return (
        str(not is_max)
        if kind == "b"
        else f"np.iinfo({scalar_type(dtype)}).{'min' if is_max else 'max'}"
    )
