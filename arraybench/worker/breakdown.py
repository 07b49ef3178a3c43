"""Time the parts of a GPU's call separately, so that their sum can be compared with the whole."""

from collections.abc import Callable
from dataclasses import replace
from statistics import median
from time import perf_counter
from typing import Any

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import Kernel, on_arrays
from arraybench.modes import PINNED, RESIDENT
from arraybench.protocol import SAMPLING_S
from arraybench.results.gpu import Parts
from arraybench.results.model import Key, Series
from arraybench.user.nested import as_tuple
from arraybench.worker.calls import Operands, fetcher, make_call, on_device
from arraybench.worker.timing import SAMPLES, Call, Clock, sample, time_calls
from arraybench.worker.validation.reference import make_inputs


def steady_seconds(call: Call) -> float:
    """Return a call's median time, after one call to warm it up."""
    time_calls(call, 1)
    return median(sample(call)[1])


def issue_seconds(call: Call, clock: Clock = perf_counter) -> float:
    """Time how long a resident call keeps the host, if it does not wait for the result."""

    def once() -> tuple[float]:
        arguments = call.renew() if call.renew else call.arguments
        start = clock()
        outputs = call.function(*arguments)
        seconds = clock() - start
        if call.wait:
            call.wait(outputs)
        return (seconds,)

    return medians(once, clock)[0]


def transfer_seconds(
    backend: Backend, function: Function, operands: Operands, mode: str, clock: Clock = perf_counter
) -> tuple[float, float]:
    """Time the upload and the download, in a round trip that waits after each."""
    host, fetch = operands.placed(mode), fetcher(backend, mode)
    whole = operands.convention.on_flat(function)

    def computed(*arguments: Any) -> tuple[Any, ...]:
        outputs = as_tuple(whole(*arguments))
        backend.wait(on_device(outputs))
        return outputs

    def once() -> tuple[float, float]:
        if backend.uploads_arguments and not operands.convention.ported:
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
    upload_s, download_s = medians(once, clock)
    return upload_s, download_s


def medians(
    once: Callable[[], tuple[float, ...]], clock: Clock, seconds: float = SAMPLING_S
) -> list[float]:
    """Repeat a measurement of several times for about `seconds`, and return the median of each."""
    deadline, tries = clock() + seconds, [once()]
    while len(tries) < SAMPLES and clock() < deadline:
        tries.append(once())
    return [median(each) for each in zip(*tries, strict=True)]


class PartsMeasurer:
    """Times the parts of each point's call, and remembers those that several points share."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # By mode. Kernels with the same operands have the same transfers.
        self.transfers: dict[str, tuple[float, float]] = {}
        self._timed_small: set[Series] = set()

    def measure(self, key: Key, kernel: Kernel, function: Function, operands: Operands) -> Parts:
        """Time a point's transfers or its issue, and for a new series its call on little data."""
        backend, parts = self._backend, Parts()
        if key.mode != RESIDENT:
            if key.mode not in self.transfers:
                self.transfers[key.mode] = transfer_seconds(backend, function, operands, key.mode)
            upload_s, download_s = self.transfers[key.mode]
            parts = Parts(upload_s=upload_s, download_s=download_s)
        elif kernel.steps is None:  # otherwise its launches follow from its steps
            parts = Parts(issue_s=issue_seconds(make_call(backend, function, operands, key.mode)))
        if Series.of(key) in self._timed_small:
            return parts
        self._timed_small.add(Series.of(key))
        # Validation has compiled this size.
        size = kernel.computation.odd_size
        inputs = make_inputs(kernel.computation, key.dtype, size, seed=0)
        small = Operands(backend, inputs, operands.disposable, operands.convention)
        small_s = steady_seconds(make_call(backend, function, small, key.mode))
        return replace(parts, small_size=size, small_s=small_s)
