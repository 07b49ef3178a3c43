"""Make a user's function into a kernel."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.adapter.user_code import without_compiler
from arraybench.dtypes import precision_of
from arraybench.errors import InputError, first_line
from arraybench.kernels.model import ODD_SIZE, Arguments, Computation, Kernel, is_array, on_arrays
from arraybench.user.binding import (
    Slot,
    check_slots,
    needs_a_wrapper,
    slots_of,
    with_defaults,
    wrapper,
)
from arraybench.user.callables import Callee, callee_of
from arraybench.user.declare import Declaration, declared_copy
from arraybench.user.flattening import flatten, structure_of
from arraybench.user.formulas import Values
from arraybench.user.given import Asked, Given, given_by
from arraybench.user.nested import numbers_in
from arraybench.user.parameters import kernel_name


def build_kernel(name: str, given: Function, args: Sequence[str], backend: str) -> Kernel:
    """Build a backend's kernel from a user's function. Any `args` replace its declared inputs."""
    callee = callee_of(given)
    values = given_by(callee.declared, Asked(args))
    return Call(name, callee, callee.declared, values, {}, backend).kernel


@dataclass(frozen=True)
class Call:
    """How one backend calls a user's function with the given values."""

    name: str
    callee: Callee
    # The declaration that has the sizes and tolerances, which for a variant is the first's.
    declared: Declaration
    given: Given
    parameters: Values
    backend: str
    # The names of given values that are for other variants alone.
    left_out: Collection[str] = ()

    @cached_property
    def kernel(self) -> Kernel:
        """Return the kernel, with itself as its reference."""
        name, sizes = kernel_name(self.name, self.parameters), self.declared.sizes
        if self.given.names is not None:
            check_slots(self.name, self.callee, self.slots)
        largest, is_captured = self.given.largest, self.given.varying is not None
        if largest is not None and len(sizes) != 1 and not is_captured:
            bound = numbers_in([slot.value for slot in self.slots if slot.is_bound], [])
            sizes = (max([largest, *(each.size for _, each in bound if is_array(each))]),)
        computation = Computation(
            name=name,
            inputs=self._inputs,
            reference=self._function,
            sizes=sizes,
            dtypes=tuple(self.given.inputs),
            has_one_size=largest is not None,
            is_captured=is_captured,
            varying=self.given.varying or [],
            tolerance=self.declared.tolerance,
        )
        port = self._port and self._adapted(self._port)
        return Kernel(name, self._function, computation, steps=None, takes_ports=True, port=port)

    @cached_property
    def slots(self) -> list[Slot]:
        """List what the function is called with."""
        names = self.given.names
        return self._slots_for([None] * self._count() if names is None else names)

    @property
    def parameters_used(self) -> set[str]:
        """Return the names in `--param` that its given values depend on, or that it is passed."""
        passed = (
            s.name for s in self.slots if s.index is None and not (s.is_bound or s.is_default)
        )
        return {*self.given.variables, *filter(None, passed)}

    @property
    def arguments(self) -> list[Slot]:
        """List the slots that are the kernel's arguments."""
        return [slot for slot in self.slots if not slot.is_code]

    @property
    def _known_slots(self) -> list[Slot]:
        """Return the slots that decide on a wrapper, without calling `inputs` if that will do."""
        has_names = self.given.names or self.parameters or self.callee.keywords
        return self.slots if has_names else self._slots_for([])

    def _slots_for(self, names: Sequence[str | None]) -> list[Slot]:
        slots = slots_of(self.callee, names, self.parameters)
        slots = [slot for slot in slots if not (slot.by_name and slot.name in self.left_out)]
        # A port has a signature of its own.
        is_complete = self._port or needs_a_wrapper(self.callee, slots)
        return slots if is_complete else with_defaults(self.callee, slots)

    def _inputs(self, size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        # Results are headed with the inputs' own dtype, which need not be one that was asked for.
        make = self.given.inputs.get(dtype) or self.given.inputs[self._asked_for(dtype)]
        values = make(size, rng, precision_of(dtype))
        slots = self._slots_for(self.given.names or [None] * len(values))
        flat = flatten([_value(slot, values) for slot in slots if not slot.is_code])
        # An object may be the user's only one, as that of a bound method is.
        return on_arrays(copy_with_strides, flat) if structure_of(flat) else flat

    def _asked_for(self, dtype: str) -> str:
        offered = self.given.inputs
        return next((each for each in offered if each == precision_of(dtype)), max(offered))

    @cached_property
    def _function(self) -> Function:
        if needs_a_wrapper(self.callee, self._known_slots):
            function: Function = wrapper(self.name, self.callee.function, self.slots, self.slots)
        else:
            function = declared_copy(self.callee.function)
        # Advice quotes this name, so it has nothing that only tells kernels apart.
        function.__name__ = re.sub(r"^(\w+\.)+(?=[^\W\d])|#\d+$", "", self.name)
        return function

    @property
    def _port(self) -> Function | None:
        return self.callee.declared.port_for(self.backend)

    def _adapted(self, port: Function) -> Function:
        """Return a port as a function of the kernel's arguments, which it usually is already."""
        slots = self._known_slots
        is_outer = any(port is each for each in self.callee.outer_ports)
        if is_outer and isinstance(written := without_compiler(port), FunctionType):
            # A port with more parameters asks for the bound values too, as a method's object.
            needed = written.__code__.co_argcount - len(written.__defaults__ or ())
            is_outer = needed <= sum(not (s.is_bound or s.is_default) for s in self.slots)
        if not any(slot.by_name or slot.is_code or (is_outer and slot.is_bound) for slot in slots):
            return port
        passed = [slot for slot in self.slots if not (is_outer and slot.is_bound)]
        while passed and passed[-1].is_default:
            passed.pop()
        return wrapper(self.name, port, self.slots, passed)

    def _count(self) -> int:
        """Count the values that a declared `inputs` returns, at the first size that it accepts."""
        dtype = max(self.given.inputs)
        for size in (ODD_SIZE, 64, *self.declared.sizes, 4096):
            try:
                return len(
                    self.given.inputs[dtype](size, np.random.default_rng(0), precision_of(dtype))
                )
            except Exception as error:
                cause = f"{type(error).__name__}: {first_line(error)}"
        raise InputError(f"the inputs of {self.name} raised {cause}; correct them")


def _value(slot: Slot, given: Arguments) -> Any:
    if slot.index is not None:
        return given[slot.index]
    # A kernel may write to its arguments.
    return copy_with_strides(slot.value) if type(slot.value) is np.ndarray else slot.value
