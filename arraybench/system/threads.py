"""Inspect, bind and wait for this process's threads.

A pool's threads spin while they wait for each other. If the scheduler wakes two on one core, as it
often does in a virtual machine, every call then lasts a time slice: 8 ms in place of 10 µs. So the
threads of a call are bound to a core each while it is sampled. Only Linux offers this.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path("/proc/self/task")
# The position of the last core in a thread's `stat` file, counted from after the thread's name.
_PROCESSOR_FIELD = 36
# Set before a worker starts, unless the user has. OpenBLAS's idle threads then spin for 2^24 cycles
# and not 2^28: still far longer than the gap between calls, and far quicker to wait out.
WORKER_DEFAULTS = {"OPENBLAS_THREAD_TIMEOUT": "24"}
_LONGEST_WAIT_S = 0.5
# Long enough to hold a scheduler tick, which is when other threads' CPU time is booked.
_TICK_S = 0.02


class ThreadState(NamedTuple):
    """Whether a thread is running, and the core that it last ran on."""

    is_running: bool
    last_core: int


def thread_ids() -> list[int]:
    """List the ids of this process's threads, or none on a system other than Linux."""
    # os.listdir is far quicker than pathlib, which matters for JAX's hundred threads at each point.
    return list(map(int, os.listdir(_FOLDER))) if _FOLDER.is_dir() else []  # noqa: PTH208


def thread_times() -> dict[int, int]:
    """Return the nanoseconds that each thread of this process has run, by thread id."""
    times = {}
    for thread in thread_ids():
        with suppress(OSError):  # the thread has just ended
            # The id of a thread's CPU clock, as pthread_getcpuclockid forms it.
            times[thread] = time.clock_gettime_ns(~thread << 3 | 6)
    return times


def state_of(thread: int) -> ThreadState:
    """Read a thread's state, or raise `OSError` if the thread has just ended."""
    fields = (_FOLDER / str(thread) / "stat").read_bytes().rpartition(b") ")[2].split()
    return ThreadState(fields[0] == b"R", int(fields[_PROCESSOR_FIELD]))


@contextmanager
def bound_to_cores(before: dict[int, int]) -> Iterator[None]:
    """Bind the threads that have run since `before`, a result of `thread_times`."""
    now = thread_times()
    working = [thread for thread, spent in now.items() if spent > before.get(thread, 0)]
    cores = _choose_cores(working) if len(working) > 1 else {}
    if not cores:
        yield
        return
    allowed = os.sched_getaffinity(0)
    try:
        for thread, core in cores.items():
            _set_affinity(thread, {core})
        yield
    finally:
        # A thread started meanwhile has inherited a single core.
        for thread in cores.keys() | (set(thread_ids()) - now.keys()):
            _set_affinity(thread, allowed)


def bind_this_thread(free: list[int]) -> None:
    """Bind the calling thread for the rest of its life to a core that is taken from `free`."""
    if hasattr(os, "sched_setaffinity"):
        _set_affinity(0, {free.pop()})


def spread(last_cores: dict[int, int], allowed: set[int]) -> dict[int, int]:
    """Assign a different core to each thread, or assign none if there are too few cores.

    Each thread keeps the core that the scheduler gave it, unless an earlier thread has it too.
    """
    if len(last_cores) > len(allowed):
        return {}
    free = sorted(allowed - set(last_cores.values()))
    cores: dict[int, int] = {}
    for thread, core in last_cores.items():
        cores[thread] = core if core in allowed and core not in cores.values() else free.pop()
    return cores


def _choose_cores(working: list[int]) -> dict[int, int]:
    me, allowed = threading.get_native_id(), os.sched_getaffinity(0)
    last_cores = {}
    for thread in sorted(working, key=lambda thread: thread != me):
        with suppress(OSError):
            if os.sched_getaffinity(thread) != allowed:
                return {}  # the user has bound them
            last_cores[thread] = state_of(thread).last_core
    return spread(last_cores, allowed)


def _set_affinity(thread: int, cores: set[int]) -> None:
    with suppress(OSError):
        os.sched_setaffinity(thread, cores)


def wait_for_idle_threads() -> None:
    """Return once no other thread of this process is running.

    BLAS and OpenMP threads spin for a while after their work. A second pool that starts meanwhile
    waits for cores, and a call of microseconds takes milliseconds.
    """
    deadline = time.monotonic() + _LONGEST_WAIT_S
    while others_running() and time.monotonic() < deadline:
        time.sleep(0.001)


def others_running() -> bool:
    """Tell whether any other thread of this process is running."""
    threads = thread_ids()
    if not threads:
        before = time.process_time()
        time.sleep(_TICK_S)
        return time.process_time() - before > _TICK_S / 4
    me = threading.get_native_id()
    for thread in threads:
        with suppress(OSError):  # the thread has just ended
            if thread != me and state_of(thread).is_running:
                return True
    return False
