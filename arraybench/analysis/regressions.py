"""Decide whether each point has become slower or faster, allowing for noise and machine drift."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from arraybench.analysis.environment import BUSY_CORES, is_same_machine
from arraybench.analysis.meaning import Meaning, meaning_of
from arraybench.analysis.stats.size_comparison import MARGIN, SLOW_ROUND, variance_of_mean
from arraybench.analysis.verdicts import Findings
from arraybench.results.model import Key, Point, Run, Series

_FALSE_DISCOVERY_RATE = 0.05
# Without a comparable reference loop, the machine may have drifted by this factor unseen.
UNSEEN_DRIFT = 1.3
# A shared core runs at half speed. If everything changes by more, shared code has changed.
MOST_COMMON_DRIFT = 2
_THREADED_FROM = 1.1
# A point's noise is estimated together with this many sizes on each side of it.
_REACH = 2
# Runs differ by about this much in ways that none of their rounds shows.
_LEAST_ERROR = 0.03
Values = NDArray[np.float64]


class Change(StrEnum):
    """The possible results of comparing one point between two runs."""

    SLOWER = "slower"
    FASTER = "faster"
    SAME = "same"
    UNDECIDED = "undecided"
    # The two runs measured different kinds of code under its name, so it is not tested.
    REDEFINED = "redefined"


MOVED = (Change.SLOWER, Change.FASTER)
TESTED = (*MOVED, Change.SAME, Change.UNDECIDED)


@dataclass(frozen=True)
class Drift:
    """The change in the speed of the whole machine, as new time over old."""

    # The change in the reference loop's time, or None if the runs have no comparable one.
    yardstick: float | None
    # The change that every backend and every kernel have in common.
    common: float


@dataclass(frozen=True)
class Shift:
    """The change in one point's time and its standard error, as natural logs of new over old."""

    measured: float
    # The reference loop's change, and the part of it that this point's times seem to follow.
    loop: float
    followed: float
    error: float
    degrees_of_freedom: int


@dataclass(frozen=True)
class _Case:
    shift: Shift
    by_reference_loop: bool
    # The change in the cores that other programs took.
    load: float
    threaded: bool


def redefined_points(old: Findings, new: Findings) -> dict[Key, tuple[Meaning, Meaning]]:
    """Return the old and the new meaning of each point that had a time, where those differ."""
    meanings = {
        key: (meaning_of(Series.of(key), old.run(key)), meaning_of(Series.of(key), new.run(key)))
        for key, point in old.fixed_points.items()
        if point.is_ranked and key in new.fixed_points
        # A backend that did not start says nothing of its forms.
        if new.run(key).backends[key.backend].device_name
    }
    return {key: pair for key, pair in meanings.items() if pair[0] is not pair[1]}


def find_changes(old: Findings, new: Findings) -> tuple[dict[Key, Change], Drift | None]:
    """Classify each point that both sides rank, and return the machine's drift too.

    A change is found by a two-sided t test against the margin, with the Benjamini-Hochberg
    procedure over all points. Equivalence is found by two one-sided tests (TOST). Between two
    different machines the drift is None, since their difference is what was asked for.
    """
    both = set.intersection(
        *({k for k, p in f.fixed_points.items() if p.is_ranked} for f in (old, new))
    )
    redefined = dict.fromkeys(both & redefined_points(old, new).keys(), Change.REDEFINED)
    cases = _cases(old, new, both - redefined.keys())
    if not cases:
        return redefined, None
    drift = _drift(cases, old) if is_same_machine(old.runs[-1], new.runs[-1]) else None
    beyond = np.array([_beyond_drift(case, drift) for case in cases.values()])
    shifted = (case.shift for case in cases.values())
    moved, error, freedom = np.array(
        [(each.measured - each.followed, each.error, each.degrees_of_freedom) for each in shifted]
    ).T

    # One round has no degrees of freedom, so its figures are NaN and decide nothing.
    p_values = np.nan_to_num(2 * stats.t.sf((abs(beyond) - MARGIN) / error, freedom), nan=1.0)
    changed = stats.false_discovery_control(np.minimum(p_values, 1.0)) < _FALSE_DISCOVERY_RATE
    same = abs(moved) + stats.t.ppf(0.95, freedom) * error < MARGIN
    found = np.select(
        [changed & (beyond > 0), changed, same],
        [Change.SLOWER, Change.FASTER, Change.SAME],
        Change.UNDECIDED,
    )
    return dict(zip(cases, map(Change, found), strict=True)) | redefined, drift


def _cases(old: Findings, new: Findings, keys: set[Key]) -> dict[Key, _Case]:
    def origin(key: Key) -> tuple[Series, str, str]:
        return Series.of(key), old.run_of[key], new.run_of[key]

    cases = {}
    for _, group in groupby(sorted(keys, key=lambda key: (origin(key), key.size)), origin):
        pairs = {key: (old.points[key], new.points[key]) for key in group}
        first = next(iter(pairs))
        runs = [old.run(first), new.run(first)]
        by_reference_loop = _share_a_reference_loop(
            runs, [p for pair in pairs.values() for p in pair]
        )
        load = _load(runs[1], first.backend) - _load(runs[0], first.backend)
        for key, shift in zip(pairs, shifts(list(pairs.values()), by_reference_loop), strict=True):
            threaded = any(map(_may_be_threaded, pairs[key]))
            cases[key] = _Case(shift, by_reference_loop, load, threaded)
    return cases


