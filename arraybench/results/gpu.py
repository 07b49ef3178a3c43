"""What a record holds of a GPU, beside its times."""

from dataclasses import dataclass, field

from arraybench.results.numbers import Count, Positive, Whole


@dataclass(frozen=True)
class Parts:
    """The parts of a point's call, each timed by itself."""

    # The same call on next to no data. Only the first point of a series has these two.
    small_size: Count | None = None
    small_s: Positive | None = None
    # The time until a resident call returns, with its work perhaps still under way.
    issue_s: float | None = None
    upload_s: float | None = None
    download_s: float | None = None
    # For a script's call on the CPU: its time when every array that it makes needs new pages.
    trimmed_heap_s: float | None = None
    # For a script's call on a GPU: its time just after other work on the host, and its download's
    # time into new pages.
    after_upload_s: float | None = None
    trimmed_download_s: float | None = None


@dataclass(frozen=True)
class GpuState:
    """The GPU's state just after a round's last sample. What it does not report is None."""

    sm_mhz: Whole | None = None
    memory_mhz: Whole | None = None
    used_mib: Whole | None = None
    # The reasons for which its clocks were held down.
    throttle: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Window:
    """The GPU's utilisation and power while one point was called over and over."""

    seconds: Positive
    calls: Count
    # The shares of the time in which a kernel ran, and in which memory was read or written.
    utilisation: float | None = None
    memory_utilisation: float | None = None
    # The power of the whole GPU, including what it draws when idle.
    watts: Positive | None = None
    state: GpuState | None = None

    @property
    def joules_per_call(self) -> float | None:
        """Return the energy of one call, if the power is known."""
        return self.watts and self.watts * self.seconds / self.calls


@dataclass(frozen=True)
class Occupancy:
    """Other programs' use of the GPU, read while no worker was running."""

    # It is 0 before the first round.
    after_round: Whole
    utilisation: float | None = None
    processes: Whole | None = None
    used_mib: Whole | None = None


@dataclass(frozen=True)
class Link:
    """The rate of a copy between two of a run's devices, which are numbered from 0."""

    source: Whole
    target: Whole
    kind: str
    bytes_per_s: Positive | None = None
    reason: str | None = None
