"""Hold every library to the same number of threads."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import psutil

from arraybench.errors import InputError
from arraybench.measure.cpu import physical_core, usable_cores, visible_cores

THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("BLIS_NUM_THREADS", "NUMBA_NUM_THREADS"),
)


@dataclass(frozen=True)
class Allowance:
    cores: list[int]
    variables: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def inherited(self) -> Iterator[None]:
        """Confine the processes that this thread starts meanwhile. XLA heeds nothing else."""
        before = visible_cores()
        if self.cores == before:
            yield
            return
        os.sched_setaffinity(0, self.cores)
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)


def allow(threads: int | None) -> Allowance:
    """`threads` as asked for, or else all that the cores and the CPU quota permit."""
    visible, usable = visible_cores(), usable_cores()
    count = threads or usable
    if count > usable:
        limit = "cores are visible" if usable == len(visible) else "fit the CPU quota"
        raise InputError(f"--threads is {count}, but only {usable} {limit}; ask for up to {usable}")
    if count < len(visible) and not hasattr(os, "sched_setaffinity"):
        raise InputError("only Linux can hold JAX to fewer threads; leave out --threads")
    if threads is None and count == len(visible):
        return Allowance(visible)
    # A quota only lowers what the user has set, and --threads replaces it.
    names = (name for name in THREAD_VARIABLES if threads or not _is_set_within(name, count))
    return Allowance(sorted(_best_first(visible)[:count]), dict.fromkeys(names, str(count)))


def _is_set_within(name: str, count: int) -> bool:
    value = os.environ.get(name, "").strip()
    return value.isdecimal() and 0 < int(value) <= count


def _best_first(cores: list[int]) -> list[int]:
    """Idle cores first, since containers share a host's, and whole cores before their twins."""
    busy = dict(enumerate(psutil.cpu_percent(0.1, percpu=True)))
    taken: Counter[str] = Counter()
    twins_before = {}
    for core in sorted(cores, key=lambda core: busy.get(core, 0.0) > 25):
        twins_before[core] = taken[physical_core(core)]
        taken[physical_core(core)] += 1
    return sorted(twins_before, key=twins_before.__getitem__)
