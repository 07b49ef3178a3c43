"""Find what a user would have to change to get a time: the level of effort, and the edits."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

from arraybench.results.model import BackendInfo, Point, Series
from arraybench.results.quoted_lines import EditedLine
from arraybench.results.work import KernelTraits

# The dot product's tuned form is a kernel in its own right, so no record marks it as a form.
_TUNED_DOT = "tuned"


class Level(IntEnum):
    """The levels of effort. A ranking at one level includes the times of those below it."""

    AS_WRITTEN = 0
    ONE_SWITCH = 1
    REWRITTEN = 2

    @property
    def words(self) -> str:
        """Return its name in reports and exports, such as "one switch"."""
        return self.name.lower().replace("_", " ")


def level_of(
    point: Point, backends: Mapping[str, BackendInfo], kernels: Mapping[str, KernelTraits]
) -> Level:
    """Return the effort that a point's time takes. Listed edits do not change it."""
    info, kernel = backends[point.key.backend], point.key.kernel
    is_tuned = kernel == _TUNED_DOT or kernel in info.tuned_forms
    if point.port or point.substituted or (is_tuned and is_tuned_form(kernel, kernels)):
        return Level.REWRITTEN
    return Level.ONE_SWITCH if info.switch_of else Level.AS_WRITTEN


def is_tuned_form(kernel: str, kernels: Mapping[str, KernelTraits]) -> bool:
    """Tell whether a kernel stands for the backends' tuned code. A user's function never does."""
    traits = kernels.get(kernel) or KernelTraits()
    return bool(traits.form_of) or (kernel == _TUNED_DOT and not traits.takes_ports)


def without_repeats(
    points: Collection[Point],
    backends: Mapping[str, BackendInfo],
    kernels: Mapping[str, KernelTraits],
) -> list[Point]:
    """Leave out a plain kernel that ran under a tuned form's name, if it has its own point too."""
    keys = {point.key for point in points}
    return [
        point
        for point in points
        if not (plain := kernels[point.key.kernel].form_of)
        or point.key.kernel in backends[point.key.backend].tuned_forms
        or point.key._replace(kernel=plain) not in keys
    ]


def library_of(info: BackendInfo) -> str:
    """Name the backend that a switch is added to. Any other backend is its own library."""
    return info.switch_of or info.name


@dataclass(frozen=True)
class Effort:
    """The edits or the port that some times rest on. It is false for code that ran as it is."""

    edits: tuple[EditedLine, ...] = ()
    port: bool = False

    def __bool__(self) -> bool:
        return bool(self.edits) or self.port

    @property
    def edit_count(self) -> int:
        """Count the edited statements. One with two causes or two replacements counts once."""
        return len({edit.place for edit in self.edits})


def effort_of(points: Iterable[Point]) -> Effort:
    """Return the effort that all the timed ones among these points need together."""
    changed = [p for p in points if (p.edits or p.port) and p.status.is_timed]
    edits = {edit for point in changed for edit in point.edits}
    return Effort(tuple(sorted(edits)), any(point.port for point in changed))


def efforts_by_series(points: Iterable[Point]) -> dict[Series, Effort]:
    """Return the effort of each series among these points that needs any."""
    groups = defaultdict(list)
    for point in points:
        if point.edits or point.port:
            groups[Series.of(point.key)].append(point)
    return {series: effort for series, own in groups.items() if (effort := effort_of(own))}
