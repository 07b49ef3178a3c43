"""What a parent and its worker say to each other, as lines of JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from arraybench.printable import shortened
from arraybench.privacy import anonymous
from arraybench.results.model import CACHE_STATES, Key, Limit, Status

_LONGEST_REASON = 480
# Slow calls give fewer samples. The evidence is in the rounds.
SAMPLING_S = 0.015


@dataclass(frozen=True)
class MeasureTime:
    key: Key
    validate: bool
    # Whether the kernel writes to its inputs. None until round one has found out.
    mutates: bool | None = None
    # False where a call is slow, and round one saw no difference between the first and the next.
    warms_up: bool = True
    # The card to read after the samples, by its number in nvidia-smi.
    card: int | None = None


@dataclass(frozen=True)
class MeasureMemory:
    """Asks for the peak memory of the point that was just measured."""

    key: Key


@dataclass(frozen=True)
class MeasureBreakdown:
    """Asks for the parts of the point that was just measured."""

    key: Key


@dataclass(frozen=True)
class MeasurePower:
    """Asks for a window of telemetry."""

    key: Key
    card: int


@dataclass(frozen=True)
class MeasureLink:
    """Asks for the rate of a copy between two devices."""

    source: int
    target: int


@dataclass(frozen=True)
class Precompile:
    """Asks that kernels be compiled, or loaded from the cache, and for the seconds of each."""

    keys: list[Key]
    # Asks for their references instead.
    references: bool = False


@dataclass(frozen=True)
class MeasureCeiling:
    """Asks for a ceiling."""

    limit: Limit
    dtype: str | None = None


@dataclass(frozen=True)
class SearchSizes:
    """Asks for the profile of a user's function, or with no name for what there is."""

    kernel: str | None = None
    sizes: list[int] = field(default_factory=list)
    has_gpu: bool = False


@dataclass(frozen=True)
class CheckBackend:
    """Asks whether the adapter keeps one of its promises."""

    name: str


Work = (
    MeasureTime
    | MeasureMemory
    | MeasureBreakdown
    | MeasurePower
    | MeasureLink
    | Precompile
    | MeasureCeiling
)
Request = Work | SearchSizes | CheckBackend


@dataclass
class Reply:
    status: Status
    reason: str | None = None
    error: float | None = None
    first_call_s: float | None = None
    first_call_caches: str = CACHE_STATES[0]
    number: int = 0
    seconds: list[float] = field(default_factory=list)
    cores: float | None = None
    yardstick_s: float | None = None
    card: dict[str, Any] | None = None
    mutates: bool = False
    # Why its first call may grow with the size, and the remedy.
    advice: str | None = None
    # The answer to a weighing.
    host_bytes: int | None = None
    device_bytes: int | None = None
    # The answer to a probe.
    ceiling: float | None = None
    # The answer to a survey, and to a request for parts or a window.
    found: dict[str, Any] | None = None


_KINDS = {kind.__name__: kind for kind in get_args(Request)}


def encode(request: Request) -> str:
    return json.dumps([type(request).__name__, asdict(request)]) + "\n"


def decode(line: str) -> Request:
    kind, fields = json.loads(line)
    if "limit" in fields:
        fields["limit"] = Limit(fields["limit"])
    if "key" in fields:
        fields["key"] = Key(*fields["key"])
    if "keys" in fields:
        fields["keys"] = [Key(*key) for key in fields["keys"]]
    request: Request = _KINDS[kind](**fields)
    return request


def note_call(sizes_called: set[int], size: int) -> str:
    """Add a call of some function to its earlier ones. Returns what the caches held before it."""
    empty, other_sizes, filled = CACHE_STATES
    state = filled if size in sizes_called else other_sizes if sizes_called else empty
    sizes_called.add(size)
    return state


def one_line(text: str) -> str:
    """A library's message as a reason that can be published: short and anonymous."""
    return shortened(" ".join(anonymous(text).split()), _LONGEST_REASON)


@dataclass(frozen=True)
class Profile:
    """What a survey found out about a user's function."""

    sizes: list[int]
    sizes_given: bool
    dtypes: list[str]
    odd_size: int
    # NumPy's time and peak of memory at each size that was tried.
    tried: list[int]
    seconds: list[float]
    peak_bytes: list[float]
    fault: str | None
