"""Find the cores that this process may use, and limit every library to them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from arraybench.errors import InputError
from arraybench.system.cgroups import cpu_quota

_CPUS = Path("/sys/devices/system/cpu")
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("BLIS_NUM_THREADS", "NUMBA_NUM_THREADS"),
)


def visible_cores() -> list[int]:
    """List the cores in this process's CPU affinity, or all cores if the system has none."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """Count the visible cores, up to the CPU quota.

    The quota is rounded down, because a thread that exceeds it stalls for a long time.
    """
    cores, quota = len(visible_cores()), cpu_quota()
    return cores if quota is None else max(1, min(cores, int(quota)))


def cache_bytes(cores: Iterable[int]) -> int | None:
    """Return the total size of these cores' caches from level 2 up, or None if it is unknown."""
    sizes = {}
    for core in cores:
        for folder in (_CPUS / f"cpu{core}" / "cache").glob("index*"):
            with suppress(OSError, ValueError):
                level, sharers, size = (
                    (folder / name).read_text().strip()
                    for name in ("level", "shared_cpu_list", "size")
                )
                if int(level) > 1:
                    sizes[level, sharers] = int(size.removesuffix("K")) * 1024
    return sum(sizes.values()) or None


def physical_core(core: int) -> str:
    """Return a name that all the hardware threads of one physical core share."""
    with suppress(OSError):
        return (_CPUS / f"cpu{core}" / "topology" / "thread_siblings_list").read_text().strip()
    return str(core)


@dataclass(frozen=True)
class ThreadLimit:
    """The cores that workers may use, and the variables that set the libraries' thread counts."""

    cores: list[int]
    variables: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def inherited(self) -> Iterator[None]:
        """Set the CPU affinity of processes started inside the block. XLA obeys no other limit."""
        before = visible_cores()
        if self.cores == before:
            yield
            return
        os.sched_setaffinity(0, self.cores)
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)


def limit_threads(threads: int | None) -> ThreadLimit:
    """Choose `threads` cores for the workers, or by default all that the CPU quota allows."""
    visible, usable = visible_cores(), usable_cores()
    count = threads or usable
    if count > usable:
        limit = "cores are visible" if usable == len(visible) else "fit the CPU quota"
        raise InputError(f"--threads is {count}, but only {usable} {limit}; ask for up to {usable}")
    if count < len(visible) and not hasattr(os, "sched_setaffinity"):
        raise InputError("only Linux can hold JAX to fewer threads; leave out --threads")
    if threads is None and count == len(visible):
        return ThreadLimit(visible)
    # A quota only lowers what the user has set, and --threads replaces it.
    names = (name for name in THREAD_VARIABLES if threads or not _is_set_within(name, count))
    return ThreadLimit(sorted(_best_first(visible)[:count]), dict.fromkeys(names, str(count)))


def _is_set_within(name: str, count: int) -> bool:
    value = os.environ.get(name, "").strip()
    return value.isdecimal() and 0 < int(value) <= count


def _best_first(cores: list[int]) -> list[int]:
    """Order cores with idle ones first, and one thread of each physical core before a second."""
    busy = dict(enumerate(psutil.cpu_percent(0.1, percpu=True)))
    taken: Counter[str] = Counter()
    siblings_before = {}
    for core in sorted(cores, key=lambda core: busy.get(core, 0.0) > 25):
        siblings_before[core] = taken[physical_core(core)]
        taken[physical_core(core)] += 1
    return sorted(siblings_before, key=siblings_before.__getitem__)
