"""Decide which of a kernel's functions get `parallel=True`, and which of its loops get `prange`."""

import ast
from collections.abc import Iterator
from functools import cached_property
from types import FunctionType
from typing import Any

import numba

from arraybench.adapter.base import Edit, Unsupported
from arraybench.adapter.user_code import UserCode, without_compiler

from .call_graph import CallGraph, starts_threads
from .independence import Kinds, Loops
from .memory import ANYWHERE
from .translation.aliases import Aliases, Callees
from .translation.source import Source

_INDEPENDENT = "The iterations are independent, and parallel=True leaves a range on one thread"
_NESTED = "Numba's workqueue threads end the process if a parallel loop starts another"
# An innermost loop that is shorter than this, or inside more loops, cannot repay starting threads.
_FEWEST_ITERATIONS, _MOST_LOOPS_AROUND = 64, 1


class ThreadPlan:
    """The use of threads in one kernel. With `edits` off, only a user's own `prange` has any."""

    def __init__(self, entry: FunctionType, edits: bool, arguments_overlap: bool) -> None:
        self.graph, self.edits = CallGraph(entry), edits
        self._arguments_overlap = arguments_overlap
        self._callees = Callees()

    @cached_property
    def _serial(self) -> set[FunctionType]:
        """The functions that may run on threads. Code from the disk cache never needs them."""
        sources = self.graph.sources()
        for entry in sources[:1]:
            shared = {name: {ANYWHERE} for name in entry.parameters if self._arguments_overlap}
            self.graph.follow(entry, shared)
            self._callees.follow(entry, set(shared))
        # Numba compiles a helper while it types the caller, so this cannot wait for the types.
        return {each.function for source in sources for each in self._on_threads(source)}

    def is_parallel(self, function: FunctionType) -> bool:
        """Tell whether a function may start threads, which it must not if it runs on them."""
        is_passed_in = all(each.function is not function for each in self.graph.sources())
        entry = self.graph.entry
        return function not in self._serial and not (is_passed_in and has_own_prange(entry))

    def aliases(self, source: Source) -> Aliases:
        """Return the views of one array that a function has, given what its callers pass."""
        return self._callees.aliases(source, {})

    def pranges(self, source: Source, kinds: Kinds) -> Iterator[tuple[ast.For, bool, Edit]]:
        """Yield each loop to edit, whether it needs a start of 0, and the edit."""
        loops = Loops(source, self.graph, kinds)
        for loop in self._outermost(source, loops, source.tree, 0):
            helpers = self.graph.reached_from(source, loop.body)
            if any(self.is_parallel(each.function) for each in helpers):
                continue
            bounds = list(map(ast.unparse, loop.iter.args))  # type: ignore[attr-defined]
            # With one argument the variable is unsigned, which suits only an index.
            from_zero = len(bounds) == 1 and not loops.only_indexes(loop)
            call = f"numba.prange({', '.join(['0'] * from_zero + bounds)})"
            names = ", ".join(each.tree.name for each in helpers)
            comment = f"  # with no parallel=True on {names}" if names else ""
            code = f"for {ast.unparse(loop.target)} in {call}:{comment}"
            yield loop, from_zero, Edit((source.file, loop.lineno), _INDEPENDENT, code)

    def _outermost(self, source: Source, loops: Loops, node: Any, depth: int) -> Iterator[ast.For]:
        """Yield the independent loops that are neither inside nor around a parallel one."""
        own = own_pranges(source)
        for child in ast.iter_child_nodes(node) if self.edits and node not in own else ():
            is_free = isinstance(child, ast.For) and not any(n in own for n in ast.walk(child))
            if is_free and _may_repay(child, source, depth) and loops.is_independent(child):  # type: ignore[arg-type]
                yield child  # type: ignore[misc]
            else:
                is_loop = isinstance(child, ast.For | ast.While)
                yield from self._outermost(source, loops, child, depth + is_loop)

    def _on_threads(self, source: Source) -> list[Source]:
        """List the functions that may be called from a parallel loop of this one."""
        own, graph = own_pranges(source), self.graph
        chosen = self._outermost(source, Loops(source, graph), source.tree, 0)
        bodies: list[ast.AST] = [each for loop in (*own, *chosen) for each in loop.body]
        for node in ast.walk(source.tree):
            is_ufunc = isinstance(source.value_of(node), numba.np.ufunc.dufunc.DUFunc)
            bodies += [node] if is_ufunc or isinstance(node, ast.ListComp) else []
        for loop in own:
            self._refuse_nesting(source, loop)
            # A local variable may hold any of the kernel's functions.
            calls = (each.func for each in ast.walk(loop) if isinstance(each, ast.Call))
            if any(isinstance(each, ast.Name) and each.id in source.bindings for each in calls):
                return [each for each in graph.sources() if each is not source]
        return graph.reached_from(source, bodies)

    def _refuse_nesting(self, source: Source, loop: ast.For) -> None:
        parts = [(source, loop), *((s, s.tree) for s in self.graph.reached_from(source, loop.body))]
        is_nested = any(starts_threads(s.value_of(n)) for s, part in parts for n in ast.walk(part))
        if is_nested and numba.threading_layer() == "workqueue":
            remedy = "take parallel=True off the function that it calls, or install tbb"
            raise Unsupported(_NESTED, remedy, (source.file, loop.lineno))


def own_pranges(source: Source) -> list[ast.For]:
    """List the loops that the user has written with `prange`."""
    loops = (each for each in ast.walk(source.tree) if isinstance(each, ast.For))
    return [n for n in loops if source.value_of(getattr(n.iter, "func", None)) is numba.prange]


def has_own_prange(function: Any) -> bool:
    """Tell whether a function or one of its helpers, compiled or not, has a loop with `prange`."""
    if not isinstance(function, FunctionType):
        return False
    found, code = [function], UserCode(function)
    for source in filter(None, map(Source.of, found)):
        if own_pranges(source):
            return True
        named = (without_compiler(source.value_of(node)) for node in ast.walk(source.tree))
        found += {e for e in named if isinstance(e, FunctionType) and code.holds(e)} - set(found)
    return False


def _may_repay(loop: ast.For, source: Source, depth: int) -> bool:
    nodes = [node for each in loop.body for node in ast.walk(each)]
    if any(isinstance(each, ast.For | ast.While) for each in nodes):
        return True
    stop = source.value_of((getattr(loop.iter, "args", None) or [None])[-1])
    return depth <= _MOST_LOOPS_AROUND and not (isinstance(stop, int) and stop < _FEWEST_ITERATIONS)
