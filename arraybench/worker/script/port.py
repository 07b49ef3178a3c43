"""Compile one of a script's functions for a backend, and call it there."""

import ast
from collections.abc import Hashable
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.adapter.syntax import definition
from arraybench.adapter.user_code import UserCode, without_compiler
from arraybench.kernels.model import Arguments, Array, Kernel, Path, is_array
from arraybench.script_protocol import Swap
from arraybench.user.building import Call
from arraybench.user.captured import CallLayout, described
from arraybench.user.flattening import Structure, is_plain, structure_of
from arraybench.user.nested import as_tuple, is_numeric, numbers_in, part_at
from arraybench.worker.calls import copies_arrays, on_device
from arraybench.worker.conventions import Convention, compile_kernel, convention_for
from arraybench.worker.script.call_state import Key, Parts, parts_in
from arraybench.worker.script.clock import ScriptClock


class Port:
    """One function on one backend. Its methods are called with the clock stopped."""

    def __init__(
        self, name: str, swap: Swap, function: FunctionType, layout: CallLayout, backend: Backend
    ) -> None:
        self.backend, self._dtype = backend, swap.dtype
        trial: dict[str, Any] = swap.trial | {"varying": _varying(swap.trial, layout.values)}
        callee, given = described(function, {1: layout}, trial["varying"])
        kernel = Call(name, callee, callee.declared, given, {}, swap.backend).kernel
        # The layout holds the script's arrays, which must not outlive their call.
        self.computation = replace(kernel.computation, inputs=lambda *_: (), **trial)
        self.kernel: Kernel = replace(kernel, computation=self.computation)
        self._changes = {tuple(path) for path in self.computation.changes}
        self._written = self._changes | {tuple(p) for p in self.computation.returned_changes}
        self._varying = {path[0] for path in self.computation.varying if len(path) == 1}
        # Only the changes that were seen are downloaded, and random numbers differ by library.
        self.needs_numpy = self.computation.draws or (
            copies_arrays(backend)
            and any(map(_writes_in_a_branch, [function, *UserCode(function).helpers_of(function)]))
        )
        self._compiled: dict[Hashable, tuple[Function, Convention]] = {}
        # Their ids are in this port's key, and so must not be used again.
        self._code = function, layout.code

    def kind_of(self, flat: Arguments) -> Hashable:
        """Describe all that may decide a call's course, but for array values and what varies."""
        kind: list[Any] = []
        for position, each in enumerate(flat):
            if is_array(each):
                # A library that traces a function does so again for each shape.
                shape = each.ndim if self.backend.takes_objects else each.shape
                kind.append((each.dtype, shape, each.flags.writeable))
            elif type(each) is Structure:
                kind.append((hash(each.pickled), *map(identity_of, each.shared)))
            elif type(flat[0]) is Structure or position in self._varying:
                kind.append(type(each))
            else:
                kind.append(repr(each))
        return tuple(kind)

    def written_among(self, parts: Parts) -> list[Array]:
        """List the arrays that the function is known to change."""
        if not self._written:
            return []
        return [a for key, a in parts.items() if is_array(a) and _is_within(key, self._written)]

    def run(
        self, flat: Arguments, placed: Arguments, clock: ScriptClock
    ) -> tuple[tuple[Any, ...], object]:
        """Make a call on uploaded arguments. Return its numbers, and a description of the rest."""
        backend, has_objects = self.backend, structure_of(flat) is not None
        if (key := has_objects or tuple(map(is_array, flat))) not in self._compiled:
            with clock.running():
                function = compile_kernel(backend, self.kernel, self._dtype, flat)
            self._compiled[key] = function, convention_for(backend, self.kernel, function, flat)
        function, convention = self._compiled[key]
        arguments = convention.unflatten(placed)
        collect = convention.collect or (lambda returned, _: returned)
        before = parts_in(arguments) if has_objects and backend.takes_objects else {}
        with clock.running():
            returned = function(*arguments)
            if backend.asynchronous:
                backend.wait(on_device(outputs := as_tuple(collect(returned, arguments))))
        if not backend.asynchronous:
            outputs = as_tuple(collect(returned, arguments))
        return tuple(filter(is_numeric, outputs)), self._form_of(returned, arguments, before)

    def _form_of(self, returned: Any, arguments: Arguments, before: Parts) -> object:
        """Describe the keys and the text that a call has left, and what else it has replaced."""
        after = parts_in(arguments) if before else {}
        replaced = [
            key
            for key, part in after.items()
            if before.get(key) is not part and not _is_within(key, self._changes)
        ]
        parts = (*parts_in([returned]).items(), *after.items())
        return replaced, [(key, type(part) is str and part, part is None) for key, part in parts]


def identity_of(value: Any, depth: int = 0) -> Hashable:
    """Tell apart what a compiler keeps. Closures of one code around the same values are alike."""
    value = without_compiler(value)
    if not isinstance(value, FunctionType) or depth > 2:
        return repr(value) if is_plain(value) else id(value)
    held = [*(value.__defaults__ or ())] if depth else []
    for cell in value.__closure__ or ():
        try:
            held.append(cell.cell_contents)
        except ValueError:  # its variable has no value yet
            held.append(None)
    return value.__code__, *[identity_of(each, depth + 1) for each in held]


def overlaps(written: list[Array], flat: Arguments) -> tuple[tuple[int, int], ...]:
    """List the pairs of a changed array and another argument that may share memory."""
    pairs = tuple(
        (i, j)
        for i, array in enumerate(written)
        for j, other in enumerate(flat)
        if is_array(other) and np.may_share_memory(array, other)
    )
    # Each array shares its own.
    return pairs if len(pairs) > len(written) else ()


def _varying(trial: dict[str, Any], values: list[Any]) -> list[Path]:
    """Add the floats that a function sets, which may have been equal in the captured calls."""
    known: list[Path] = trial["varying"]
    changed = (
        each for path in trial["changes"] for each in numbers_in(part_at(values, path), path)
    )
    return known + [p for p, v in changed if isinstance(v, float | np.floating) and p not in known]


def _writes_in_a_branch(function: FunctionType) -> bool:
    """Tell whether a function assigns to a part of an argument under an `if`."""
    if (tree := definition(function.__code__)) is None:
        return False
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    branches = (node for node in ast.walk(tree) if isinstance(node, ast.If))
    for node in (node for branch in branches for node in ast.walk(branch)):
        is_part = isinstance(node, ast.Subscript | ast.Attribute) and type(node.ctx) is ast.Store
        if is_part or isinstance(node, ast.AugAssign):
            root = getattr(node, "target", node)
            while isinstance(root, ast.Subscript | ast.Attribute):
                root = root.value
            if isinstance(root, ast.Name) and root.id in parameters:
                return True
    return False


def _is_within(key: Key, paths: set[Key]) -> bool:
    return any(key[:length] in paths for length in range(1, len(key) + 1))
