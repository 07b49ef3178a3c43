"""The most memory that one call holds at once, its inputs and outputs included."""

import tracemalloc
from collections.abc import Callable
from typing import Any

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import is_array
from arraybench.measure.modes import Operands, make_call

# On the host and on the device. None where it is unknown, or there is no such device.
Footprint = tuple[int | None, int | None]


def footprint(backend: Backend, function: Function, operands: Operands, mode: str) -> Footprint:
    """From the allocators' own accounts. The system's would miss whatever a pool reuses."""
    inputs = sum(each.nbytes for each in operands.host if is_array(each))
    own = backend.allocated_by(function, operands.placed("resident"))
    if backend.device == "cpu" and own is None:
        return None, None

    call = make_call(backend, function, operands, mode)

    def once() -> Any:
        outputs = call.function(*call.arguments)
        if call.wait:
            call.wait(outputs)
        return outputs

    outputs, traced = traced_peak(once)
    if backend.device == "cpu":
        return inputs + traced + (own or 0), None
    device = None if own is None else inputs + own
    if mode == "resident":
        return traced, device
    # A library may download into memory of its own, which is not traced.
    return inputs + max(traced, sum(each.nbytes for each in outputs if is_array(each))), device


def traced_peak(work: Callable[[], Any]) -> tuple[Any, int]:
    """Its result, and the most bytes that it held through Python, NumPy and Numba."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        return work(), tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()
