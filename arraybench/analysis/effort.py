"""Sum up what a user would have to change to get the times of some points."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from arraybench.results.model import Point, Series
from arraybench.results.quoted_lines import EditedLine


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
