"""Decide how a backend's function gets objects as arguments, and how it gives its results.

A backend that `takes_objects`, and any port, is called with objects that were built beforehand.
Any other backend compiles an entry function, which takes their arrays and returns every result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import Arguments, Kernel, is_array
from arraybench.user.flattening import SparseParts, structure_of, unflatten
from arraybench.worker.results import results_of, returned_numbers

_Collect = Callable[[Any, Arguments], tuple[Any, ...]]


@dataclass(frozen=True)
class Convention:
    """How to call one function. The defaults suit arrays and plain values, in and out."""

    # A port is promised the backend's own arrays, even where NumPy's would do.
    ported: bool = False
    unflatten: Callable[[Arguments], Arguments] = tuple
    # Gives all results from the returned value and the arguments. None if that value has them all.
    collect: _Collect | None = None
    # A call is known to change its arguments, so the next needs new ones.
    spoils_inputs: bool = False

    def with_results(self, function: Function) -> Function:
        """Return a function of built arguments that returns the changed ones too."""
        if (collect := self.collect) is None:
            return function
        return lambda *arguments: collect(function(*arguments), arguments)

    def on_flat(self, function: Function) -> Function:
        """Return a function of flat arguments that returns all results."""
        whole = self.with_results(function)
        return whole if self.unflatten is tuple else lambda *flat: whole(*self.unflatten(flat))


def compile_kernel(backend: Backend, kernel: Kernel, dtype: str, inputs: Arguments) -> Function:
    """Have a backend compile a kernel for inputs like these."""
    what = kernel.adapter_name, to_compile(backend, kernel, inputs), dtype
    # Any number that follows a structure was set aside because it varies.
    fixed = (
        i for i, a in enumerate(inputs) if not is_array(a) and [i] not in kernel.computation.varying
    )
    plain = (0,) if structure_of(inputs) else tuple(fixed)
    if kernel.computation.draws:
        return backend.compile_with_draws(*what, plain)
    if plain:
        return backend.compile_with_constants(*what, plain)
    return backend.compile(*what)


def to_compile(backend: Backend, kernel: Kernel, inputs: Arguments) -> Function:
    """Return the Python function that a backend is to compile for a kernel."""
    if not _needs_an_entry(backend, kernel, inputs):
        return kernel.function
    function, collect, build = kernel.function, _collector(backend, kernel), unflatten

    def entry(*flat: Any) -> Any:
        # `rebind` swaps this closure's cells, and so `itself` for the copy that can swap classes.
        arguments = build(flat, getattr(itself, "counterpart", lambda part: part))
        return collect(function(*arguments), arguments)

    # The function's own globals tell `rebind` whose code to follow.
    itself = FunctionType(entry.__code__, function.__globals__, closure=entry.__closure__)
    return itself


def convention_for(
    backend: Backend, kernel: Kernel, function: Function, inputs: Arguments
) -> Convention:
    """Return the convention of a kernel's compiled function or port."""
    computation, structure = kernel.computation, structure_of(inputs)
    changes = bool(computation.changes or computation.returned_changes)
    writes = changes and not backend.immutable_arrays
    if _needs_an_entry(backend, kernel, inputs):
        return Convention(spoils_inputs=writes)
    ported = kernel.port is not None
    is_flat = not (computation.changes or computation.returns_objects)
    collect = None if is_flat else _collector(backend, kernel)
    if structure is None:
        return Convention(ported, collect=collect, spoils_inputs=writes)

    converters: list[Function] = [
        (lambda part: part) if ported else partial(backend.counterpart, function)
    ]
    if not backend.takes_any_dtype:
        converters.append(backend.sparse_matrix if _has_sparse(backend) else SparseParts.by_name)
    spoils = changes or computation.changes_objects or bool(computation.own_arguments)
    return Convention(ported, lambda flat: unflatten(flat, *converters), collect, spoils)


def why_not_passed(backend: Backend, kernel: Kernel, inputs: Arguments) -> str | None:
    """Say why a backend cannot be given these inputs, and what to do, if that is so."""
    if backend.takes_any_dtype or not kernel.takes_ports:
        return None
    for array in filter(is_array, inputs):
        if array.dtype.names:
            return (
                "an input is a structured array, which this library does not have; "
                "pass a dict with one array for each field"
            )
        if array.dtype.kind in "SUMm":
            return (
                f"an input has the dtype {array.dtype.name}, and this library's arrays hold only "
                "numbers; pass integer codes in its place"
            )
    if kernel.port or (structure := structure_of(inputs)) is None:
        return None
    if structure.closed:
        return (
            f"an input has the class {structure.closed[0]}, which arraybench cannot move to "
            "this library; pass plain numeric arrays in its place"
        )
    if structure.sparse and not _has_sparse(backend):
        return (
            f"an input is a {structure.sparse[0]}, and arraybench does not convert SciPy's sparse "
            "matrices for this library; add a port, which gets the matrix's shape and its arrays "
            "under SciPy's names, such as .data, .indices and .indptr"
        )
    return None


def _has_sparse(backend: Backend) -> bool:
    return type(backend).sparse_matrix is not Backend.sparse_matrix


def _needs_an_entry(backend: Backend, kernel: Kernel, inputs: Arguments) -> bool:
    computation = kernel.computation
    has_objects = computation.changes or computation.returns_objects or structure_of(inputs)
    return bool(has_objects) and not kernel.port and not backend.takes_objects


def _collector(backend: Backend, kernel: Kernel) -> _Collect:
    computation = kernel.computation
    # A variant, or a port whose arrays cannot change, may return the new values instead.
    may_return_them = backend.immutable_arrays if kernel.port else kernel.is_variant

    def collect(returned: Any, arguments: Arguments) -> tuple[Any, ...]:
        if may_return_them:
            numbers = returned_numbers(computation, returned)
            if len(numbers) >= computation.result_count:
                return numbers
        return results_of(computation, returned, arguments)

    return collect
