"""Run a script's calls on their backends, and compare some of them with NumPy's.

The clock runs only for what a ported script would do: import, compilation, transfers and calls.
"""

import inspect
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.adapter.registry import load_backend
from arraybench.dtypes import precision_of
from arraybench.kernels.model import Arguments, Kernel, is_array
from arraybench.privacy import one_line
from arraybench.residency import LoggedCall, needed_downloads
from arraybench.results.model import Status
from arraybench.results.script import CheckedFunction
from arraybench.script_protocol import Swap
from arraybench.user.building import Call
from arraybench.user.captured import CallLayout, described, marked
from arraybench.user.flattening import flatten
from arraybench.user.nested import as_tuple
from arraybench.worker.calls import Outputs, copies, on_device, writable_downloads
from arraybench.worker.conventions import compile_kernel, convention_for
from arraybench.worker.error_messages import failure_of
from arraybench.worker.script.clock import ScriptClock
from arraybench.worker.script.device_arrays import DeviceArrays
from arraybench.worker.script.result_layout import ResultLayout
from arraybench.worker.script.signatures import leaves_of, signature_of
from arraybench.worker.validation.expected import Expected, Outline
from arraybench.worker.validation.reference import as_arrays, in_float64
from arraybench.worker.validation.tolerances import judge


class Ports:
    """The swapped functions of one script. Its methods are called with the clock stopped."""

    def __init__(self, clock: ScriptClock, translates: bool) -> None:
        self._clock, self._translates = clock, translates
        self._arrays = DeviceArrays(clock)
        self._backends: dict[tuple[str, str], Backend] = {}
        self._ports: dict[tuple[str, tuple[str | None, ...]], _Port] = {}
        self._calls: list[tuple[LoggedCall, float]] = []

    def call(
        self,
        swap: Swap,
        found: CheckedFunction,
        function: FunctionType,
        arguments: Arguments,
        keywords: dict[str, Any],
    ) -> tuple[bool, Any]:
        """Return whether a call was made, and its result. Any problem goes into `found`."""
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
        except TypeError:  # the function itself says so
            return False, None
        bound.apply_defaults()
        layout, backend = CallLayout.of(function, bound.arguments), None
        found.calls += 1
        try:
            backend = self._backend_for(swap)
            if (key := (swap.name, tuple(layout.names))) not in self._ports:
                self._ports[key] = _Port(swap, function, layout, backend, self._clock)
            return True, self._call(self._ports[key], found, layout.values)
        except _Differs as error:
            found.problem = one_line(f"in call {found.calls:,}, {error}")
            return True, error.returned
        except Exception as error:
            cause = failure_of(error, backend).reason if backend else str(error)
            found.problem = one_line(f"in call {found.calls:,}, {cause}")
            return False, None

    def spared_seconds(self) -> float:
        """Return the time of the downloads that the script would not have needed."""
        calls = list(self._calls)
        needed = needed_downloads([call for call, _ in calls])
        return sum(
            seconds * (1 - nbytes / (sum(each.nbytes for each in call.outputs) or 1))
            for (call, seconds), nbytes in zip(calls, needed, strict=True)
            if call.outputs
        )

    def _backend_for(self, swap: Swap) -> Backend:
        key = swap.backend, swap.name
        if key not in self._backends:
            shared = [b for (name, _), b in self._backends.items() if name == swap.backend]
            # An adapter that replays calls keeps only its latest function's.
            if shared and not shared[0].replays_calls:
                return self._backends.setdefault(key, shared[0])
            backend = load_backend(swap.backend)
            backend.translates &= self._translates
            with self._clock.running():
                backend.open()
            self._backends[key] = backend
        return self._backends[key]

    def _call(self, port: "_Port", found: CheckedFunction, values: list[Any]) -> Any:
        flat = flatten(marked(values, port.kernel.computation.varying))
        start, backend = self._clock.now(), port.backend
        found.draws = port.kernel.computation.draws
        # The reference needs the arguments as they are before the call.
        before = copies(flat) if port.is_to_compare(found.calls, values) else None
        layout = ResultLayout(port.kernel.computation, before) if before else port.layout
        try:
            placed, inputs = self._arrays.upload(backend, flat)
            outputs = port.run(flat, placed)
            with self._clock.running():
                began = self._clock.now()
                results = writable_downloads(backend, outputs)
            download_s = self._clock.now() - began
            if before is not None and layout is not None:
                port.layout, found.compared = layout, found.compared + 1
                found.error = max(found.error, port.compare(before, layout, results))
            assert layout is not None
            returned, arrays = layout.hand_back(results, values, flat)
        except Exception as error:
            if before is None or layout is None:
                raise
            # The backend may have written into the script's own arrays.
            reason = error if isinstance(error, _Differs) else failure_of(error, backend).reason
            raise _Differs(str(reason), layout.hand_back_numpys(values, flat)) from error
        kept = self._arrays.keep(backend, arrays, outputs)
        call = LoggedCall(found.name, start, self._clock.now(), inputs, kept)
        self._calls.append((call, download_s))
        found.seconds += call.end - call.start
        return returned


