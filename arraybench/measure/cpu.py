"""What the system tells of the CPU that this process may use."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
_CPUS = Path("/sys/devices/system/cpu")


def visible_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """A fraction of a core is left unused: a thread that runs into the quota stalls for long."""
    cores, quota = len(visible_cores()), cpu_quota()
    return cores if quota is None else max(1, min(cores, int(quota)))


def cpu_quota() -> float | None:
    """The cores' worth of time that a container or a service manager grants, if one does."""
    quotas = []
    for folder in _cgroup_folders():
        # Version 2, then version 1. No limit is written as "max" or -1.
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                granted, period = " ".join((folder / name).read_text() for name in names).split()
                quotas.append(int(granted) / int(period))
    return min((quota for quota in quotas if quota > 0), default=None)


def cache_bytes(cores: Iterable[int]) -> int | None:
    """The second and later levels of cache that these cores reach, together."""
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
    """A name that the hardware threads of one core have in common."""
    with suppress(OSError):
        return (_CPUS / f"cpu{core}" / "topology" / "thread_siblings_list").read_text().strip()
    return str(core)


def _cgroup_folders() -> Iterator[Path]:
    """This process's groups and those above them. A container shows only some of the path."""
    with suppress(OSError, ValueError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                root = _CGROUPS / "cpu" if controllers else _CGROUPS
                yield from (root / each for each in (group, *group.parents))
