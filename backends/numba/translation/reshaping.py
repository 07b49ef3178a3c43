"""Write the views that Numba lacks, so that each is a view exactly where NumPy's is."""

import ast
from typing import Any

import numpy as np
from numba import types
from numpy.lib.array_utils import normalize_axis_tuple

from .effects import WRITING, output_of
from .loops import Lines, tuple_of
from .sites import NP, Site, translates
from .values import Value, constant_or, require

NOT_CONTIGUOUS = "Numba reshapes only arrays that are contiguous in C order"


@translates("reshape", cause=NOT_CONTIGUOUS)
def reshape(site: Site, x: Value, *parts: Value, shape: Value | None = None) -> str:
    """Write a reshape of an array that may not be contiguous in C order."""
    given = [*parts, *filter(None, [shape])]
    require(x.is_array and x.type.layout != "C" and (site.owner or len(given) == 1))
    require(all(each and isinstance(each.type, types.Integer | types.BaseTuple) for each in given))
    is_tuple = isinstance(given[0].type, types.BaseTuple)
    code = str(given[0]) if is_tuple else tuple_of(given)
    if not _may_be_written(site):
        return f"{NP}.ascontiguousarray({x}).reshape({code})"
    ndim = len(given[0].type) if is_tuple else len(given)
    return site.call("reshape", {"x": x, "shape": code}, _view_or_copy(ndim))


def ravel(site: Site, x: Value) -> str:
    """Write a ravel of an array that may turn out to be contiguous, if a copy would show."""
    require(x.is_array and x.type.layout == "A" and _may_be_written(site))
    require(any(site.aliases.share(x.node, each) for each in _targets(site)))
    return f"{NP}.ascontiguousarray({x}).ravel()"


def _view_or_copy(ndim: int) -> Lines:
    """Split and merge axes from the last, and copy if two that must merge are not adjacent."""
    shape, strides = (tuple_of(f"{name}[{k}]" for k in range(ndim)) for name in ("n", "strides"))
    return [
        "n = np.array(shape)",
        "n[n < 0] = x.size // max(1, -n.prod())",
        "if x.size == 0 or n.prod() != x.size:",
        "    return x.copy().reshape(shape)",
        "strides, axis, left, step = np.empty_like(n), x.ndim, 1, x.itemsize",
        "for k in range(len(n) - 1, -1, -1):",
        "    while left % n[k]:",
        "        axis -= 1",
        "        if left == 1:",
        "            step = x.strides[axis]",
        "        elif x.shape[axis] > 1 and x.strides[axis] != step * left:",
        "            return x.copy().reshape(shape)",
        "        left *= x.shape[axis]",
        "    strides[k] = step",
        "    step, left = step * n[k], left // n[k]",
        f"return np.lib.stride_tricks.as_strided(x, {shape}, {strides})",
    ]


def _may_be_written(site: Site) -> bool:
    """Tell whether the result may be written to or kept, so that a copy would differ."""
    node, parent = site.node, site.parents[site.node]
    if isinstance(parent, ast.BinOp | ast.Compare | ast.UnaryOp):
        return False
    if isinstance(parent, ast.Assign):
        return not all(isinstance(each, ast.Subscript) for each in parent.targets)
    is_argument = isinstance(parent, ast.Call) and output_of(parent, site.source) is not node
    return not (is_argument and isinstance(site.source.value_of(parent.func), np.ufunc))


def _targets(site: Site) -> list[Any]:
    """List the arrays that the function may write to."""
    found: list[Any] = []
    for node in ast.walk(site.source.tree):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            found.append(node.value)
        elif isinstance(node, ast.AugAssign):
            found.append(node.target)
        elif isinstance(node, ast.Call):
            found += filter(None, [output_of(node, site.source)])
            if hasattr(site.source.value_of(node.func), "py_func"):
                found += node.args
            elif getattr(node.func, "attr", None) in WRITING:
                found += [node.func.value, *node.args[:1]]  # type: ignore[attr-defined]
    return found


@translates("flip", cause="Numba's flip does not take axis")
def _flip(site: Site, x: Value, axis: Value) -> str:
    require(axis)
    axes = normalize_axis_tuple(axis.constant, x.ndim)
    return f"{x}[{', '.join('::-1' if k in axes else ':' for k in range(max(axes) + 1))}]"


@translates("squeeze", cause="Numba has no squeeze")
def _squeeze(site: Site, x: Value, axis: Value) -> str:
    require(axis)
    axes = normalize_axis_tuple(axis.constant, x.ndim)
    require(len(axes) < x.ndim)
    return f"{x}[{', '.join('0' if k in axes else ':' for k in range(max(axes) + 1))}]"


@translates("expand_dims", cause="Numba's expand_dims takes only one axis")
def _expand_dims(site: Site, x: Value, axis: Value) -> str:
    axes = normalize_axis_tuple(axis.constant, x.ndim + len(axis.constant))
    return f"{x}[{', '.join('None' if k in axes else ':' for k in range(max(axes) + 1))}]"


@translates("swapaxes", "moveaxis", "rollaxis", "matrix_transpose")
def _reordered(site: Site, x: Value, *axes: Value) -> str:
    lengths = range(2, 2 + x.ndim)
    shape = site.function(np.empty(lengths, "V0"), *(constant_or(e, None) for e in axes)).shape
    return f"{x}.transpose({tuple_of(map(lengths.index, shape))})"


@translates(ast.Attribute, cause="Numba's arrays have no mT")
def _matrix_transpose(site: Site) -> str:
    require(site.node.attr == "mT")
    return f"{NP}.swapaxes({site.value(site.node.value)}, -1, -2)"


@translates("flatten", "ravel", cause="Numba's {name} does not take order")
def _in_fortran_order(site: Site, x: Value, order: Value) -> str:
    require(order and order.constant == "F")
    return f"{x}.T.{site.name}()"


@translates("reshape", cause="Numba's reshape does not take order")
def _reshape_in_fortran_order(site: Site, x: Value, *shape: Value, order: Value) -> str:
    require(order and order.constant == "F")
    lengths = f"{shape[0]}[::-1]" if not shape[0].is_number else tuple_of(shape[::-1])
    return f"{x}.T.reshape({lengths}).T"


@translates("diagonal")
def _diagonal(site: Site, x: Value, offset: Value | None = None) -> str:
    require(x.ndim == 2)
    body = [
        "corner = x[max(-offset, 0):, max(offset, 0):]",
        "step = x.strides[0] + x.strides[1]",
        "return np.lib.stride_tricks.as_strided(corner, (min(corner.shape),), (step,))",
    ]
    return site.call("diagonal", {"x": x, "offset": offset or 0}, body)
