"""Read the limits that Linux's control groups put on this process, in version 1 or 2."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# Each limit's file, the file of the bytes in use, and the prefix of totals in `memory.stat`.
# Above `memory.high` a process is not killed, but is made to swap or wait.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.high", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
# Linux frees these before it refuses memory. Files in tmpfs are not among them.
_RECLAIMABLE = ("active_file", "inactive_file", "slab_reclaimable")


def cpu_quota() -> float | None:
    """Return the cgroup's CPU quota as a number of cores, or None if there is no quota."""
    quotas = []
    for folder in _folders("cpu"):
        # Version 2, then version 1. No limit is written as "max" or -1.
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                granted, period = " ".join((folder / name).read_text() for name in names).split()
                quotas.append(int(granted) / int(period))
    return min((quota for quota in quotas if quota > 0), default=None)


def memory_left() -> int | None:
    """Return the bytes that are left under the tightest memory limit, or None without a limit."""
    left = []
    for folder in _folders("memory"):
        for limit_file, usage_file, total in _MEMORY_FILES:
            with suppress(OSError, ValueError):  # no limit is written as "max"
                limit, counts = int((folder / limit_file).read_text()), _memory_counts(folder)
                # In version 1, this covers the limits of groups that a container cannot see.
                limit = min(limit, counts.get("hierarchical_memory_limit", limit))
                used = 0
                with suppress(OSError):
                    used = int((folder / usage_file).read_text())
                used -= sum(counts.get(total + name, 0) for name in _RECLAIMABLE)
                left.append(max(0, limit - max(0, used)))
    return min(left, default=None)


def _memory_counts(folder: Path) -> dict[str, int]:
    with suppress(OSError, ValueError):
        lines = (folder / "memory.stat").read_text().splitlines()
        return {name: int(count) for name, count in map(str.split, lines)}
    return {}


def _folders(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroups and their parents, which may not all exist."""
    with suppress(OSError, ValueError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                root = _CGROUPS / controller if controllers else _CGROUPS
                yield from (root / each for each in (group, *group.parents))
