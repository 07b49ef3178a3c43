"""Write the functions that rearrange or summarise an array along an axis."""

from collections.abc import Callable

import numpy as np
from numba import types

from .loops import Lines, at, for_axes, measure, nest, scalar_type, sizes
from .reduction_loops import result_dtype
from .signatures import result_type
from .sites import NP, Site, translates
from .values import Optional, Value, constant_or, require

# Writes a body for one axis, given that and all the axes.
_Write = Callable[[int, list[int]], Lines]


def _along(site: Site, x: Value, axis: Value | int, write: _Write, **extra: Value) -> str:
    """Define a function whose body `write` gives for one axis."""

    def body(axes: tuple[int, ...]) -> Lines:
        require(len(axes) == 1)
        return write(axes[0], list(range(x.ndim)))

    suffix, parameters, lines = for_axes(x, axis, body)
    arguments = {"x": x} | extra | parameters
    return site.call(f"{site.name}_{suffix}", arguments, [measure("x", range(x.ndim)), *lines])


def _by_lane(
    site: Site, x: Value, axis: Value | int, dtype: object, call: str, **extra: Value
) -> str:
    """Apply Numba's function of one axis to each lane. `call` has `{}` for the lane."""
    keeps_axis = site.name in ("sort", "argsort", "partition", "argpartition")

    def write(along: int, every: list[int]) -> Lines:
        others, lane = [each for each in every if each != along], at(every, {along: ":"})
        if not others:
            value = call.format("x")
            return [f"return {value if keeps_axis else f'{scalar_type(dtype)}({value})'}"]
        first = f"out = np.empty({sizes(every if keeps_axis else others)}, {scalar_type(dtype)})"
        store = f"out[{lane if keeps_axis else at(others)}] = {call.format(f'x[{lane}]')}"
        return [first, *nest(others, [store]), "return out"]

    return _along(site, x, axis, write, **extra)


@translates("median", "nanmedian", cause="Numba's {name} does not take axis")
def _median(site: Site, x: Value, axis: Value) -> str:
    require(axis)
    return _by_lane(site, x, axis, result_dtype(site.function, x), f"np.{site.name}({{}})")


@translates(
    "percentile",
    "quantile",
    "nanpercentile",
    "nanquantile",
    cause="Numba's {name} does not take axis",
)
def _quantile(site: Site, x: Value, q: Value, axis: Value) -> str:
    require(axis and q.is_number)
    dtype = result_dtype(site.function, x, q=q.sample)
    return _by_lane(site, x, axis, dtype, f"np.{site.name}({{}}, q)", q=q)


@translates("sort", "argsort")
def _sorted(site: Site, x: Value, axis: Value | int = -1, kind: Optional = None) -> str:
    # The method `sort` works in place.
    require(axis is not None and (site.name == "argsort" or not site.owner))
    is_stable = site.name == "argsort" and constant_or(kind, None) in ("stable", "mergesort")
    call = f"np.{site.name}({{}}, kind='mergesort')" if is_stable else f"np.{site.name}({{}})"
    return _by_lane(site, x, axis, result_dtype(site.function, x), call)


@translates("partition", "argpartition", cause="Numba's {name} does not take axis")
def _partitioned(site: Site, x: Value, kth: Value, axis: Value) -> str:
    require(axis and (site.name == "argpartition" or not site.owner))
    dtype = result_dtype(site.function, x, kth=0)
    return _by_lane(site, x, axis, dtype, f"np.{site.name}({{}}, kth)", kth=kth)


@translates("roll", cause="Numba's roll does not take axis")
def _roll(site: Site, x: Value, shift: Value, axis: Value) -> str:
    require(axis)
    if isinstance(axes := axis.known, tuple | list):
        shifts = [shift] * len(axes) if shift.is_number else shift.items
        code = str(x)
        for each, along in zip(shifts, axes, strict=True):
            code = f"{NP}.roll({code}, {each}, {along})"
        return code

    def write(along: int, every: list[int]) -> Lines:
        def move(to: str, start: str, count: str) -> Lines:
            # An unsigned index needs no check for a negative value, which would stop SIMD.
            target, source = (at(every, {along: f"np.uint64({e}i{along})"}) for e in (to, start))
            return nest(every[along:], [f"out[{target}] = x[{source}]"], {along: count})

        rest = f"n{along} - k"
        moves = move("", f"{rest} + ", "k") + move("k + ", "", rest)
        first = [f"k = shift % max(n{along}, 1)", f"out = np.empty({sizes(every)}, x.dtype)"]
        return [*first, *nest(every[:along], moves), "return out"]

    require(shift.is_number)
    return _along(site, x, axis, write, shift=shift)


