"""Time what a call costs inside a script, beyond its time in a loop of resident calls."""

from dataclasses import replace
from functools import partial
from time import perf_counter

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import on_arrays
from arraybench.modes import CPU, RESIDENT
from arraybench.protocol import SCRIPT_SAMPLING_S
from arraybench.results.gpu import Parts
from arraybench.user.nested import as_tuple
from arraybench.worker.breakdown import medians
from arraybench.worker.calls import (
    Operands,
    copies_arrays,
    make_call,
    on_device,
    upload_with_strides,
    writable_downloads,
)
from arraybench.worker.memory import heap_given_back, trim_heap
from arraybench.worker.timing import time_calls


def script_costs(
    backend: Backend, function: Function, operands: Operands, may_fault: bool
) -> Parts:
    """Time the passing of NumPy arrays in and out, and a call that finds no free memory."""
    whole = operands.convention.on_flat(function)

    def round_trip() -> tuple[float, float, float]:
        start = perf_counter()
        placed = on_arrays(partial(upload_with_strides, backend), operands.host)
        backend.wait(operands.arrays_among(placed))
        uploaded = perf_counter()
        backend.wait(on_device(outputs := as_tuple(whole(*placed))))
        called = perf_counter()
        writable_downloads(backend, outputs)
        return uploaded - start, called - uploaded, perf_counter() - called

    def resident_call() -> tuple[float]:
        call = replace(make_call(backend, function, operands, RESIDENT), renew=None)
        trim_heap()
        return (time_calls(call, 1),)

    def trimmed_round_trip() -> tuple[float, ...]:
        trim_heap()
        return round_trip()

    repeated, parts = partial(medians, clock=perf_counter, seconds=SCRIPT_SAMPLING_S), Parts()
    if copies_arrays(backend):
        upload_s, call_s, download_s = repeated(round_trip)
        parts = Parts(upload_s=upload_s, download_s=download_s)
    with heap_given_back():
        if backend.device != CPU:
            trimmed_s = repeated(trimmed_round_trip)[-1]
            return replace(parts, after_upload_s=call_s, trimmed_download_s=trimmed_s)
        if may_fault or copies_arrays(backend):
            return replace(parts, trimmed_heap_s=repeated(resident_call)[0])
    return parts
