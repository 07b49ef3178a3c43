"""Measure points on one backend, inside a worker."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from time import perf_counter
from typing import Protocol

from arraybench.adapter.base import Backend, Function, Unsupported
from arraybench.adapter.user_code import without_compiler
from arraybench.kernels.model import Arguments, Kernel, is_array
from arraybench.kernels.registry import KERNELS
from arraybench.modes import CPU, RESIDENT
from arraybench.protocol import (
    MeasureBreakdown,
    MeasureCeiling,
    MeasureLink,
    MeasureMemory,
    MeasurePower,
    MeasureTime,
    Precompile,
    Reply,
    Work,
    note_call,
    one_line,
)
from arraybench.results.model import Key, Series, Status
from arraybench.system.nvml import Gpu
from arraybench.system.threads import bound_to_cores, thread_times, wait_for_idle_threads
from arraybench.worker.breakdown import Inspection
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.ceilings import measure_ceiling, peer_rate
from arraybench.worker.error_messages import describe_error, plugin_limit
from arraybench.worker.precompile import prepare
from arraybench.worker.timing import sample_with_load, time_calls
from arraybench.worker.validation.checks import Validator, watch_inputs
from arraybench.worker.validation.reference import References, make_inputs
from arraybench.worker.validation.tolerances import ValidationResult


class Announce(Protocol):
    def __call__(self, phase: str, advice: str | None = None) -> None:
        """Tell the parent what is under way, and what to advise if it runs out of time."""


class PointMeasurer:
    def __init__(
        self,
        backend: Backend,
        references: References,
        announce: Announce,
        kernels: Mapping[str, Kernel] = KERNELS,
    ) -> None:
        self._kernels = kernels
        self._backend = backend
        self._references = references
        self._announce = announce
        self._functions: dict[tuple[str, str], Function] = {}
        self._trials: dict[Series, Validator] = {}
        self._operands: dict[tuple[str, str, int], Operands] = {}
        # For the current operands only.
        self._replies: dict[tuple[Function, str, bool], Reply] = {}
        self._inspection = Inspection(backend)
        self._ran_last: Function | None = None
        self._sizes_called: dict[tuple[Function, str], set[int]] = defaultdict(set)
        self._mutating: set[Function] = set()
        self._prepared: set[Key] = set()

    def measure(self, job: Work) -> Reply:
        if isinstance(job, MeasureMemory | MeasureBreakdown | MeasurePower):
            return self._inspect(job)
        if isinstance(job, Precompile):
            return self._prepare(job)
        try:
            return self._measure(job) if isinstance(job, MeasureTime) else self._probe(job)
        except Exception as error:
            self._operands.clear()
            return self._account(error, job.key if isinstance(job, MeasureTime) else None)

    def _account(self, error: Exception, key: Key | None) -> Reply:
        if self._backend.is_out_of_memory(error):
            if key is None:
                return Reply(Status.SKIPPED, "out of memory")
            reason = f"too large: out of memory at size {key.size:,}; choose a smaller size"
            return Reply(Status.SKIPPED, reason)
        if key and (kernel := self._kernels[key.kernel]).is_users:
            return describe_error(error, kernel, self._backend, key.backend)
        if isinstance(error, Unsupported):
            return Reply(Status.UNSUPPORTED, one_line(str(error)))
        if key and (limit := plugin_limit(error, kernel, self._backend)):
            return limit
        return Reply(Status.FAILED, one_line(f"{type(error).__name__}: {error}"))

    def _probe(self, probe: MeasureCeiling | MeasureLink) -> Reply:
        self._operands.clear()
        self._ran_last = None
        self._announce("a probe")
        if isinstance(probe, MeasureLink):
            return Reply(Status.OK, ceiling=peer_rate(self._backend, probe.source, probe.target))
        return Reply(Status.OK, ceiling=measure_ceiling(self._backend, probe))

    def _prepare(self, job: Precompile) -> Reply:
        if not job.references:
            self._prepared.update(job.keys)
            return Reply(Status.OK, seconds=prepare(self._backend, job.keys, self._function_for))
        for key in job.keys:
            with suppress(MemoryError):  # the point's own turn reports it
                computation = self._kernels[key.kernel].computation
                self._references.get(computation, key.dtype, key.size, self._operands_for(key).host)
        return Reply(Status.OK)

    def _inspect(self, job: MeasureMemory | MeasureBreakdown | MeasurePower) -> Reply:
        self._announce("inspecting a point")
        with suppress(Exception):  # a time is worth having without it
            operands = self._operands_for(job.key)
            function = self._function_for(job.key, operands.host)
            if function in self._mutating:
                operands = self._disposable(operands)
            return self._inspection.answer(job, self._kernel_for(job.key), function, operands)
        return Reply(Status.OK)

    def _kernel_for(self, key: Key) -> Kernel:
        """What this backend runs under the key's name."""
        kernel = self._kernels[key.kernel]
        precision = kernel.computation.precision
        if precision and not self._backend.offers(precision):
            raise Unsupported(f"it offers no {precision} matrix product here; see matmul")
        is_plain_here = kernel.form_of and kernel.name not in self._backend.tuned_forms
        return self._kernels[kernel.form_of or ""] if is_plain_here else kernel

    def _measure(self, job: MeasureTime) -> Reply:
        kernel, operands = self._kernel_for(job.key), self._operands_for(job.key)
        written = without_compiler(kernel.port or kernel.function)
        advice = self._backend.compile_advice(_name_of(kernel), written)
        self._announce("its first call, which includes compilation", advice)
        start = perf_counter()
        function = self._function_for(job.key, operands.host)
        compile_s = perf_counter() - start
        # Kernels that are one function on this backend are one measurement, not two rivals.
        same = (function, job.key.mode, job.validate)
        if same not in self._replies:
            self._replies[same] = self._measure_anew(job, function, operands, compile_s, advice)
        return self._replies[same]

    def _measure_anew(
        self,
        job: MeasureTime,
        function: Function,
        operands: Operands,
        compile_s: float,
        advice: str | None,
    ) -> Reply:
        key, backend = job.key, self._backend
        if job.mutates or function in self._mutating:
            operands = self._disposable(operands)
        call = make_call(backend, function, operands, key.mode)
        intact = self._watch(job, function, operands)
        # A function's own threads, still spinning from its last size, are no disturbance.
        if backend.device == CPU and function is not self._ran_last:
            wait_for_idle_threads()
        self._ran_last = None

        # An asynchronous library's threads sleep and share out work, so they need no binding.
        before = None if backend.asynchronous else thread_times()
        # A worker that replaces a lost one has loaded nothing yet.
        is_ready = not job.warms_up and key in self._prepared
        first_call_s = None if is_ready else compile_s + time_calls(call, 1)
        caches = note_call(self._sizes_called[function, key.dtype], key.size)
        if not intact():
            self._mutating.add(function)
            self._operands.clear()
            operands = self._disposable(self._operands_for(key))
            call = make_call(backend, function, operands, key.mode)

        card = None if job.card is None else Gpu(job.card)
        with nullcontext() if before is None else bound_to_cores(before):
            self._announce("timing")
            number, seconds, cores, yardstick_s = sample_with_load(call)
        timed = Reply(
            Status.OK, number=number, seconds=seconds, cores=cores, yardstick_s=yardstick_s
        )
        timed.card = asdict(card.state()) if card else None
        timed.first_call_s, timed.advice = first_call_s, advice
        if not job.validate:
            self._ran_last = function
            return timed

        # After the timing, so that it cannot disturb it, and sees what repeated calls return.
        self._announce("validation", advice)
        verdict = self._judge(key, function, operands)
        if not verdict.status.is_timed:
            return Reply(verdict.status, verdict.reason, verdict.error)
        timed.first_call_caches = caches
        return replace(timed, **asdict(verdict), mutates=operands.disposable)

    def _watch(
        self, job: MeasureTime, function: Function, operands: Operands
    ) -> Callable[[], bool]:
        """Only a resident call can spoil the next one: the other modes upload anew each time."""
        safe = operands.disposable or self._backend.immutable_arrays or job.key.mode != RESIDENT
        if safe or job.mutates is not None:
            return lambda: True
        is_first_size = not self._sizes_called[function, job.key.dtype]
        return watch_inputs(self._backend, operands, whole=is_first_size)

    def _operands_for(self, key: Key) -> Operands:
        kernel = self._kernels[key.kernel]
        shared_by = (kernel.computation.name, key.dtype, key.size)
        if shared_by not in self._operands:
            self._operands.clear()
            self._replies.clear()
            self._inspection.forget()
            inputs = make_inputs(kernel.computation, key.dtype, key.size, seed=0)
            ported = kernel.port is not None
            self._operands[shared_by] = Operands(self._backend, inputs, ported=ported)
        return self._operands[shared_by]

    def _disposable(self, operands: Operands) -> Operands:
        return Operands(self._backend, operands.host, True, operands.ported)

    def _function_for(self, key: Key, inputs: Arguments) -> Function:
        kernel = self._kernel_for(key)
        if (kernel.name, key.dtype) not in self._functions:
            function = kernel.port or self._compile(kernel, key.dtype, inputs)
            self._functions[kernel.name, key.dtype] = function
        return self._functions[kernel.name, key.dtype]

    def _compile(self, kernel: Kernel, dtype: str, inputs: Arguments) -> Function:
        what = _name_of(kernel), kernel.function, dtype
        if plain := tuple(position for position, each in enumerate(inputs) if not is_array(each)):
            return self._backend.compile_with_constants(*what, plain)
        return self._backend.compile(*what)

    def _judge(self, key: Key, function: Function, operands: Operands) -> ValidationResult:
        kernel, series = self._kernels[key.kernel], Series.of(key)
        if series not in self._trials:
            self._trials[series] = Validator(self._backend, kernel, function, key, self._references)
        verdict = self._trials[series].judge(key.size, operands)
        self._sizes_called[function, key.dtype].add(kernel.computation.odd_size)
        return verdict


def _name_of(kernel: Kernel) -> str:
    """For an adapter, which must not take a user's `loop` for the one that it has a spelling of."""
    return f"user:{kernel.name}" if kernel.is_users else kernel.name
