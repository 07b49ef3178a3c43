"""The types of a run record."""

from dataclasses import dataclass, field
from enum import StrEnum
from statistics import median
from typing import NamedTuple

FORMAT_VERSION = 1
MODES = ("resident", "roundtrip", "pinned")
# What the compile caches held of a function and dtype before a call, coldest first.
CACHE_STATES = ("empty", "other-sizes", "filled")


class Status(StrEnum):
    OK = "ok"
    INACCURATE = "inaccurate"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"
    WRONG = "wrong"
    FAILED = "failed"

    @property
    def is_timed(self) -> bool:
        return self in (Status.OK, Status.INACCURATE)

    @property
    def is_fault(self) -> bool:
        return self in (Status.WRONG, Status.FAILED)


class Key(NamedTuple):
    backend: str
    kernel: str
    dtype: str
    size: int
    mode: str


@dataclass(frozen=True)
class Samples:
    """One round of one point: seconds per call, each the mean of `number` calls."""

    round: int
    number: int
    seconds: list[float]


@dataclass
class Point:
    key: Key
    computation: str
    status: Status
    reason: str | None = None
    error: float | None = None
    first_call_s: float | None = None
    first_call_caches: str | None = None
    rounds: list[Samples] = field(default_factory=list)

    @property
    def round_medians(self) -> list[float]:
        return [median(samples.seconds) for samples in self.rounds if self.status.is_timed]

    @property
    def median_s(self) -> float | None:
        medians = self.round_medians
        return median(medians) if medians else None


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


@dataclass(frozen=True)
class Header:
    id: str
    started: str
    machine: Machine
    python: str
    rounds: int
    timeout_s: float
    commit: str | None = None


@dataclass
class Run:
    header: Header
    backends: dict[str, BackendInfo] = field(default_factory=dict)
    points: dict[Key, Point] = field(default_factory=dict)
    # None where the run was cut short.
    seconds: float | None = None
