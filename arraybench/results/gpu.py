"""What a record holds of a GPU, beside its times."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Parts:
    """The pieces of a point's call, each timed by itself."""

    # The same call on next to no data. Only a series' first point has these two.
    small_size: int | None = None
    small_s: float | None = None
    # Until a resident call returns, with its work perhaps still under way.
    issue_s: float | None = None
    upload_s: float | None = None
    download_s: float | None = None


@dataclass(frozen=True)
class GpuState:
    """At the moment after a round's last sample. None for what the card does not tell."""

    sm_mhz: int | None = None
    memory_mhz: int | None = None
    used_mib: int | None = None
    # What held its clocks down.
    throttle: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Window:
    """One point called over and over, for long enough to read the card's slow counters."""

    seconds: float
    calls: int
    # The shares of the time in which a kernel ran, and in which memory was read or written.
    utilisation: float | None = None
    memory_utilisation: float | None = None
    # Of the whole card, with what it draws when idle.
    watts: float | None = None
    state: GpuState | None = None

    @property
    def joules_per_call(self) -> float | None:
        return self.watts and self.watts * self.seconds / self.calls


@dataclass(frozen=True)
class Occupancy:
    """Other programs on the card, while no worker was running."""

    # 0 before the first.
    after_round: int
    utilisation: float | None = None
    processes: int | None = None
    used_mib: int | None = None


@dataclass(frozen=True)
class Link:
    """A copy from one of a run's devices to another, by their places in the run."""

    source: int
    target: int
    kind: str
    bytes_per_s: float | None = None
    reason: str | None = None