@translates("repeat", cause="Numba's repeat does not take axis")
def _repeat(site: Site, x: Value, repeats: Value, axis: Value) -> str:
    def write(along: int, every: list[int]) -> Lines:
        shape = sizes(every, {along: "len(source)"})
        copy = f"out[{at(every)}] = x[{at(every, {along: f'source[i{along}]'})}]"
        return [
            f"source = np.repeat(np.arange(n{along}), repeats).astype(np.uint64)",
            f"out = np.empty({shape}, x.dtype)",
            *nest(every, [copy], {along: "len(source)"}),
            "return out",
        ]

    require(axis)
    return _along(site, x, axis, write, repeats=repeats)


@translates("delete", cause="Numba's delete does not take axis")
def _delete(site: Site, x: Value, obj: Value, axis: Value) -> str:
    def write(along: int, every: list[int]) -> Lines:
        return [f"return x[{':, ' * along}np.delete(np.arange(n{along}), which)]"]

    require(axis and (not obj.is_array or obj.dtype.kind in "iu"))
    return _along(site, x, axis, write, which=obj)


@translates("diff")
def _diff(site: Site, x: Value, n: Optional = None, axis: Optional = None) -> str:
    def write(along: int, every: list[int]) -> Lines:
        before, operator = ":, " * along, "!=" if x.dtype.kind == "b" else "-"
        step = f"x = x[{before}1:] {operator} x[{before}:-1]"
        return [*[step] * constant_or(n, 1), "return x"]

    require(constant_or(n, 1) > 0)
    return _along(site, x, axis or -1, write)


@translates("gradient")
def _gradient(site: Site, x: Value, *spacings: Value, axis: Optional = None) -> str:
    def body(axes: tuple[int, ...]) -> Lines:
        require(len(spacings) in (0, 1, len(axes)))
        lines = []
        for position, along in enumerate(axes):
            spacing = f"h{position % len(spacings)}" if spacings else "1"
            ends = f"low, high = max(i{along} - 1, 0), min(i{along} + 1, n{along} - 1)"
            high, low = (f"{kind}(x[{at(every, {along: end})}])" for end in ("high", "low"))
            slope = f"out{along}[{at(every)}] = ({high} - {low}) / ((high - low) * {spacing})"
            inner = nest(every[along + 1 :], [slope])
            lines += [f"out{along} = np.empty({sizes(every)}, {kind})"]
            lines += nest(every[: along + 1], [ends, *inner])
        return [*lines, f"return {', '.join(f'out{along}' for along in axes)}"]

    require(all(each.is_number for each in spacings))
    every = list(range(x.ndim))
    kind = scalar_type(np.gradient(np.ones(2, x.dtype)).dtype)
    suffix, parameters, lines = for_axes(x, axis, body)
    arguments = {"x": x} | {f"h{k}": each for k, each in enumerate(spacings)} | parameters
    return site.call(f"gradient_{suffix}", arguments, [measure("x", every), *lines])


@translates("trapezoid", cause="Numba's trapezoid does not take axis")
def _trapezoid(
    site: Site, y: Value, x: Optional = None, dx: Optional = None, *, axis: Value
) -> str:
    require(axis and not (x and dx) and (x is None or x.ndim == 1))
    spacing = {"at": x} if x else {"dx": dx} if dx else {}
    dtype = result_dtype(np.trapezoid, y, x=x and x.sample, dx=dx.sample if dx else 1.0)
    call = f"np.trapezoid({{}}{', at' if x else ', dx=dx' if dx else ''})"
    return _by_lane(site, y, axis, dtype, call, **spacing)


@translates("apply_along_axis")
def _apply_along_axis(site: Site, function: Value, axis: Value, x: Value) -> str:
    def write(along: int, every: list[int]) -> Lines:
        others, lane = [each for each in every if each != along], at(every, {along: ":"})
        is_first = " and ".join(f"i{each} == 0" for each in others)
        shape = sizes(every, {along: "len(first)"}) if gives_lanes else sizes(others)
        store = (
            f"out[{lane if gives_lanes else at(others)}] = first if {is_first} else f(x[{lane}])"
        )
        return [
            f"first = f(x[{at(every, dict.fromkeys(others, '0') | {along: ':'})}])",
            f"out = np.empty({shape}, np.asarray(first).dtype)",
            *nest(others, [store]),
            "return out",
        ]

    require(x.ndim > 1)
    result = result_type(function.type, [x.type.copy(ndim=1, layout="A")], {})
    gives_lanes = isinstance(result, types.Array) and result.ndim == 1
    require(gives_lanes or isinstance(result, types.Number | types.Boolean))
    return _along(site, x, axis, write, f=function)