def _share_a_reference_loop(runs: list[Run], points: list[Point]) -> bool:
    """Tell whether two runs' reference loops are comparable: same machine and same Python."""
    alike = is_same_machine(*runs) and runs[0].header.python == runs[1].header.python
    return alike and all(samples.reference_loop_s for point in points for samples in point.rounds)


def _may_be_threaded(point: Point) -> bool:
    return point.cores_used is None or point.cores_used > _THREADED_FROM


def _load(run: Run, backend: str) -> float:
    return median([each.other_cores for each in run.passes if each.backend == backend] or [0.0])


def _drift(cases: dict[Key, _Case], old: Findings) -> Drift:
    by_backend, by_kernel = defaultdict(list), defaultdict(list)
    # Kernels that are one function share their samples, so they count once.
    for key in {(key.backend, *old.points[key].round_medians): key for key in cases}.values():
        by_backend[key.backend].append(cases[key].shift.measured)
        by_kernel[key.kernel].append(cases[key].shift.measured)
    moves = [median(each) for each in (*by_backend.values(), *by_kernel.values())]
    # One backend or one kernel alone may really have changed.
    enough = min(len(by_backend), len(by_kernel)) > 1
    common = _nearest_zero([min(moves), max(moves)]) if enough else 0.0
    loop_logs = [case.shift.loop for case in cases.values() if case.by_reference_loop]
    return Drift(math.exp(median(loop_logs)) if loop_logs else None, math.exp(common))


def _beyond_drift(case: _Case, drift: Drift | None) -> float:
    """Return the smallest change that remains after subtracting any plausible drift."""
    if drift is None:
        return case.shift.measured
    common = min(max(drift.common, 1 / MOST_COMMON_DRIFT), MOST_COMMON_DRIFT)
    drifts = [0.0, case.shift.loop, math.log(common)]
    if not case.by_reference_loop:
        drifts += [math.log(common * UNSEEN_DRIFT**power) for power in (-1, 1)]
    if abs(case.load) > BUSY_CORES:
        # Threads that spin while they wait for each other can lose any factor to a busy core.
        cost = math.inf if case.threaded else math.log1p(abs(case.load))
        drifts.append(case.shift.loop + math.copysign(cost, case.load))
    return _nearest_zero([case.shift.measured - each for each in drifts])


def _nearest_zero(values: list[float]) -> float:
    """Return the number nearest to zero in the range that the values span."""
    return max(0.0, min(values)) + min(0.0, max(values))


def shifts(pairs: Sequence[tuple[Point, Point]], by_reference_loop: bool) -> list[Shift]:
    """Estimate the change at each size of a series, from its old and new points in size order."""
    logs = [[_logs(point, by_reference_loop) for point in pair] for pair in pairs]
    return [
        _shift(logs[max(0, i - _REACH) : i + _REACH + 1], min(i, _REACH)) for i in range(len(logs))
    ]


def _shift(window: list[list[Values]], own: int) -> Shift:
    """Estimate the change at position `own` of a window of sizes, from winsorised means."""
    slope = _slope([side for pair in window for side in pair])
    whole = [[logs[0] - slope * logs[1] for logs in pair] for pair in window]
    clipped = [[np.minimum(rest, np.median(rest) + SLOW_ROUND) for rest in pair] for pair in whole]
    moves = [float(new.mean() - old.mean()) for old, new in clipped]
    # A point with a fast and a slow mode can spend a whole run in one of them, and its slow rounds
    # are then the only sign of that. They count as noise unless its neighbours have moved with it.
    beside = moves[max(0, own - 1) : own + 2]
    accompanied = all(move * moves[own] >= moves[own] ** 2 / 2 for move in beside)
    variances = [sum(map(variance_of_mean, pair)) for pair in (clipped if accompanied else whole)]
    variance = max(variances[own], float(np.median(variances)))

    old, new = window[own]
    loop, rounds = float(new[1].mean() - old[1].mean()), (old.shape[1], new.shape[1])
    return Shift(
        measured=moves[own] + slope * loop,
        loop=loop,
        followed=slope * loop,
        error=float(np.sqrt(variance + _LEAST_ERROR**2)),
        degrees_of_freedom=sum(rounds) - 2 if min(rounds) > 1 else 0,
    )


def _logs(point: Point, by_reference_loop: bool) -> Values:
    """Return two rows of logarithms: the point's time and the reference loop's, in each round."""
    loop_logs = [
        (by_reference_loop and samples.reference_loop_s) or 1.0 for samples in point.rounds
    ]
    return np.log([point.round_medians, loop_logs])


def _slope(points: list[Values]) -> float:
    """Return the least-squares slope of the time on the reference loop's, limited to 0 to 1."""
    times, loop_logs = np.hstack([logs - logs.mean(axis=1, keepdims=True) for logs in points])
    spread = float(loop_logs @ loop_logs)
    return float(np.clip(times @ loop_logs / spread, 0, 1)) if spread > 1e-12 else 0.0
