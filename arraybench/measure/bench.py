"""Measure points on one backend, inside a worker."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

from arraybench.adapter.base import Backend, Function, Unsupported
from arraybench.kernels import KERNELS
from arraybench.kernels.model import Arrays
from arraybench.measure.modes import Operands, Outputs, make_call, observe
from arraybench.measure.protocol import Job, Reply, note_call, one_line
from arraybench.measure.quiet import wait_for_idle_threads
from arraybench.measure.references import References, make_inputs
from arraybench.measure.timing import sample, time_calls
from arraybench.measure.validation import (
    ODD_SIZE,
    Judgement,
    judge,
    judge_precision,
    judge_small_cases,
    worst,
)
from arraybench.results.model import Key, Status


class Bench:
    def __init__(
        self, backend: Backend, references: References, announce: Callable[[str], None]
    ) -> None:
        self._backend = backend
        self._references = references
        self._announce = announce
        self._functions: dict[tuple[str, str], Function] = {}
        self._small_cases: dict[tuple[str, str, str], Judgement] = {}
        self._operands: dict[tuple[str, str, int], Operands] = {}
        self._ran_last: Function | None = None
        self._sizes_called: dict[tuple[Function, str], set[int]] = defaultdict(set)

    def measure(self, job: Job) -> Reply:
        try:
            return self._measure(job)
        except Unsupported as error:
            return Reply(Status.UNSUPPORTED, one_line(str(error)))
        except Exception as error:
            self._operands.clear()
            if self._backend.is_out_of_memory(error):
                reason = f"too large: out of memory at size {job.key.size:,}; choose a smaller size"
                return Reply(Status.SKIPPED, reason)
            return Reply(Status.FAILED, one_line(f"{type(error).__name__}: {error}"))

    def _measure(self, job: Job) -> Reply:
        key, backend = job.key, self._backend
        operands = self._operands_for(key)
        operands.placed(key.mode)
        # A function's own threads, still spinning from its last size, are no disturbance.
        repeated = self._ran_last and self._ran_last is self._functions.get((key.kernel, key.dtype))
        if backend.device == "cpu" and not repeated:
            wait_for_idle_threads()
        self._ran_last = None

        self._announce("its first call, which includes compilation")
        start = perf_counter()
        function = self._function_for(key)
        call = make_call(backend, function, operands, key.mode)
        time_calls(call, 1)
        first_call_s = perf_counter() - start
        caches = note_call(self._sizes_called[function, key.dtype], key.size)

        self._announce("timing")
        number, seconds = sample(call)
        if not job.validate:
            self._ran_last = function
            return Reply(Status.OK, number=number, seconds=seconds)

        # After the timing, so that it cannot disturb it, and sees what repeated calls return.
        self._announce("validation")
        verdict = self._judge(key, function, operands)
        if not verdict.status.is_timed:
            return Reply(verdict.status, verdict.reason, verdict.error)
        return Reply(
            verdict.status, verdict.reason, verdict.error, first_call_s, caches, number, seconds
        )

    def _operands_for(self, key: Key) -> Operands:
        computation = KERNELS[key.kernel].computation
        shared_by = (computation.name, key.dtype, key.size)
        if shared_by not in self._operands:
            self._operands.clear()
            inputs = make_inputs(computation, key.dtype, key.size, seed=0)
            self._operands[shared_by] = Operands(self._backend, inputs)
        return self._operands[shared_by]

    def _function_for(self, key: Key) -> Function:
        if (key.kernel, key.dtype) not in self._functions:
            self._functions[key.kernel, key.dtype] = self._backend.compile(
                key.kernel, KERNELS[key.kernel].function, key.dtype
            )
        return self._functions[key.kernel, key.dtype]

    def _judge(self, key: Key, function: Function, operands: Operands) -> Judgement:
        backend, kernel = self._backend, KERNELS[key.kernel]
        expected = self._references.get(kernel.computation, key.dtype, key.size, operands.host)
        outputs = observe(backend, function, operands, key.mode)
        at_size = judge(outputs, expected, key.dtype, backend.device, strict=False)
        if at_size.status is Status.WRONG:
            return at_size

        def run(inputs: Arrays) -> Outputs:
            return observe(backend, function, Operands(backend, inputs), key.mode)

        series = (key.kernel, key.dtype, key.mode)
        if series not in self._small_cases:
            self._small_cases[series] = judge_small_cases(kernel, key.dtype, backend.device, run)
            self._sizes_called[function, key.dtype].add(ODD_SIZE)
        precision = judge_precision(kernel.computation, key.dtype, key.size, run)
        return replace(worst([at_size, self._small_cases[series], precision]), error=at_size.error)
