"""Write reads and updates through masks and arrays of indices as loops."""

import ast
from typing import Any

import numpy as np
from numba import types

from arraybench.adapter.syntax import comma_separated

from .effects import effects_in
from .loops import Label, Lines, at, measure, nest, sizes, tuple_of
from .sites import NP, Site, translates
from .values import Value, require

_CAUSE = "Numba does not support this way of indexing"


class _Selection:
    """The items that an index selects, as a view and the loops over it.

    The view has the slices applied. The function's parameter `index` has the rest.
    """

    def __init__(self, array: Value, index: Value) -> None:
        require(array.is_array and index.type is not None)
        is_tuple = isinstance(index.type, types.BaseTuple)
        kinds = list(index.type) if is_tuple else [index.type]
        picks = [kind for kind in kinds if isinstance(kind, types.Array | types.Integer)]
        require(any(isinstance(kind, types.Array) for kind in picks))
        self.index = str(index)
        codes = [""] * len(kinds)
        if len(picks) < len(kinds):
            parts = list(zip(index.items, kinds, strict=True))
            codes = [str(part) for part, _ in parts]
            self.index = tuple_of(part for part, kind in parts if kind in picks)
        self.setup = [f"{tuple_of(f'p{k}' for k in range(len(picks)))} = index"]
        self._names = [f"p{k}" for k in range(len(picks))]
        if not is_tuple:
            self.setup, self._names = [], ["index"]
        self._lay_out(array, kinds, codes, picks)

    def _lay_out(self, array: Value, kinds: list[Any], codes: list[str], picks: list[Any]) -> None:
        spare = array.ndim - sum(map(_axes_taken, kinds))
        require(spare >= 0)
        if types.ellipsis not in kinds:
            kinds, codes = [*kinds, types.ellipsis], [*codes, "..."]
        # For each axis of the view, the array or the number that picks from it, or else None.
        pickers: list[tuple[str, int] | None] = []
        view, names, first = [], iter(self._names), 0
        for kind, code in zip(kinds, codes, strict=True):
            if kind in picks:
                first = first if any(pickers) else len(pickers)
                pickers += self._pickers(next(names), kind)
                view += [":"] * _axes_taken(kind)
            else:
                require(kind in (types.ellipsis, types.none) or isinstance(kind, types.SliceType))
                pickers += [None] * (spare if kind == types.ellipsis else 1)
                view += [":"] * spare if kind == types.ellipsis else [code]
        self.view = f"{array}[{', '.join(view)}]" if set(view) != {":"} else str(array)
        arrays = [each for each in pickers if each and each[1]]
        picked: list[Label] = [f"p{k}" for k in range(max(ndim for _, ndim in arrays))]
        if len(arrays) > 1:
            shapes = ", ".join(f"{name}.shape" for name, _ in arrays)
            self.setup += [f"shape = np.broadcast_shapes({shapes})"]
            self.setup += [f"{name} = np.broadcast_to({name}, shape)" for name, _ in arrays]
        whole: list[Label] = [axis for axis, each in enumerate(pickers) if not each]
        self.setup += [measure(arrays[0][0], picked), *(f"n{k} = x.shape[{k}]" for k in whole)]
        # NumPy puts the picked axes first if anything stands between their indices.
        positions = [k for k, kind in enumerate(kinds) if kind in picks]
        first = first if positions[-1] - positions[0] < len(positions) else 0
        self.labels = [*whole[:first], *picked, *whole[first:]]
        chosen = {
            axis: f"{each[0]}[{at(picked)}]" if each[1] else each[0]
            for axis, each in enumerate(pickers)
            if each
        }
        self.item = f"x[{at(range(len(pickers)), chosen)}]"

    def _pickers(self, name: str, kind: Any) -> list[tuple[str, int]]:
        if not _is_mask(kind):
            return [(name, getattr(kind, "ndim", 0))]
        names = [f"{name}_{axis}" for axis in range(kind.ndim)]
        self.setup.append(f"{tuple_of(names)} = np.nonzero({name})")
        return [(each, 1) for each in names]

    def update(self, values: Value | None, statement: str) -> Lines:
        """Write loops that run a statement, with `{0}` for the item and `{1}` for its value."""
        lines, value = list(self.setup), "values"
        if values and values.ndim:
            lines.append(f"values = np.broadcast_to(values, {sizes(self.labels)})")
            value = f"values[{at(self.labels)}]"
        return lines + nest(self.labels, [statement.format(self.item, value)])


