"""Share out work on a large array among threads. None of it is ever timed."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")
_MOST_THREADS = 6
_PARTS_PER_THREAD = 8


def in_threads(work: Callable[[_Part], _Result], parts: Sequence[_Part]) -> list[_Result]:
    """Apply `work` to each part, in threads that have ended when this returns."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    threads = min(cores // 2, _MOST_THREADS, len(parts) // _PARTS_PER_THREAD)
    if threads < 2:
        return list(map(work, parts))
    each = -(-len(parts) // threads)
    shares = (parts[start : start + each] for start in range(0, len(parts), each))
    with ThreadPoolExecutor(threads) as pool:
        done = pool.map(lambda share: list(map(work, share)), shares)
        return [result for share in done for result in share]
