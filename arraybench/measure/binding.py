"""Keep the threads of one call off each other's cores while it is sampled. Linux only.

A pool's threads spin while they wait for each other. If the scheduler wakes two on one core, as it
often does in a virtual machine, every call then lasts a time slice: 8 ms in place of 10 µs.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from arraybench.measure.threads import state_of, thread_ids, thread_times


@contextmanager
def a_core_each(before: dict[int, int]) -> Iterator[None]:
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


def take_a_core(free: list[int]) -> None:
    """Bind the calling thread for the rest of its life."""
    if hasattr(os, "sched_setaffinity"):
        _set_affinity(0, {free.pop()})


def spread(last_cores: dict[int, int], allowed: set[int]) -> dict[int, int]:
    """Each thread keeps the core that the scheduler gave it, unless an earlier one has it too."""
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
