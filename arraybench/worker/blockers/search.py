"""Try each statement of a function alone on a backend, and collect those that it refuses.

A line is left out wherever there is doubt, since the list says what the user must change.
"""

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np

from arraybench import units
from arraybench.adapter.base import Backend
from arraybench.adapter.user_code import UserCode
from arraybench.kernels.model import Computation, Kernel, is_array
from arraybench.modes import RESIDENT
from arraybench.protocol import Blockers
from arraybench.results.quoted_lines import BlockingLine
from arraybench.user.flattening import unflatten
from arraybench.worker.blockers.probes import Probe, is_constant, make_probe
from arraybench.worker.blockers.tracing import Step, Trace
from arraybench.worker.calls import Operands, copies, make_call
from arraybench.worker.conventions import compile_kernel, convention_for, why_not_passed
from arraybench.worker.error_messages import Diagnosis, diagnose, is_device_fault
from arraybench.worker.timing import time_calls
from arraybench.worker.validation.reference import make_inputs, other_values

# The share of the time that each of the two calls on NumPy may be traced for.
_TRACED_SHARE = 1 / 8
_EMPTY = ("[]", "{}", "list()", "dict()", "set()")


class BlockerSearch:
    """The search for the lines of one user's function that one backend cannot run."""

    def __init__(self, backend: Backend, kernel: Kernel, dtype: str) -> None:
        self._backend = backend
        self._kernel = kernel
        self._dtype = dtype

    def run(self, seconds: float, begin_step: Callable[[], None] = lambda: None) -> Blockers:
        """Try each statement after a call of `begin_step`, and start none after `seconds`."""
        deadline, computation = monotonic() + seconds, self._kernel.computation
        inputs = make_inputs(computation, self._dtype, computation.odd_size, seed=1)
        trace = Trace(self._kernel.function, inputs, monotonic() + _TRACED_SHARE * seconds)
        others: dict[Any, Step] = {}
        with suppress(Exception):  # the other values need not be valid
            until = monotonic() + _TRACED_SHARE * seconds
            others = Trace(self._kernel.function, other_values(inputs), until).steps
        found: dict[Any, BlockingLine] = {}
        steps = sorted(trace.steps.items(), key=lambda each: _cost_order(each[1]))
        for count, (key, step) in enumerate(steps):
            begin_step()
            if monotonic() > deadline:
                unfinished = (
                    f"it stopped after {units.seconds(seconds)}, at {count} of "
                    f"{len(trace.steps)} statements; raise the timeout"
                )
                return Blockers(sorted(found.values()), unfinished)
            if step.place not in found and (told := self._refusal(step, others.get(key))):
                found[step.place] = replace(told, place=step.place).blocking_line()
        unfinished = "the function is too slow or its arrays are too large to trace to its end"
        return Blockers(sorted(found.values()), None if trace.is_whole else unfinished)

    def _refusal(self, step: Step, other: Step | None) -> Diagnosis | None:
        """Say why the backend refuses a statement, unless running it alone may be the cause."""
        if _makes_an_empty_container(step) or (
            self._backend.translates and _uses_a_selection(step)
        ):
            return None
        try:
            probe = make_probe(step)
            if probe.function(*unflatten(copies(probe.inputs))) is not None:  # it yields
                return None
        except Exception:  # such as a call of super(), which needs its class
            return None
        if why_not_passed(self._backend, self._as_kernel(probe), probe.inputs):
            return None
        if (error := self._error_of(probe)) is None or self._backend.is_out_of_memory(error):
            return None
        told = diagnose(error, probe.function, self._backend)
        # The statements of a helper have their own turns.
        if not told.is_limit or (told.place and told.place.file != probe.file):
            return None
        # The library may refuse as an argument what it takes as a local variable.
        if self._error_of(make_probe(step, only_reads=True)):
            return None
        # In the whole function, a compiler may know the values that do not depend on the inputs.
        fixed = [name for name in step.values if _is_fixed(name, step, other)]
        if fixed and not self._error_of(make_probe(step, fixed)):
            return None
        # A translation may be able to change an array only if no caller can see it.
        changed = _arrays_assigned_to(step) if self._backend.translates else []
        return None if changed and not self._error_of(make_probe(step, copied=changed)) else told

    def _error_of(self, probe: Probe) -> Exception | None:
        backend, kernel = self._backend, self._as_kernel(probe)
        try:
            function = compile_kernel(backend, kernel, self._dtype, probe.inputs)
            convention = convention_for(backend, kernel, function, probe.inputs)
            operands = Operands(backend, probe.inputs, True, convention)
            time_calls(make_call(backend, function, operands, RESIDENT), 1)
        except Exception as error:
            if is_device_fault(error):
                raise
            return error
        return None

    def _as_kernel(self, probe: Probe) -> Kernel:
        computation = Computation(
            name=probe.file,
            inputs=lambda *_: probe.inputs,
            reference=probe.function,
            sizes=(),
            returns_objects=True,
            draws=self._kernel.computation.draws,
        )
        return Kernel(probe.file, probe.function, computation, takes_ports=True)


def _cost_order(step: Step) -> int:
    """Put calls first, as the likeliest refusals, but last if they compile a whole helper."""
    names = step.namespace | step.values
    calls = [each.func for each in ast.walk(step.node) if isinstance(each, ast.Call)]
    if any(UserCode().holds(names.get(each.id)) for each in calls if isinstance(each, ast.Name)):
        return 2
    return 0 if calls else 1


def _arrays_assigned_to(step: Step) -> list[str]:
    parts = (
        each for each in ast.walk(step.node) if isinstance(each, ast.Attribute | ast.Subscript)
    )
    names = (ast.unparse(each.value) for each in parts if isinstance(each.ctx, ast.Store))
    return [name for name in names if is_array(step.values.get(name))]


def _is_fixed(name: str, step: Step, other: Step | None) -> bool:
    """Tell whether a variable is the same for other inputs, or may be."""
    value = step.values[name]
    if is_constant(value):
        return False
    if other is None:
        return isinstance(value, np.generic)
    try:
        np.testing.assert_equal(value, other.values[name])
    except Exception:  # they differ, or cannot be compared
        return False
    return True


def _makes_an_empty_container(step: Step) -> bool:
    """Tell whether a step makes a container whose type a compiler learns from later statements."""
    parts = (each for each in ast.walk(step.node) if isinstance(each, ast.expr))
    return any(ast.unparse(each) in _EMPTY for each in parts)


def _uses_a_selection(step: Step) -> bool:
    """Tell whether a step reads a mask, and what an earlier statement may have selected by it.

    A translation can keep such a selection at its full size, but only if it sees both statements.
    """
    arrays = [each for each in step.values.values() if is_array(each) and each.ndim]
    counts = {int(each.sum()) for each in arrays if each.dtype == bool and not each.all()}
    return any(len(each) in counts for each in arrays)
