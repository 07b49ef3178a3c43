"""Time the pieces of a GPU's call apart, so that their sum can be held against the whole."""

from collections.abc import Callable
from dataclasses import asdict, replace
from statistics import median
from time import perf_counter
from typing import Any

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import Kernel
from arraybench.modes import PINNED, RESIDENT
from arraybench.protocol import SAMPLING_S, MeasureBreakdown, MeasureMemory, MeasurePower, Reply
from arraybench.results.gpu import Parts
from arraybench.results.model import Key, Series, Status
from arraybench.system.nvml import Gpu
from arraybench.worker.calls import Operands, as_tuple, fetcher, make_call, on_arrays, on_device
from arraybench.worker.memory import PeakMemory, peak_memory
from arraybench.worker.power import measure_power
from arraybench.worker.timing import SAMPLES, Call, Clock, sample, time_calls
from arraybench.worker.validation.reference import make_inputs


def steady_seconds(call: Call) -> float:
    time_calls(call, 1)
    return median(sample(call)[1])


def issue_seconds(call: Call, clock: Clock = perf_counter) -> float:
    """How long the host is kept by a resident call, if it does not wait for the result."""

    def once() -> tuple[float]:
        arguments = call.renew() if call.renew else call.arguments
        start = clock()
        outputs = call.function(*arguments)
        seconds = clock() - start
        if call.wait:
            call.wait(outputs)
        return (seconds,)

    return _medians(once, clock)[0]


def transfer_seconds(
    backend: Backend, function: Function, operands: Operands, mode: str, clock: Clock = perf_counter
) -> tuple[float, float]:
    """Of the inputs' way in and the outputs' way out: a round trip with a wait after each leg."""
    host, fetch = operands.placed(mode), fetcher(backend, mode)

    def computed(*arguments: Any) -> tuple[Any, ...]:
        outputs = as_tuple(function(*arguments))
        backend.wait(on_device(outputs))
        return outputs

    def once() -> tuple[float, float]:
        if backend.uploads_arguments and not operands.ported:
            # Its upload is inside the call, so it is what the call gains over a resident one.
            alone = time_calls(make_call(backend, function, operands, RESIDENT), 1, clock)
            start = clock()
            outputs = computed(*host)
            upload_s = max(0.0, clock() - start - alone)
        else:
            start = clock()
            placed = on_arrays(backend.upload, host)
            backend.wait(operands.arrays_among(placed))
            upload_s = clock() - start
            outputs = computed(*placed)
        start = clock()
        fetch(outputs)
        return upload_s, clock() - start

    if mode == PINNED:
        once()  # allocates the buffers
    upload_s, download_s = _medians(once, clock)
    return upload_s, download_s


def _medians(once: Callable[[], tuple[float, ...]], clock: Clock) -> list[float]:
    deadline, tries = clock() + SAMPLING_S, [once()]
    while len(tries) < SAMPLES and clock() < deadline:
        tries.append(once())
    return [median(each) for each in zip(*tries, strict=True)]


class Inspection:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._footprints: dict[Function, PeakMemory | None] = {}
        self._transfers: dict[str, tuple[float, float]] = {}
        self._timed_small: set[Series] = set()

    def forget(self) -> None:
        """The operands have changed. Until then, kernels that share them share their transfers."""
        self._footprints.clear()
        self._transfers.clear()

    def answer(
        self,
        job: MeasureMemory | MeasureBreakdown | MeasurePower,
        kernel: Kernel,
        function: Function,
        operands: Operands,
    ) -> Reply:
        mode = job.key.mode
        if isinstance(job, MeasureBreakdown):
            parts = self._parts(job.key, kernel, function, operands)
            return Reply(Status.OK, found=None if parts == Parts() else asdict(parts))
        if isinstance(job, MeasurePower):
            call = make_call(self._backend, function, operands, mode)
            return Reply(Status.OK, found=asdict(measure_power(call, Gpu(job.card))))
        if function not in self._footprints:
            self._footprints[function] = peak_memory(self._backend, function, operands)
        found = self._footprints[function]
        host, device = found.in_mode(mode) if found else (None, None)
        return Reply(Status.OK, host_bytes=host, device_bytes=device)

    def _parts(self, key: Key, kernel: Kernel, function: Function, operands: Operands) -> Parts:
        backend, parts = self._backend, Parts()
        if key.mode != RESIDENT:
            if key.mode not in self._transfers:
                self._transfers[key.mode] = transfer_seconds(backend, function, operands, key.mode)
            upload_s, download_s = self._transfers[key.mode]
            parts = Parts(upload_s=upload_s, download_s=download_s)
        elif kernel.is_users:  # a built-in kernel declares its steps
            parts = Parts(issue_s=issue_seconds(make_call(backend, function, operands, key.mode)))
        if Series.of(key) in self._timed_small:
            return parts
        self._timed_small.add(Series.of(key))
        # Validation has compiled this size.
        size = kernel.computation.odd_size
        inputs = make_inputs(kernel.computation, key.dtype, size, seed=0)
        small = Operands(backend, inputs, operands.disposable, operands.ported)
        small_s = steady_seconds(make_call(backend, function, small, key.mode))
        return replace(parts, small_size=size, small_s=small_s)