class _Differs(Exception):
    """A compared call has failed on its backend. The script gets what NumPy `returned`."""

    def __init__(self, reason: str, returned: Any = None) -> None:
        super().__init__(reason)
        self.returned = returned


class _Port:
    """One function on one backend."""

    def __init__(
        self,
        swap: Swap,
        function: FunctionType,
        layout: CallLayout,
        backend: Backend,
        clock: ScriptClock,
    ) -> None:
        self._swap, self.backend, self._clock = swap, backend, clock
        callee, given = described(function, {1: layout}, swap.trial["varying"])
        kernel = Call(swap.name, callee, callee.declared, given, {}, swap.backend).kernel
        # The layout holds the script's arrays, which must not outlive their call.
        computation = replace(kernel.computation, inputs=lambda *_: (), **swap.trial)
        self.kernel: Kernel = replace(kernel, computation=computation)
        self.layout: ResultLayout | None = None
        self._function: Function | None = None
        self._types: set[int] = set()

    def is_to_compare(self, number: int, values: list[Any]) -> bool:
        """Choose the calls numbered by a power of two, the last, and any with new types."""
        types = 0
        if self._swap.type_count > 1:
            types = signature_of(list(leaves_of(_named(values)))).types
        is_new, self._types = types not in self._types, self._types | {types}
        is_due = number.bit_count() == 1 or number == self._swap.calls
        return is_new or is_due or not (self.layout and self.layout.is_reusable)

    def run(self, flat: Arguments, placed: Arguments) -> tuple[Any, ...]:
        """Make the call on uploaded arguments, and wait for all its results."""
        backend = self.backend
        if self._function is None:
            with self._clock.running():
                self._function = compile_kernel(backend, self.kernel, self._swap.dtype, flat)
        convention = convention_for(backend, self.kernel, self._function, flat)
        arguments, whole = convention.unflatten(placed), convention.with_results(self._function)
        if not backend.asynchronous:
            with self._clock.running():
                returned = self._function(*arguments)
            return as_tuple(convention.with_results(lambda *_: returned)(*arguments))
        with self._clock.running():
            outputs = as_tuple(whole(*arguments))
            backend.wait(on_device(outputs))
        return outputs

    def compare(self, inputs: Arguments, layout: ResultLayout, results: tuple[Any, ...]) -> float:
        """Return the relative error of a call's results, or raise `_Differs`."""
        arrays, own = as_arrays(results), as_arrays(layout.results)
        if self.kernel.computation.draws:
            if [each.ndim for each in arrays] != [each.ndim for each in own]:
                raise _Differs("its results have other shapes than NumPy's")
            return 0.0
        computation = replace(self.kernel.computation, inputs=lambda *_: inputs, is_steady=False)
        kernel, dtype = replace(self.kernel, computation=computation), self._swap.dtype
        is_narrow = any(is_array(a) and a.dtype.name in ("float32", "complex64") for a in inputs)
        right = in_float64(computation, inputs) if is_narrow else own
        expected = Expected(kernel, precision_of(dtype), inputs, right, Outline(kernel, dtype))
        # Their dtypes and their device were checked when the function was measured.
        outputs = Outputs(tuple(map(np.asarray, arrays)), (None,) * len(arrays))
        if (result := judge(outputs, expected, self.backend, strict=False)).status is not Status.OK:
            raise _Differs(result.reason or "its result differs from NumPy's")
        return result.error or 0.0


def _named(values: list[Any]) -> dict[str, Any]:
    return {str(position): value for position, value in enumerate(values)}
