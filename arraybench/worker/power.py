"""Measure a GPU's utilisation and power under repeated calls of one point."""

from concurrent.futures import ThreadPoolExecutor
from time import monotonic

from arraybench.results.gpu import Window
from arraybench.system.gpu_counters import read_state, read_window
from arraybench.system.nvml import Gpu
from arraybench.worker.timing import Call, time_calls

_BATCH_S = 0.01


def measure_power(call: Call, gpu: Gpu) -> Window:
    """Repeat a call while another thread reads the GPU. None of these calls is a sample."""
    time_calls(call, 1)
    number = max(1, round(_BATCH_S / time_calls(call, 1)))
    with ThreadPoolExecutor(1) as pool:
        began, calls = monotonic(), 0
        watching = pool.submit(read_window, gpu, began)
        while not calls or not watching.done():
            time_calls(call, number)
            calls += number
        state = read_state(gpu)
    return Window(monotonic() - began, calls, *watching.result(), state)
