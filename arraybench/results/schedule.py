"""The parts of a record that say what a run was to measure, and what its budget left open."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from arraybench.results.numbers import NonNegative, Positive, Whole

# A point's backend, kernel, dtype, size and mode.
_Key = tuple[str, str, str, int, str]


@dataclass(frozen=True)
class Grid:
    """The series of one kernel that have the same sizes."""

    kernel: str
    sizes: list[int]
    # Each is a backend, a dtype and a mode.
    series: list[tuple[str, str, str]]


def grids_of(keys: Iterable[_Key]) -> list[Grid]:
    """Group points, so that a record can list thousands in a few kilobytes."""
    sizes, series = defaultdict(list), defaultdict(list)
    for backend, kernel, dtype, size, mode in keys:
        sizes[kernel, (backend, dtype, mode)].append(size)
    for (kernel, each), own in sizes.items():
        series[kernel, tuple(own)].append(each)
    return [Grid(kernel, list(own), found) for (kernel, own), found in series.items()]


@dataclass(frozen=True)
class Schedule:
    """What a run was to measure, and the choices that its header lacks. A resumed run needs it."""

    # A hash of arraybench's own code.
    code: str
    backends: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    # The run's options, by their names in its plan.
    options: dict[str, bool | str] = field(default_factory=dict)
    # The rest is what `compare` was given. The targets are empty for a program's own functions.
    targets: list[str] = field(default_factory=list)
    variants: bool = False
    parameters: dict[str, list[int | float]] = field(default_factory=dict)
    dtypes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LeftOpen:
    """What a run had still to do when its budget was spent."""

    budget_s: Positive
    # How long the run has taken, with any earlier parts.
    seconds: NonNegative
    # The number of points that each backend has not tried.
    untried: dict[str, Whole] = field(default_factory=dict)
    # The number of points that have rounds to come.
    short_of_rounds: Whole = 0
    # The number of crossover intervals that would get more sizes.
    intervals: Whole = 0
