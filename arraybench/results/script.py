"""What a record holds of a script that `advise` has profiled. It has no values of the script's."""

from dataclasses import dataclass, field
from enum import StrEnum

from arraybench.results.numbers import Count, NonNegative, Positive, Whole


class Ending(StrEnum):
    """How a run of a script ended."""

    FINISHED = "finished"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Activity(StrEnum):
    """What a script was doing when its stack was sampled."""

    CODE = "code"  # the user's own lines, and NumPy's work for them
    IMPORTS = "imports"
    IO = "io"  # reading, writing and sleeping
    THREADS = "threads"
    PROCESSES = "processes"
    PACKAGE = "package"  # an installed package or a compiled extension


@dataclass(frozen=True)
class CallGroup:
    """Calls of one function that took about as long as each other, and their total time."""

    calls: Count
    seconds: NonNegative


@dataclass
class FunctionProfile:
    """One of the script's functions. A recursive call is part of the outermost one."""

    # No other function of the script has this name, and its kernel has it too.
    name: str
    file: str
    line: Whole
    calls: Whole
    seconds: NonNegative
    groups: list[CallGroup] = field(default_factory=list)
    # The commonest shapes of its arguments, such as "u: float64[512, 512]".
    shapes: list[str] = field(default_factory=list)
    # The numbers of different dtypes, of different shapes, and of signatures, which also have the
    # plain values. Where only some calls were looked at, the last three are extrapolated.
    type_count: Whole = 0
    shape_count: Whole = 0
    signature_count: Whole = 0
    # The calls whose signature was not that of the call before.
    signature_changes: Whole = 0
    # The plain values that differ between calls, such as "t" or "self.steps".
    varying: list[str] = field(default_factory=list)
    # The sizes under which its captured calls are measured, and the usual time of such a call.
    sizes: list[Count] = field(default_factory=list)
    size_seconds: list[Positive] = field(default_factory=list)
    # Why it is not measured.
    reason: str | None = None


@dataclass(frozen=True)
class CallPath:
    """The time in a function when it is reached through certain callers, with its callees'."""

    functions: list[str]
    seconds: NonNegative


@dataclass(frozen=True)
class ActivityTime:
    """The time that a function spent on one activity, outside the user's other functions."""

    activity: Activity
    seconds: NonNegative
    # The callers and then the function. It is empty for top-level code.
    functions: list[str] = field(default_factory=list)
    package: str | None = None
    # The line with the most samples.
    file: str = ""
    line: Whole = 0


@dataclass(frozen=True)
class Transfers:
    """The shares of each function's bytes that must move, if all these functions are ported."""

    uploaded: dict[str, NonNegative]
    downloaded: dict[str, NonNegative]


@dataclass
class ScriptProfile:
    """One run of a script as it is."""

    # The name of the file or of the module. The script's arguments are not kept.
    label: str
    # Its time without the profiler's and without waits for a person, and its time with them.
    seconds: Positive
    wall_seconds: Positive
    ending: Ending = Ending.FINISHED
    # What ended it, unless it finished, as in "raised KeyError in main.py, line 7".
    cause: str | None = None
    input_seconds: NonNegative = 0.0
    # Those with the most time come first.
    functions: list[FunctionProfile] = field(default_factory=list)
    paths: list[CallPath] = field(default_factory=list)
    activities: list[ActivityTime] = field(default_factory=list)
    transfers: list[Transfers] = field(default_factory=list)
    # The CPU time of its other Python threads and of its child processes.
    thread_seconds: NonNegative = 0.0
    child_seconds: NonNegative = 0.0


@dataclass(frozen=True)
class ColdStart:
    """A backend's one-time costs for some functions, in a process that ran alone."""

    backend: str
    # With its shutdown.
    startup_s: NonNegative
    # By function. The first has its compiler's set-up.
    compile_s: dict[str, NonNegative] = field(default_factory=dict)


@dataclass
class CheckedFunction:
    """A function that ran on another library in the second run of a script."""

    name: str
    backend: str
    calls: Whole = 0
    seconds: NonNegative = 0.0
    # The calls that NumPy made too, and the largest relative error among them.
    compared: Whole = 0
    error: NonNegative = 0.0
    # It draws random numbers, so only the shapes of its results were compared.
    draws: bool = False
    # Why the script went back to NumPy for it: a result that differs, or an error.
    problem: str | None = None


@dataclass
class Check:
    """The second run of a script, with the recommended functions swapped in."""

    library: str
    # Its time without the check's own work, and its time with that.
    seconds: Positive
    wall_seconds: Positive
    ending: Ending = Ending.FINISHED
    cause: str | None = None
    functions: list[CheckedFunction] = field(default_factory=list)
    # Downloads that only kept the unedited script's arrays current, and are not in `seconds`.
    spared_seconds: NonNegative = 0.0