def _is_mask(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.dtype == types.boolean


def _axes_taken(kind: Any) -> int:
    return 0 if kind in (types.ellipsis, types.none) else kind.ndim if _is_mask(kind) else 1


def _covers(mask: Value, array: Value) -> bool:
    return _is_mask(mask.type) and array.is_array and mask.ndim == array.ndim


def _where_set(ndim: int, statement: str) -> Lines:
    """Write loops that run a statement on the `k`th selected item, which `{}` stands for."""
    every = range(ndim)
    body = [f"if mask[{at(every)}]:", f"    {statement.format(f'x[{at(every)}]')}"]
    if "[k" not in statement:
        return [measure("x", every), *nest(every, body)]
    return [measure("x", every), "k = 0", *nest(every, [*body, "    k += 1"])]


@translates(ast.Subscript, cause="Numba does not take a list as an index")
def _list_as_index(site: Site) -> str:
    return _with_arrays_for_lists(site, site.node)


@translates(ast.Subscript, cause=_CAUSE)
def _read(site: Site) -> str:
    x, index = site.value(site.node.value), site.value(site.node.slice)
    if _covers(index, x):
        first = "out = np.empty(np.count_nonzero(mask), x.dtype)"
        body = [first, *_where_set(x.ndim, "out[k] = {}"), "return out"]
        return site.call("get_masked", {"x": x, "mask": index}, body)
    chosen = _Selection(x, index)
    first = f"out = np.empty({sizes(chosen.labels)}, x.dtype)"
    loops = nest(chosen.labels, [f"out[{at(chosen.labels)}] = {chosen.item}"])
    body = [*chosen.setup, first, *loops, "return out"]
    return site.call("get_items", {"x": chosen.view, "index": chosen.index}, body)


@translates(ast.Assign, cause="Numba does not take a list as an index")
def _list_as_target(site: Site) -> str:
    (target,) = site.node.targets
    return f"{_with_arrays_for_lists(site, target)} = {site.value(site.node.value)}"


@translates(ast.Assign, cause=_CAUSE)
def _write(site: Site) -> str:
    (target,) = site.node.targets
    require(isinstance(target, ast.Subscript))
    x, index, values = (
        site.value(target.value),
        site.value(target.slice),
        site.value(site.node.value),
    )
    values.type, first = site.types.get(target), ""
    code = site.apart(values, x)
    if values.is_list or isinstance(values.type, types.BaseTuple):
        return f"{ast.unparse(target)} = {NP}.array({values})"
    if any(effects_in(values.node, site.source)):
        # Python evaluates the value before the target.
        name = site.source.new_variable("values")
        first, code = f"{name} = {code}\n", name
    require(not any(site.aliases.collide(x.node, each) for each in _arrays_in(site, target.slice)))
    if _covers(index, x) and values.ndim < 2:
        value = "values[k if len(values) > 1 else 0]" if values.ndim else "values"
        body = _where_set(x.ndim, f"{{}} = {value}")
        return first + site.call("set_masked", {"x": x, "mask": index, "values": code}, body)
    chosen = _Selection(x, index)
    arguments = {"x": chosen.view, "index": chosen.index, "values": code}
    return first + site.call("set_items", arguments, chosen.update(values, "{0} = {1}"))


@translates("ufunc.at")
def _at(site: Site, x: Value, indices: Value, values: Value | None = None) -> str:
    require(not any(site.aliases.share(x.node, each) for each in _arrays_in(site, indices.node)))
    ufunc, chosen = site.name.partition(".")[0], _Selection(x, indices)
    require(getattr(np, ufunc).nin == 1 + bool(values))
    statement = f"{{0}} = np.{ufunc}({{0}}, {{1}})" if values else f"{{0}} = np.{ufunc}({{0}})"
    arguments = {"x": chosen.view, "index": chosen.index}
    arguments |= {"values": site.apart(values, x)} if values else {}
    return site.call(site.name, arguments, chosen.update(values, statement))


def _arrays_in(site: Site, index: ast.expr) -> list[ast.expr]:
    return [each for each in comma_separated(index) if site.value(each).is_array]


def _with_arrays_for_lists(site: Site, node: Any) -> str:
    require(isinstance(node, ast.Subscript) and site.value(node.value).is_array)
    parts = list(map(site.value, comma_separated(node.slice)))
    require(any(each.is_list for each in parts))
    codes = (f"{NP}.array({each})" if each.is_list else str(each) for each in parts)
    return f"{site.value(node.value)}[{', '.join(codes)}]"
