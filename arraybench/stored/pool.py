"""Read records side by side in other processes, with little garbage collection."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

from arraybench.errors import InputError
from arraybench.system.cpu import usable_cores

_T = TypeVar("_T")
_MOST_PROCESSES = 4
# New objects between collections. At Python's default, collecting takes longer than reading.
_COLLECT_AFTER = 500_000
_SAFE_PATH = "PYTHONSAFEPATH"


class Pool:
    """Runs jobs in other processes, or in this one if there are none."""

    def __init__(self, executor: ProcessPoolExecutor | None) -> None:
        self._executor = executor

    def start(self, job: Callable[[], _T]) -> Callable[[], _T]:
        """Start a job that can be pickled, and return a function that waits for its result."""
        if self._executor is None:
            return cache(job)
        with _safe_path():
            future: Future[_T] = self._executor.submit(job)
        return future.result


@contextmanager
def reading_pool(is_much: bool = True) -> Iterator[Pool]:
    """Open a pool, which has processes only if there is much to read and a core to spare."""
    executor, count = None, min(usable_cores(), _MOST_PROCESSES)
    if is_much and count > 1:
        # Some containers have no semaphores.
        with _safe_path(), suppress(OSError, NotImplementedError):
            executor = ProcessPoolExecutor(count, initializer=_prepare)
    try:
        yield Pool(executor)
    except BrokenProcessPool as error:
        raise InputError(
            "a process that was reading the records was killed, probably for lack of memory; "
            "free some, or name fewer records"
        ) from error
    finally:
        if executor:
            executor.shutdown(cancel_futures=True)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Collect garbage rarely. Records are millions of small objects, and have no cycles."""
    usual = gc.get_threshold()
    gc.set_threshold(_COLLECT_AFTER)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep a new interpreter from importing a user's `random.py` in place of Python's own."""
    usual = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        yield
    finally:
        if usual is None:
            del os.environ[_SAFE_PATH]
        else:
            os.environ[_SAFE_PATH] = usual


def _prepare() -> None:
    gc.set_threshold(_COLLECT_AFTER)
    # Ctrl-C reaches every process, and the parent ends the pool.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and callable(signal.getsignal(getattr(signal, name))):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """End this process if its parent is killed, since it would wait for a job for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
