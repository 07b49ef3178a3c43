"""Write the functions that make grids of coordinates or of indices."""

import ast
from typing import Any

from arraybench.adapter.syntax import comma_separated

from .loops import at, nest, sizes, tuple_of
from .sites import NP, Site, translates
from .values import Optional, Value, constant_or, require


def _steps(site: Site, part: Any) -> str:
    """Write the values that a slice stands for in a grid."""
    require(isinstance(part, ast.Slice) and part.upper)
    start, stop = site.value(part.lower) if part.lower else 0, site.value(part.upper)
    if part.step is None:
        return f"{NP}.arange({start}, {stop})"
    if (step := site.value(part.step)).dtype.kind != "c":
        return f"{NP}.arange({start}, {stop}, {step})"
    count = int(abs(step.known)) if isinstance(step.known, complex) else f"int(abs({step}))"
    return f"{NP}.linspace({start}, {stop}, {count})"


def _open_grid(names: list[str], order: list[int]) -> list[str]:
    shapes = ([-1 if each == axis else 1 for each in order] for axis in range(len(names)))
    return [f"{name}.reshape({tuple_of(shape)})" for name, shape in zip(names, shapes, strict=True)]


@translates(ast.Subscript, cause="Numba has no mgrid or ogrid")
def _grid(site: Site) -> str:
    name = site.source.numpy_name(site.node.value)
    require(name in ("mgrid", "ogrid"))
    assert name
    axes = {f"x{k}": _steps(site, each) for k, each in enumerate(comma_separated(site.node.slice))}
    if not isinstance(site.node.slice, ast.Tuple):
        return axes["x0"]
    every = list(range(len(axes)))
    body = [f"dtype = ({' + '.join(f'{each}[:0]' for each in axes)}).dtype"]
    if name == "ogrid":
        parts = _open_grid([f"{each}.astype(dtype)" for each in axes], every)
        return site.call(name, axes, [*body, f"return {tuple_of(parts)}"])
    body += [f"{sizes(every)} = {tuple_of(f'len({each})' for each in axes)}"]
    body += [f"out = np.empty(({len(axes)}, {sizes(every)[1:]}, dtype)"]
    body += nest(every, [f"out[{k}, {at(every)}] = x{k}[i{k}]" for k in every])
    # The rows that Numba unpacks from an array are no longer known to be contiguous.
    is_unpacked = isinstance(getattr(site.parents[site.node], "targets", [None])[0], ast.Tuple)
    result = tuple_of(f"out[{k}]" for k in every) if is_unpacked else "out"
    return site.call(name, axes, [*body, f"return {result}"])


@translates("meshgrid")
def _meshgrid(site: Site, *axes: Value, indexing: Optional = None, sparse: Optional = None) -> str:
    require(all(each.ndim == 1 for each in axes))
    every = list(range(len(axes)))
    order = [*every[1::-1], *every[2:]] if constant_or(indexing, "xy") == "xy" else every
    arguments = {f"x{k}": each for k, each in enumerate(axes)}
    if constant_or(sparse, False):
        parts = _open_grid([f"{each}.copy()" for each in arguments], order)
        return site.call("meshgrid", arguments, [f"return {tuple_of(parts)}"])
    body = [f"n{k} = len(x{k})" for k in every]
    body += [f"out{k} = np.empty({sizes(order)}, x{k}.dtype)" for k in every]
    body += nest(order, [f"out{k}[{at(order)}] = x{k}[i{k}]" for k in every])
    return site.call("meshgrid", arguments, [*body, f"return {tuple_of(f'out{k}' for k in every)}"])


@translates("ix_")
def _ix(site: Site, *axes: Value) -> str:
    require(all(each.ndim == 1 and each.dtype.kind in "iu" for each in axes))
    return tuple_of(_open_grid([f"{each}.copy()" for each in axes], list(range(len(axes)))))
