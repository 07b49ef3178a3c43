"""What a run measures, and in which order."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from arraybench.errors import InputError, suggestion
from arraybench.modes import MODES
from arraybench.results.model import Key
from arraybench.runner.kernel_info import BUILT_IN, KernelInfo
from arraybench.runner.user_kernels import Briefing

DEFAULT_ROUNDS = 5
DEFAULT_TIMEOUT_S = 60.0
TELEMETRY = ("off", "basic", "full")
_LONGEST_TIMEOUT_S = 86_400


@dataclass(frozen=True)
class Plan:
    """Keys in a mode that their backend lacks are dropped once it has described itself."""

    keys: tuple[Key, ...]
    rounds: int = DEFAULT_ROUNDS
    timeout_s: float = DEFAULT_TIMEOUT_S
    sizes_named: bool = False
    threads: int | None = None
    ceilings: bool = True
    # Where the kernels are a user's.
    briefing: Briefing | None = None
    # The variables that choose the cards.
    devices: dict[str, str] = field(default_factory=dict)
    telemetry: str = "basic"
    explains: bool = False

    @property
    def kernel_infos(self) -> Mapping[str, KernelInfo]:
        return self.briefing.kernel_infos if self.briefing else BUILT_IN

    @property
    def probes(self) -> bool:
        """A user's kernels have no counted work, so only an explanation needs ceilings for them."""
        return self.ceilings and (self.briefing is None or self.explains)

    @cached_property
    def is_long(self) -> bool:
        """More built-in computations than the core's two."""
        computations = {self.kernel_infos[key.kernel].computation for key in self.keys}
        return self.briefing is None and len(computations) > 2

    def backends(self, round_number: int = 1) -> list[str]:
        """Rotated each round, so that no backend always follows the same other one."""
        names = list(dict.fromkeys(key.backend for key in self.keys))
        shift = (round_number - 1) % max(len(names), 1)
        return names[shift:] + names[:shift]

    def keys_of(self, backend: str, modes: Iterable[str] = MODES) -> list[Key]:
        """Smaller sizes first, and points that share inputs next to each other."""
        kernels, offered = list(self.kernel_infos), set(modes)
        return sorted(
            (key for key in self.keys if key.backend == backend and key.mode in offered),
            key=lambda key: (
                self.kernel_infos[key.kernel].computation,
                key.dtype,
                key.size,
                kernels.index(key.kernel),
                MODES.index(key.mode),
            ),
        )

    def call_limit_s(self, key: Key) -> float:
        """The longest call worth measuring. A size asked for by name is worth a longer wait."""
        slowest_call_s = self.kernel_infos[key.kernel].slowest_call_s
        if self.sizes_named or slowest_call_s is None:
            return self.timeout_s / 10
        return slowest_call_s(key.size) * self.timeout_s / DEFAULT_TIMEOUT_S


def check_timeout(seconds: float, option: str) -> float:
    if not 0 < seconds <= _LONGEST_TIMEOUT_S:
        raise InputError(f"{option} is {seconds:g}; give seconds, above 0 and up to a day")
    return seconds


def telemetry_level(asked: str | None = None) -> str:
    """asv has no such option, so a variable stands in."""
    source = "ARRAYBENCH_TELEMETRY" if asked is None else "--telemetry"
    asked = os.environ.get(source) or "basic" if asked is None else asked
    if (level := asked.strip().lower()) not in TELEMETRY:
        hint = suggestion(level, TELEMETRY)
        raise InputError(f"{source} is {asked!r}; {hint}choose from {', '.join(TELEMETRY)}")
    return level


def expand(
    backends: Iterable[str],
    kernels: Iterable[str] = (),
    dtypes: Iterable[str] = (),
    modes: Iterable[str] = (),
    sizes: Iterable[int] = (),
    kernel_infos: Mapping[str, KernelInfo] = BUILT_IN,
) -> tuple[Key, ...]:
    """Every point of a selection. An empty part selects all, or what is usual for the kernel."""
    kernels, dtypes, modes, sizes = tuple(kernels), tuple(dtypes), tuple(modes), tuple(sizes)
    return tuple(
        Key(backend, kernel, dtype, size, mode)
        for backend in backends
        for kernel in kernels or kernel_infos
        for dtype in kernel_infos[kernel].dtypes
        if not dtypes or dtype in dtypes
        for size in sizes or kernel_infos[kernel].sizes
        for mode in modes or kernel_infos[kernel].modes or MODES
    )
