"""Read the state of the machine around a point's samples."""

from time import perf_counter, process_time

from arraybench.measure.threads import thread_times
from arraybench.measure.timing import Call, sample


def sample_with_gauges(call: Call) -> tuple[int, list[float], float, float]:
    """What `sample` gives, then the cores used and the yardstick's seconds."""
    before = yardstick()
    began, threads, process = perf_counter(), thread_times(), process_time()
    number, seconds = sample(call)
    # The process's own clock lags by up to a scheduler tick for each running thread.
    spent = [now - threads.get(thread, 0) for thread, now in thread_times().items()]
    cpu_s = sum(spent) / 1e9 if threads else process_time() - process
    cores = cpu_s / (perf_counter() - began)
    return number, seconds, round(cores, 1), float(f"{(before + yardstick()) / 2:.3g}")


def yardstick() -> float:
    """Seconds for fixed work that no array library has a part in.

    Records of different commits are compared by it, so it must never change.
    """
    times = []
    for _ in range(3):
        start = perf_counter()
        for i in range(200):
            max(i, 3).bit_length()
        times.append(perf_counter() - start)
    return min(times)
