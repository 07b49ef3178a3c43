"""The types of a run record."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from statistics import median
from typing import NamedTuple

from arraybench.results.gpu import GpuState, Link, Occupancy, Parts, Window

FORMAT_VERSION = 5
# What the compile caches held of a function and dtype before a call, coldest first.
CACHE_STATES = ("empty", "other-sizes", "filled")
# Stands for a file's name, where the functions were given in a running program.
FROM_PYTHON = "Python"


class Status(StrEnum):
    OK = "ok"
    INACCURATE = "inaccurate"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"
    WRONG = "wrong"
    FAILED = "failed"

    @property
    def is_timed(self) -> bool:
        return self in _TIMED

    @property
    def is_fault(self) -> bool:
        return self in (Status.WRONG, Status.FAILED)


_TIMED = (Status.OK, Status.INACCURATE)


class Key(NamedTuple):
    backend: str
    kernel: str
    dtype: str
    size: int
    mode: str


class Series(NamedTuple):
    """A key without its size."""

    backend: str
    kernel: str
    dtype: str
    mode: str

    @classmethod
    def of(cls, key: Key) -> "Series":
        return cls(key.backend, key.kernel, key.dtype, key.mode)


@dataclass(slots=True)
class Samples:
    """One round of one point: seconds per call, each the mean of `number` calls."""

    round: int
    number: int
    seconds: list[float]
    # CPU time over wall time while it was sampled.
    cores: float | None = None
    # What a fixed piece of Python took just before and after: the machine's speed at that moment.
    yardstick_s: float | None = None
    # Kept for round one, and for a later one in which the card was throttled or at another clock.
    card: GpuState | None = None


@dataclass
class Point:
    """Its medians are cached, so once it has been read, change it only through `replace`."""

    key: Key
    computation: str
    status: Status
    reason: str | None = None
    error: float | None = None
    first_call_s: float | None = None
    first_call_caches: str | None = None
    rounds: list[Samples] = field(default_factory=list)
    # The kernel writes to its inputs, so each call was given a new copy of them.
    mutates: bool = False
    # The most memory that a call holds at once, its inputs and outputs included.
    host_bytes: int | None = None
    device_bytes: int | None = None
    parts: Parts | None = None
    window: Window | None = None

    @cached_property
    def round_medians(self) -> list[float]:
        return [median(each.seconds) for each in self.rounds] if self.status.is_timed else []

    @cached_property
    def median_s(self) -> float | None:
        medians = self.round_medians
        return median(medians) if medians else None

    @property
    def cores_used(self) -> float | None:
        cores = [samples.cores for samples in self.rounds if samples.cores is not None]
        return median(cores) if cores else None

    @property
    def card(self) -> GpuState | None:
        """In the round in which it was held down most."""
        states = [samples.card for samples in self.rounds if samples.card]
        return min(states, key=lambda each: (not each.throttle, each.sm_mhz or 0), default=None)

    @property
    def throttle(self) -> list[str]:
        """Why the card was slowed, in any round."""
        return sorted({why for each in self.rounds if each.card for why in each.card.throttle})

    @property
    def is_ranked(self) -> bool:
        return self.status is Status.OK and bool(self.round_medians)


@dataclass(frozen=True)
class Machine:
    name: str
    os: str
    arch: str
    cpu: str
    cores: int
    memory_gb: int
    gpu: str | None
    gpu_driver: str | None


@dataclass(frozen=True)
class BackendInfo:
    name: str
    device: str
    modes: list[str]
    slow_dtypes: list[str] = field(default_factory=list)
    device_name: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    # A GPU's last-level cache.
    cache_bytes: int | None = None
    # What a reader should know of its times for a user's function that was not ported.
    caveat: str | None = None
    # The workloads' tuned forms that it has. Under the others' names it runs the plain form.
    tuned_forms: list[str] = field(default_factory=list)
    # How many it splits each array over. On the CPU they are virtual.
    devices: int | None = None


@dataclass(frozen=True)
class Conditions:
    # What the libraries may use: the least of the cores, the quota and `threads_asked`.
    threads: int
    threads_asked: int | None
    cpu_quota: float | None
    cpu_cache_bytes: int | None
    # The one-minute average, before the run.
    load: float
    variables: dict[str, str]
    # Workers started and compiled side by side, which can lengthen start-up and first calls.
    side_by_side: bool = False


@dataclass(frozen=True)
class Pass:
    """One backend's turn in one round."""

    backend: str
    round: int
    seconds: float
    startup_s: float | None
    # How much of the workers' cores went to other programs and virtual machines.
    other_cores: float
    # Why it has no samples, or only some: its worker did not start.
    reason: str | None = None


class Limit(StrEnum):
    """What a ceiling is of. Bytes a second, except operations a second and seconds as marked."""

    MEMORY = "memory"
    MATMUL = "matmul"  # operations a second
    LATENCY = "latency"  # seconds
    UPLOAD = "upload"
    DOWNLOAD = "download"
    UPLOAD_PINNED = "upload-pinned"
    DOWNLOAD_PINNED = "download-pinned"


@dataclass(frozen=True)
class Reading:
    """One backend's attempt at one ceiling: a value, or the reason for none."""

    backend: str
    limit: Limit
    dtype: str | None = None
    value: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Origin:
    """Where a run's kernels came from, if they are a user's."""

    file: str
    args: list[str]
    # Of the code and the arguments. Times of different code are never put together.
    digest: str
    # By kernel: the backends that have a hand-written port of it.
    ports: dict[str, list[str]]
    # The kernels that have a Python loop.
    loops: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    id: str
    started: str
    machine: Machine
    python: str
    rounds: int
    timeout_s: float
    commit: str | None = None
    # None in format 1, like everything else that format 2 added.
    conditions: Conditions | None = None
    origin: Origin | None = None

    @property
    def threads_asked(self) -> int | None:
        return self.conditions.threads_asked if self.conditions else None


@dataclass
class Run:
    header: Header
    backends: dict[str, BackendInfo] = field(default_factory=dict)
    points: dict[Key, Point] = field(default_factory=dict)
    # None where the run was cut short.
    seconds: float | None = None
    passes: list[Pass] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    occupancy: list[Occupancy] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @property
    def is_split(self) -> bool:
        return any(info.devices for info in self.backends.values())
