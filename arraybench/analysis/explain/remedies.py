"""Find the changes that would improve a point's verdict, from the other points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.effort import Level
from arraybench.analysis.explain.break_even import break_even
from arraybench.analysis.explain.breakdown import Breakdown, transfer_estimates
from arraybench.analysis.explain.causes import Cause
from arraybench.analysis.explain.run_index import RunIndex
from arraybench.analysis.stats.size_comparison import MARGIN
from arraybench.modes import PINNED, RESIDENT, ROUNDTRIP
from arraybench.results.model import Key, Point, Series

# Another kernel, library or dtype is suggested only if it gives at least this speed-up.
_LEAST_GAIN = 1.5


class RemedyKind(StrEnum):
    """The kinds of change that a remedy can suggest."""

    PIN = "pin memory"
    KEEP = "keep on device"
    BATCH = "batch"
    OTHER_WAY = "other way"
    OTHER_DTYPE = "other dtype"


@dataclass(frozen=True)
class Remedy:
    """A suggested change, and the time that a call would take after it."""

    change: RemedyKind
    # The point that shows the gain. For an estimate, that point was not measured.
    key: Key
    seconds: float
    # The baselines that are beaten after the change, and not before it.
    passes: tuple[str, ...]
    # The calls on the same data that repay compilation and one transfer, if those were measured.
    calls: int | None = None
    estimated: bool = False


def remedies(point: Point, cause: Cause, parts: Breakdown, index: RunIndex) -> list[Remedy]:
    """List the changes that would make a point faster, or make it beat a baseline."""
    return list(_Search(point, cause, parts, index).remedies())


def wins(verdict: Verdict | None, size: int) -> bool:
    """Tell whether there is a verdict, and its candidate is faster at this size."""
    return verdict is not None and verdict.comparison.signs.get(size, 0) > 0


def unbeaten(verdicts: dict[str, Verdict], size: int) -> dict[str, Verdict]:
    """Return the verdicts whose baseline was measured at this size and is not beaten there."""
    return {name: v for name, v in verdicts.items() if size in v.theirs and not wins(v, size)}


class _Search:
    """The search for one point's remedies among the other points."""

    def __init__(self, point: Point, cause: Cause, parts: Breakdown, index: RunIndex) -> None:
        self._point, self._key, self._cause = point, point.key, cause
        self._parts, self._index = parts, index
        # The point to beat, by baseline.
        self._goals = {
            baseline: verdict.theirs[point.key.size]
            for baseline, verdict in unbeaten(self._verdicts(point.key), point.key.size).items()
        }

    def remedies(self) -> Iterator[Remedy]:
        """Yield the remedies, starting with those for the transfers."""
        for remedy in (*self._pinning(), *self._keeping()):
            if remedy.passes or self._cause is Cause.TRANSFER:
                yield remedy
        yield from self._batching()
        yield from self._other_ways()
        yield from self._other_dtypes()

    def _verdicts(self, key: Key) -> dict[str, Verdict]:
        return self._index.verdicts.get(Series.of(key), {})

    def _measured(self, change: RemedyKind, other: Point) -> Remedy:
        seconds, size = other.median_s or 0.0, other.key.size
        verdicts, in_time = self._verdicts(other.key), self._passed_in(seconds)

        def passes(name: str) -> bool:
            # The baseline of another kernel or CPU library can be another point than ours.
            own = verdicts.get(name)
            is_same = own and own.theirs.get(size) is self._goals[name]
            return wins(own, size) if is_same else name in in_time

        return Remedy(change, other.key, seconds, tuple(filter(passes, self._goals)))

    def _passed_in(self, seconds: float) -> tuple[str, ...]:
        limit_s = math.exp(MARGIN) * seconds
        return tuple(name for name, goal in self._goals.items() if (goal.median_s or 0.0) > limit_s)

    def _pinning(self) -> Iterator[Remedy]:
        key, parts = self._key, self._parts
        if key.mode != ROUNDTRIP:
            return
        if pinned := self._index.sibling(key, mode=PINNED):
            found = self._measured(RemedyKind.PIN, pinned)
        else:
            upload, download = transfer_estimates(self._point, PINNED, self._index)
            if upload is None or download is None:
                return
            seconds = parts.total - parts.moving + upload + download
            passes = self._passed_in(seconds)
            found = Remedy(RemedyKind.PIN, key._replace(mode=PINNED), seconds, passes, None, True)
        if math.log(parts.total / found.seconds) > MARGIN:
            yield found

    def _keeping(self) -> Iterator[Remedy]:
        resident = self._index.sibling(self._key, mode=RESIDENT)
        if self._key.mode == RESIDENT or resident is None:
            return
        found = self._measured(RemedyKind.KEEP, resident)
        counts = break_even(resident, self._goals, self._index)
        by_calls: dict[int | None, tuple[str, ...]] = {}
        for name in found.passes:
            calls = counts.exactly(name)
            by_calls[calls] = (*by_calls.get(calls, ()), name)
        for calls, passes in by_calls.items():
            yield Remedy(RemedyKind.KEEP, found.key, found.seconds, passes, calls)
        if not by_calls:
            yield Remedy(RemedyKind.KEEP, found.key, found.seconds, ())

    def _batching(self) -> Iterator[Remedy]:
        """Yield the larger sizes that win: in this mode if any does, and otherwise resident."""
        by_point: dict[Key, tuple[str, ...]] = {}
        for name in self._goals:
            for key in dict.fromkeys((self._key, self._key._replace(mode=RESIDENT))):
                verdict = self._verdicts(key).get(name)
                if verdict is None or wins(verdict, key.size):
                    continue
                if larger := [n for n, _ in verdict.comparison.ranges(1) if n > key.size]:
                    high = verdict.crossover.high or 0
                    key = key._replace(size=high if high > key.size else larger[0])
                    by_point[key] = (*by_point.get(key, ()), name)
                    break
        for key, passes in by_point.items():
            yield Remedy(RemedyKind.BATCH, key, self._index.run.points[key].median_s or 0.0, passes)

    def _other_ways(self) -> Iterator[Remedy]:
        """Yield its library's best switch, its best kernel, and any library's, as each gains."""
        index, to_beat = self._index, self._parts.total
        ways, library = index.alternatives_to(self._point), index.library(self._key.backend)
        own = [way for way in ways if index.library(way.key.backend) == library]
        unchanged = (way for way in own if way.key.kernel == self._key.kernel)
        for among in ([way for way in unchanged if index.level(way) < Level.REWRITTEN], own, ways):
            best = self._simplest_fastest(among)
            if best and _LEAST_GAIN * (best.median_s or 0.0) <= to_beat:
                to_beat = best.median_s or 0.0
                yield self._measured(RemedyKind.OTHER_WAY, best)

    def _simplest_fastest(self, ways: list[Point]) -> Point | None:
        """Return a point within the margin of the fastest, preferring less effort and change."""
        limit_s = math.exp(MARGIN) * min((way.median_s or 0.0 for way in ways), default=0.0)
        return min(
            (way for way in ways if (way.median_s or 0.0) <= limit_s),
            key=lambda way: (
                self._index.level(way),
                way.key.kernel not in (self._key.kernel, way.computation),
                way.median_s,
            ),
            default=None,
        )

    def _other_dtypes(self) -> Iterator[Remedy]:
        key, other = self._key, None
        if self._cause is Cause.SLOW_DTYPE:
            other = self._index.in_single_precision(key)
        elif self._cause is Cause.COMPUTE:
            kernels = self._index.run.header.kernels
            reduced = (name for name in kernels if kernels[name].exact == (key.kernel, key.dtype))
            other = next(filter(None, (self._index.sibling(key, kernel=k) for k in reduced)), None)
        if other and _LEAST_GAIN * (other.median_s or 0.0) <= self._parts.total:
            yield self._measured(RemedyKind.OTHER_DTYPE, other)
