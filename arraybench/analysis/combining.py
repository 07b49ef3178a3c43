"""Choose which run supplies each point, where several measured a series. See docs/method.md."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from arraybench.analysis.curves import Curve, Curves, time_at
from arraybench.analysis.environment import Difference, changes_for
from arraybench.analysis.grouping import first_variant
from arraybench.results.model import Key, Run, Series, Status

# Two runs disagree if their times differ by this factor, at this many sizes in a row.
DISAGREEMENT, _SIZES_IN_A_ROW = 2, 3
# A long run gives its slow calls this many rounds, and still repeats an earlier run.
_ENOUGH_ROUNDS = 3
_REFUSALS = (Status.WRONG, Status.UNSUPPORTED)


class Resolution(Enum):
    """The outcomes of combining two runs that a reader must be told of."""

    # The earlier times no longer hold, and the later run did not measure these points again.
    DROPPED = auto()
    # The earlier times stand, since the later run has fewer rounds or skipped these points.
    KEPT = auto()
    # The series has times of both, though their setups differ or their times disagree.
    JOINED = auto()


@dataclass(frozen=True)
class Overlap:
    """Two runs of one series, and what became of the points in `keys`."""

    resolution: Resolution
    keys: list[Key]
    earlier: Curve
    later: Curve
    changes: list[Difference]
    # In what the two differ by more than noise can explain.
    differ_in: Literal["status", "time"] | None


@dataclass
class Combination:
    """The curve that supplies each point, and the overlaps to report."""

    sources: dict[Series, dict[int, Curve]] = field(default_factory=dict)
    overlaps: list[Overlap] = field(default_factory=list)


def combine(runs: Sequence[Curves]) -> Combination:
    """Combine the runs of one machine, which are given oldest first."""
    by_series: dict[Series, list[Curve]] = defaultdict(list)
    for curves in reversed(runs):
        for series, curve in curves.items():
            by_series[series].append(curve)
    # An edit outdates all of a function's variants and parameters, which are shown side by side.
    newest = {_function(series, curve): curve for each in runs for series, curve in each.items()}
    combination, changes = Combination(), _Changes()
    for series, newest_first in by_series.items():
        merge = _Merge(series, newest[_function(series, newest_first[0])], changes)
        for curve in newest_first:
            merge.add_earlier(curve)
        combination.sources[series] = merge.sources
        combination.overlaps += merge.overlaps
    return combination


def _function(series: Series, curve: Curve) -> str:
    return first_variant(series.kernel, curve.run.traits(series.kernel))


class _Changes(dict[tuple[str, str, str], list[Difference]]):
    """A cache of `changes_for`, since a pair of runs has many series."""

    def between(self, backend: str, earlier: Run, later: Run) -> list[Difference]:
        pair = backend, earlier.header.id, later.header.id
        if pair not in self:
            self[pair] = changes_for(backend, earlier, later)
        return self[pair]


class _Merge:
    """One series, to which ever earlier curves are added."""

    def __init__(self, series: Series, newest_of_kernel: Curve, changes: _Changes) -> None:
        self._series, self._newest, self._changes = series, newest_of_kernel, changes
        self._later: list[Curve] = []
        self.sources: dict[int, Curve] = {}
        self.overlaps: list[Overlap] = []

    def add_earlier(self, curve: Curve) -> None:
        if successor := self._successor_of(curve):
            # One mention is enough, and a long history then need not be kept in memory.
            if all(each.resolution is not Resolution.DROPPED for each in self.overlaps):
                first, last = min(self.sources, default=math.inf), max(self.sources, default=0)
                lost = [size for size in curve.times if not first <= size <= last]
                self._note(Resolution.DROPPED, lost, curve, successor)
            return
        self._drop_single_rounds_within(curve)
        taken = [size for size in curve.results if self._is_better_at(size, curve)]
        # Added sizes are too close together to stand among another run's times.
        if all(size in curve.added for size in taken):
            return
        for later in self._later:
            replaced = [size for size in taken if self.sources.get(size) is later]
            if self._changed(curve, later) or any(size in later.measured for size in replaced):
                self._note(Resolution.KEPT, replaced, curve, later)
        self.sources |= dict.fromkeys(taken, curve)
        for later in self._later:
            is_used = any(self.sources.get(size) is later for size in later.times)
            if is_used and (self._changed(curve, later) or _difference(curve, later)):
                self._note(Resolution.JOINED, [n for n in taken if n in curve.times], curve, later)
        if taken:
            self._later.append(curve)

    def _successor_of(self, curve: Curve) -> Curve | None:
        """Return the later curve that makes this one out of date, if there is one."""
        if _is_edited(curve, self._newest):
            return self._newest
        for later in self._later:
            if _refutes(later, curve) or (
                self._changed(curve, later)
                and (_repeats(later, curve) or _difference(curve, later))
            ):
                return later
        return None

    def _is_better_at(self, size: int, curve: Curve) -> bool:
        if (later := self.sources.get(size)) is None:
            # A single round cannot be tested, and would take the interval from its neighbours.
            is_single = curve.rounds == 1 and size in curve.times
            return not is_single or not any(_has_rounds_around(each, size) for each in self._later)
        if size not in later.measured:
            return size in curve.measured and not _repeats(later, curve)
        return size in later.times and size in curve.times and curve.rounds > later.rounds

    def _drop_single_rounds_within(self, curve: Curve) -> None:
        for later in (each for each in self._later if each.rounds == 1):
            own = (size for size in later.times if self.sources.get(size) is later)
            dropped = [
                size for size in own if size not in curve.times and _has_rounds_around(curve, size)
            ]
            self._note(Resolution.KEPT, dropped, curve, later)
            for size in dropped:
                del self.sources[size]

    def _changed(self, earlier: Curve, later: Curve) -> list[Difference]:
        return self._changes.between(self._series.backend, earlier.run, later.run)

    def _note(self, how: Resolution, sizes: list[int], earlier: Curve, later: Curve) -> None:
        if sizes:
            keys = [self._series.at(size) for size in sorted(sizes)]
            changes, is_edited = self._changed(earlier, later), _is_edited(earlier, later)
            differ_in = None if is_edited else _difference(earlier, later)
            self.overlaps.append(Overlap(how, keys, earlier, later, changes, differ_in))


def _is_edited(earlier: Curve, later: Curve) -> bool:
    old, new = earlier.run.header.origin, later.run.header.origin
    return bool(old and new and old.digest != new.digest)


def _has_rounds_around(curve: Curve, size: int) -> bool:
    """Tell whether a curve has several rounds on both sides of a size."""
    return curve.rounds > 1 and min(curve.times, default=size) < size < max(curve.times)


def _repeats(later: Curve, earlier: Curve) -> bool:
    """Tell whether a later curve has tried the whole size range again, and as thoroughly."""
    first, last = min(later.results), max(later.results)
    return (
        bool(later.measured)
        and later.run.header.timeout_s >= earlier.run.header.timeout_s
        and later.rounds >= min(earlier.rounds, _ENOUGH_ROUNDS)
        and all(first <= size <= last for size in earlier.measured)
    )


def _refutes(later: Curve, earlier: Curve) -> bool:
    """Tell whether two curves differ on whether the kernel works, which is never mere noise."""
    if earlier.times and not later.times and Status.WRONG in later.results.values():
        return True
    pairs = (later, earlier), (earlier, later)
    return any(
        one.results[size] in _REFUSALS
        for one, other in pairs
        for size in (other.times.keys() - one.times.keys()) & one.results.keys()
    )


def _difference(earlier: Curve, later: Curve) -> Literal["status", "time"] | None:
    fails = any(later.results.get(size) is Status.FAILED for size in earlier.times)
    if fails or _refutes(later, earlier):
        return "status"
    logs = list(_log_ratios(earlier, later))
    width, limit = min(_SIZES_IN_A_ROW, len(logs)), math.log(DISAGREEMENT)
    rows = (logs[start : start + width] for start in range(len(logs) - width + 1))
    return "time" if any(min(row) > limit or max(row) < -limit for row in rows if row) else None


def _log_ratios(earlier: Curve, later: Curve) -> Iterator[float]:
    for size in sorted(earlier.times.keys() | later.times.keys()):
        old, new = time_at(earlier.times, size), time_at(later.times, size)
        if old and new:
            yield math.log(new / old)
