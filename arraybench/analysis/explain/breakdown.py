"""Where the time of one call goes. docs/diagnosis.md gives the rules."""

from dataclasses import dataclass

from arraybench.analysis.explain.run_index import RunIndex
from arraybench.modes import RESIDENT
from arraybench.results.gpu import Parts
from arraybench.results.model import TRANSFERS, Key, Limit, Point, Series

# Two sizes show a fixed cost once their work is this far apart.
_WORK_APART = 4
# The host is what a call waits for, if it is kept for this share of it.
_KEPT = 0.8
_LOOP_SLACK = 3


@dataclass(frozen=True)
class Breakdown:
    """In seconds. None for a part that does not arise, or that the run cannot tell."""

    total: float
    launch: float | None
    transfer_in: float | None
    compute: float | None
    transfer_out: float | None
    # The transfers come from their bytes and the ceilings, and were not timed.
    estimated: bool
    # What the call costs in this mode, however little data it has.
    fixed: float
    # What its data adds to that by travelling.
    moving: float

    @property
    def unexplained(self) -> float:
        parts = (self.launch, self.transfer_in, self.compute, self.transfer_out)
        return self.total - sum(filter(None, parts))


def break_down(point: Point, around: RunIndex) -> Breakdown:
    key, total = point.key, point.median_s or 0.0
    if key.mode == RESIDENT:
        launch = _launch(point, around)
        return Breakdown(total, launch, None, total - launch, None, False, launch, 0.0)

    parts = point.parts or Parts()
    estimated = parts.upload_s is None
    there, back = parts.upload_s, parts.download_s
    if estimated:
        there, back = transfer_estimates(point, key.mode, around)
    resident = around.run.points.get(key._replace(mode=RESIDENT))
    if resident is None or resident.median_s is None:
        fixed = _launch(point, around)
        moving = max(0.0, (there or 0.0) + (back or 0.0) - fixed * (not estimated))
        return Breakdown(total, None, there, None, back, estimated, fixed, moving)

    launch = _launch(resident, around)
    extra = max(0.0, total - resident.median_s)
    # A transfer of next to nothing costs time too.
    overhead = min(max(0.0, _floor(key, around)[1] - _floor(resident.key, around)[1]), extra)
    shown = launch + overhead * estimated
    compute, moving = resident.median_s - launch, extra - overhead
    return Breakdown(total, shown, there, compute, back, estimated, launch + overhead, moving)


def transfer_estimates(point: Point, mode: str, around: RunIndex) -> list[float | None]:
    """In and out, at the backend's own rates."""
    if point.work is None:
        return [None, None]
    rates = (around.own_ceiling(point.key.backend, limit) for limit in TRANSFERS[mode])
    moved = point.work.bytes_in, point.work.bytes_out
    return [rate and count / rate for count, rate in zip(moved, rates, strict=True)]


def _launch(point: Point, around: RunIndex) -> float:
    key, seconds = point.key, point.median_s or 0.0
    size, floor_s = _floor(key, around)
    if not around.on_gpu(key):
        return min(floor_s, seconds)
    # Each step is launched by itself.
    floor_s *= around.steps(key) / around.steps(key._replace(size=size))
    issue_s = (point.parts and point.parts.issue_s) or 0.0
    keeps_pace = seconds >= floor_s * key.size / size / _LOOP_SLACK
    if around.loops(key) and issue_s >= _KEPT * seconds and keeps_pace:
        floor_s = issue_s  # a user's loop that grows with the size
    return min(floor_s, seconds)


def _floor(key: Key, around: RunIndex) -> tuple[int, float]:
    """A size at which the device has next to nothing to do, and the seconds of a call there."""
    points = around.series[Series.of(key)]
    first, first_s = points[0], points[0].median_s or 0.0
    for parts in (point.parts for point in points):
        if parts and parts.small_size and parts.small_s:
            # It was timed in one round only, and no larger size can be quicker.
            larger = (p.median_s or 0.0 for p in points if p.key.size >= parts.small_size)
            return parts.small_size, min([parts.small_s, *larger])

    if around.on_gpu(key) and first.key.size <= around.run.traits(key.kernel).trivial_size:
        return first.key.size, first_s
    work = [point.work.flops if point.work else point.key.size for point in points]
    for later, amount in zip(points, work, strict=True):
        if (apart := amount / work[0]) >= _WORK_APART:
            at_zero = first_s - max(0.0, (later.median_s or 0.0) - first_s) / (apart - 1)
            if at_zero >= first_s / 2:
                return first.key.size, at_zero
            break
    return 1, around.own_ceiling(key.backend, Limit.LATENCY) or 0.0
