"""Tell from a function's syntax which of its arrays may share memory.

An array is described by the arrays that it may be a view of, each with the steps that lead from it.
The order of statements is ignored, so the answer errs towards sharing.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from numba import types

from arraybench.adapter.syntax import arguments_by_name

from .effects import output_of
from .indices import line_up, picks_items
from .source import Source

_VIEWS = {"T", "mT", "real", "imag", "flat", "view", "reshape", "ravel", "transpose", "swapaxes"}
_VIEWS |= {"squeeze", "diagonal", "expand_dims", "moveaxis", "rollaxis", "broadcast_to", "flip"}
_VIEWS |= {"fliplr", "flipud", "rot90", "split", "array_split", "hsplit", "vsplit", "atleast_2d"}
_SAME = {"asarray", "asanyarray", "ascontiguousarray", "asfortranarray", "atleast_1d"}
_LONGEST_PATH = 4
# The steps to a view of which nothing more is known.
_ANY = None


class View(NamedTuple):
    """A parameter's name or the node that made an array, and the indices applied to it since."""

    base: Any
    path: tuple[ast.expr, ...] | None


class Aliases:
    """The views in one function. `shared` are its parameters that may overlap one another."""

    def __init__(
        self, source: Source, kinds: dict[ast.AST, Any], callees: "Callees", shared: set[str]
    ) -> None:
        self._source, self._kinds, self._callees = source, kinds, callees
        self._views: defaultdict[str, set[View]] = defaultdict(set)
        for name in source.parameters:
            self._views[name] = {View(name, ())} | ({View("", _ANY)} if name in shared else set())
        bindings = [pair for node in ast.walk(source.tree) for pair in self._bindings(node)]
        known = -1
        while known != (known := sum(map(len, self._views.values()))):
            for name, value in bindings:
                self._views[name] |= set(map(_stored, self.views(value)))

    def views(self, node: Any) -> set[View]:
        """Return what an expression may be a view of."""
        if isinstance(self._kinds.get(node), types.Number | types.Boolean):
            return set()
        match node:
            case ast.Name():
                return self._views.get(node.id, {View(node.id, ())})
            case ast.Subscript() if not picks_items(self._kinds.get(node.slice)):
                return {_indexed(each, node.slice) for each in self.views(node.value)}
            case ast.Attribute() if node.attr in _VIEWS:
                return _blurred(self.views(node.value))
            case ast.IfExp():
                return self.views(node.body) | self.views(node.orelse)
            case ast.Tuple() | ast.List():
                return _blurred({view for each in node.elts for view in self.views(each)})
            case ast.Call():
                return self._returned_by(node)
        return {View(node, ())}

    def share(self, first: ast.AST, second: ast.AST) -> bool:
        """Tell whether two arrays may have any memory in common."""
        return any(a.base == b.base for a in self.views(first) for b in self.views(second))

    def collide(self, first: ast.AST, second: ast.AST) -> bool:
        """Tell whether an item of one array may be an item at another index of the other."""
        return ast.unparse(first) != ast.unparse(second) and any(
            a.base == b.base and (a.path is _ANY or b.path is _ANY or not line_up(a.path, b.path))
            for a in self.views(first)
            for b in self.views(second)
        )

    def _bindings(self, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
        if isinstance(node, ast.Assign):
            for target in node.targets:
                yield from _unpacked(target, node.value)
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            yield from _unpacked(node.target, node.value)
        elif isinstance(node, ast.For):
            is_paired = getattr(getattr(node.iter, "func", None), "id", "") in ("zip", "enumerate")
            for each in node.iter.args if is_paired else [node.iter]:  # type: ignore[attr-defined]
                row = ast.Subscript(each, ast.Name("row"))
                yield from ((name, row) for name in _names_in(node.target))

    def _returned_by(self, call: ast.Call) -> set[View]:
        if output := output_of(call, self._source):
            return self.views(output)
        name, arguments = self._source.numpy_name(call.func), call.args
        if not name and (callee := self._callees.called(self._source, call)):
            returned = self._callees.returned(callee)
            passed = arguments_by_name(call, callee.parameters).items()
            views = {view for key, each in passed if key in returned for view in self.views(each)}
            return _blurred(views) | {View(call, ())}
        if not name and isinstance(call.func, ast.Attribute):
            name, arguments = call.func.attr, [call.func.value]
        elif not name and isinstance(call.func, ast.Name) and call.func.id in self._source.added:
            name = call.func.id.partition("_")[0]
        views = self.views(arguments[0]) if arguments and name in _VIEWS | _SAME else set()
        return (views if name in _SAME else _blurred(views)) | {View(call, ())}


class Callees:
    """What the functions of one kernel pass to one another and return."""

    def __init__(self) -> None:
        self._sources: dict[Any, Source | None] = {}
        self._returned: dict[Any, set[str]] = {}
        self._shared: dict[Any, set[str]] = {}
        self._calls: defaultdict[Any, set[Any]] = defaultdict(set)

    def aliases(self, source: Source, kinds: dict[ast.AST, Any]) -> Aliases:
        """Analyse a function, given what its callers pass."""
        return Aliases(source, kinds, self, self._shared.get(source.function, set()))

    def follow(self, source: Source, given: Iterable[str] = ()) -> None:
        """Note the parameters for which a function, or any that it calls, passes shared memory.

        `given` are its own parameters that overlap.
        """
        self._shared.setdefault(source.function, set()).update(given)
        aliases = self.aliases(source, {})
        for call in (each for each in ast.walk(source.tree) if isinstance(each, ast.Call)):
            if callee := self.called(source, call):
                self._calls[source.function].add(callee.function)
                passed = arguments_by_name(call, callee.parameters)
                pairs = ((a, b) for a in passed for b in passed if a != b)
                shared = {a for a, b in pairs if aliases.collide(passed[a], passed[b])}
                known = self._shared.get(callee.function)
                if known is None or not shared <= known:
                    self._shared[callee.function] = shared | (known or set())
                    self.follow(callee)

    def is_recursive(self, source: Source) -> bool:
        """Tell whether a function that has been followed can come to call itself."""
        reached, new = set[Any](), self._calls[source.function]
        while new:
            reached |= new
            new = {callee for each in new for callee in self._calls[each]} - reached
        return source.function in reached

    def called(self, source: Source, call: ast.Call) -> Source | None:
        """Return the source of the compiled function that is called, if it is one."""
        function = getattr(source.value_of(call.func), "py_func", None)
        if function and function not in self._sources:
            self._sources[function] = Source.of(function)
        return self._sources.get(function)

    def returned(self, callee: Source) -> set[str]:
        """Return the parameters of which a function may return a view."""
        if callee.function not in self._returned:
            self._returned[callee.function] = set()  # in case it calls itself
            aliases = Aliases(callee, {}, self, set())
            returns = (each for each in ast.walk(callee.tree) if isinstance(each, ast.Return))
            bases = {view.base for each in returns for view in aliases.views(each.value)}
            self._returned[callee.function] = bases & set(callee.parameters)
        return self._returned[callee.function]


def _unpacked(target: ast.AST, value: ast.expr) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple | ast.List):
        is_paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
        for position, each in enumerate(target.elts):
            item = ast.Subscript(value, ast.Constant(position))
            yield from _unpacked(each, value.elts[position] if is_paired else item)  # type: ignore[attr-defined]


def _names_in(target: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(target) if isinstance(each, ast.Name)]


def _indexed(view: View, index: ast.expr) -> View:
    if view.path is _ANY or len(view.path) == _LONGEST_PATH:
        return View(view.base, _ANY)
    return View(view.base, (*view.path, index))


def _blurred(views: set[View]) -> set[View]:
    return {View(each.base, _ANY) for each in views}


def _stored(view: View) -> View:
    """Forget slices with variables in them, which may have changed when the view is used."""
    parts = (each for index in view.path or () for each in ast.walk(index))
    moves = any(isinstance(each, ast.Slice) and _names_in(each) for each in parts)
    return View(view.base, _ANY) if moves else view
