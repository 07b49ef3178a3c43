"""Keep one point's leftovers out of the next point's time."""

import threading
import time
from contextlib import suppress

import numpy as np

from arraybench.measure.threads import state_of, thread_ids

# Set before a worker starts, unless the user has. OpenBLAS's idle threads then spin for 2^24 cycles
# and not 2^28: still far longer than the gap between calls, and far quicker to wait out.
WORKER_DEFAULTS = {"OPENBLAS_THREAD_TIMEOUT": "24"}
_LONGEST_WAIT_S = 0.5
# Long enough to hold a scheduler tick, which is when other threads' CPU time is booked.
_TICK_S = 0.02


def wait_for_idle_threads() -> None:
    """Return once no other thread of this process is running.

    BLAS and OpenMP threads spin for a while after their work. A second pool that starts meanwhile
    waits for cores, and a call of microseconds takes milliseconds.
    """
    deadline = time.monotonic() + _LONGEST_WAIT_S
    while others_running() and time.monotonic() < deadline:
        time.sleep(0.001)


def others_running() -> bool:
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


def settle_allocator() -> None:
    """Put glibc's malloc into the state that a long-running program reaches.

    It maps fresh pages for every large temporary until it has freed a larger one, up to 32 MiB,
    so a point's time would otherwise depend on which points ran before it.
    """
    np.empty(2**25 - 2**16, np.uint8)
