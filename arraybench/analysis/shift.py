"""How far a point's time has moved between two runs, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arraybench.analysis.steps import SLOW_ROUND, variance_of_mean
from arraybench.results.model import Point

# This many sizes on each side lend a point their knowledge of the noise.
_REACH = 2
# Runs differ by about this much in ways that none of their rounds shows.
_LEAST_ERROR = 0.03

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Shift:
    """All in natural logarithms of new over old."""

    measured: float
    # The same for the yardstick, and the part of that which this point's times seem to follow.
    yardstick: float
    followed: float
    error: float
    degrees_of_freedom: int


def shifts(pairs: Sequence[tuple[Point, Point]], by_yardstick: bool) -> list[Shift]:
    """`pairs` are the old and the new point at each size of one series, in order."""
    logs = [[_logs(point, by_yardstick) for point in pair] for pair in pairs]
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


def _logs(point: Point, by_yardstick: bool) -> Values:
    """Two rows: the time and the yardstick in each round."""
    yardsticks = [(by_yardstick and samples.yardstick_s) or 1.0 for samples in point.rounds]
    return np.log([point.round_medians, yardsticks])


def _slope(points: list[Values]) -> float:
    """How closely the time follows the yardstick from round to round, from 0 to 1."""
    times, yardsticks = np.hstack([logs - logs.mean(axis=1, keepdims=True) for logs in points])
    spread = float(yardsticks @ yardsticks)
    return float(np.clip(times @ yardsticks / spread, 0, 1)) if spread > 1e-12 else 0.0
