"""Whether each point has become slower or faster, allowing for chance and for the machine."""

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
from arraybench.analysis.stats.size_comparison import MARGIN, SLOW_ROUND, variance_of_mean
from arraybench.analysis.verdicts import Findings
from arraybench.results.model import Key, Point, Run, Series

_FALSE_DISCOVERIES = 0.05
# Where there is no yardstick, the machine may have drifted this far unseen.
UNSEEN_DRIFT = 1.3
_THREADED_FROM = 1.1
# This many sizes on each side lend a point their knowledge of the noise.
_REACH = 2
# Runs differ by about this much in ways that none of their rounds shows.
_LEAST_ERROR = 0.03
Values = NDArray[np.float64]


class Change(StrEnum):
    SLOWER = "slower"
    FASTER = "faster"
    SAME = "same"
    UNDECIDED = "undecided"


MOVED = (Change.SLOWER, Change.FASTER)


@dataclass(frozen=True)
class Drift:
    """How the machine as a whole has moved, as new time over old."""

    # None where the runs have no yardstick in common.
    yardstick: float | None
    # What every backend and every kernel have moved by.
    common: float


@dataclass(frozen=True)
class Shift:
    """All in natural logarithms of new over old."""

    measured: float
    # The same for the yardstick, and the part of that which this point's times seem to follow.
    yardstick: float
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


def find_changes(old: Findings, new: Findings) -> tuple[dict[Key, Change], Drift | None]:
    """For the points that both rank. Two machines have no drift: their difference is the result."""
    cases = _cases(old, new)
    if not cases:
        return {}, None
    drift = _drift(cases, old) if is_same_machine(old.runs[-1], new.runs[-1]) else None
    beyond = np.array([_beyond_drift(case, drift) for case in cases.values()])
    shifted = (case.shift for case in cases.values())
    moved, error, freedom = np.array(
        [(each.measured - each.followed, each.error, each.degrees_of_freedom) for each in shifted]
    ).T

    # One round has no degrees of freedom, so its figures are NaN and decide nothing.
    chance = np.nan_to_num(2 * stats.t.sf((abs(beyond) - MARGIN) / error, freedom), nan=1.0)
    changed = stats.false_discovery_control(np.minimum(chance, 1.0)) < _FALSE_DISCOVERIES
    same = abs(moved) + stats.t.ppf(0.95, freedom) * error < MARGIN
    found = np.select(
        [changed & (beyond > 0), changed, same],
        [Change.SLOWER, Change.FASTER, Change.SAME],
        Change.UNDECIDED,
    )
    return dict(zip(cases, map(Change, found), strict=True)), drift


def _cases(old: Findings, new: Findings) -> dict[Key, _Case]:
    def origin(key: Key) -> tuple[Series, str, str]:
        return Series.of(key), old.run_of[key], new.run_of[key]

    both = set.intersection(*({k for k, p in f.points.items() if p.is_ranked} for f in (old, new)))
    cases = {}
    for _, group in groupby(sorted(both, key=lambda key: (origin(key), key.size)), origin):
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
    """It is Python code, so another interpreter has another speed."""
    alike = is_same_machine(*runs) and runs[0].header.python == runs[1].header.python
    return alike and all(samples.reference_loop_s for point in points for samples in point.rounds)


def _may_be_threaded(point: Point) -> bool:
    return point.cores_used is None or point.cores_used > _THREADED_FROM


def _load(run: Run, backend: str) -> float:
    return median([turn.other_cores for turn in run.passes if turn.backend == backend] or [0.0])


def _drift(cases: dict[Key, _Case], old: Findings) -> Drift:
    by_backend, by_kernel = defaultdict(list), defaultdict(list)
    # Kernels that are one function share their samples, and are one witness.
    for key in {(key.backend, *old.points[key].round_medians): key for key in cases}.values():
        by_backend[key.backend].append(cases[key].shift.measured)
        by_kernel[key.kernel].append(cases[key].shift.measured)
    moves = [median(each) for each in (*by_backend.values(), *by_kernel.values())]
    # One backend or one kernel alone may really have changed.
    enough = min(len(by_backend), len(by_kernel)) > 1
    common = _least([min(moves), max(moves)]) if enough else 0.0
    yardsticks = [case.shift.yardstick for case in cases.values() if case.by_reference_loop]
    return Drift(math.exp(median(yardsticks)) if yardsticks else None, math.exp(common))


def _beyond_drift(case: _Case, drift: Drift | None) -> float:
    """What is left of a shift under the least favourable account of the machine."""
    if drift is None:
        return case.shift.measured
    accounts = [0.0, case.shift.yardstick, math.log(drift.common)]
    if not case.by_reference_loop:
        accounts += [math.log(drift.common * UNSEEN_DRIFT**power) for power in (-1, 1)]
    if abs(case.load) > BUSY_CORES:
        # Threads that spin while they wait for each other can lose any factor to a busy core.
        cost = math.inf if case.threaded else math.log1p(abs(case.load))
        accounts.append(case.shift.yardstick + math.copysign(cost, case.load))
    return _least([case.shift.measured - account for account in accounts])


def _least(values: list[float]) -> float:
    """The nearest to zero of the range that they span."""
    return max(0.0, min(values)) + min(0.0, max(values))


def shifts(pairs: Sequence[tuple[Point, Point]], by_reference_loop: bool) -> list[Shift]:
    """`pairs` are the old and the new point at each size of one series, in order."""
    logs = [[_logs(point, by_reference_loop) for point in pair] for pair in pairs]
    return [
        _shift(logs[max(0, i - _REACH) : i + _REACH + 1], min(i, _REACH)) for i in range(len(logs))
    ]


def _shift(around: list[list[Values]], own: int) -> Shift:
    slope = _slope([side for pair in around for side in pair])
    whole = [[logs[0] - slope * logs[1] for logs in pair] for pair in around]
    capped = [[np.minimum(rest, np.median(rest) + SLOW_ROUND) for rest in pair] for pair in whole]
    moves = [float(new.mean() - old.mean()) for old, new in capped]
    # A point with a fast and a slow mode can spend a whole run in one of them, and its slow rounds
    # are then the only sign of that. They count as noise unless its neighbours have moved with it.
    beside = moves[max(0, own - 1) : own + 2]
    accompanied = all(move * moves[own] >= moves[own] ** 2 / 2 for move in beside)
    variances = [sum(map(variance_of_mean, pair)) for pair in (capped if accompanied else whole)]
    variance = max(variances[own], float(np.median(variances)))

    old, new = around[own]
    yardstick, rounds = float(new[1].mean() - old[1].mean()), (old.shape[1], new.shape[1])
    return Shift(
        measured=moves[own] + slope * yardstick,
        yardstick=yardstick,
        followed=slope * yardstick,
        error=float(np.sqrt(variance + _LEAST_ERROR**2)),
        degrees_of_freedom=sum(rounds) - 2 if min(rounds) > 1 else 0,
    )


def _logs(point: Point, by_reference_loop: bool) -> Values:
    """Two rows: the time and the yardstick in each round."""
    yardsticks = [
        (by_reference_loop and samples.reference_loop_s) or 1.0 for samples in point.rounds
    ]
    return np.log([point.round_medians, yardsticks])


def _slope(points: list[Values]) -> float:
    """How closely the time follows the yardstick from round to round, from 0 to 1."""
    times, yardsticks = np.hstack([logs - logs.mean(axis=1, keepdims=True) for logs in points])
    spread = float(yardsticks @ yardsticks)
    return float(np.clip(times @ yardsticks / spread, 0, 1)) if spread > 1e-12 else 0.0
