"""Read only the round medians of a record, several times as quickly as reading it whole."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from statistics import median

import numpy as np

from arraybench.results.model import Key, Point, Run, Status
from arraybench.results.reader import DAMAGE, parse, point_of
from arraybench.results.text import read_text

# The two kinds of line that make up most of a record, as the writer leaves them.
_SAMPLES = re.compile(
    r'\n\{"type":"samples","point":(\d++),"round":\d++,"number":\d++,"seconds":\[([^\]]++)\].*+'
)
_POINT = re.compile(r'\n(\{"type":"point",(?:"\w++":(?:\d++|"[^"\\]*+"),){7}"status":"\w++").*+')


def skim_run(path: Path) -> Run:
    """Its points have a status and `round_medians`, and may lack all else."""
    text = read_text(path)
    # A line in another form is left for `parse`, and fails there for want of its point.
    with suppress(*DAMAGE):
        return _skim(path, text)
    return parse(path, text)


def _skim(path: Path, text: str) -> Run:
    samples = _SAMPLES.split(text)
    points = _POINT.split("".join(samples[::3]))
    run = parse(path, "".join(points[::2]))
    heads = list(map(_head, points[1::2]))
    if run.points or not {key.backend for _, key, _, _ in heads} <= run.backends.keys():
        raise ValueError("not as the writer leaves it")

    medians: dict[str, list[float]] = {number: [] for number, _, _, _ in heads}
    for number, seconds in zip(samples[1::3], _medians(samples[2::3]), strict=True):
        medians[number].append(seconds)
    for number, key, computation, status in heads:
        point = run.points[key] = Point(key, computation, status)
        rounds = point.round_medians = medians[number] if status.is_timed else []
        point.median_s = median(rounds) if rounds else None
    return run


@lru_cache(maxsize=50_000)
def _head(start: str) -> tuple[str, Key, str, Status]:
    """A point's line up to its status, which is the same in run after run."""
    entry = json.loads(start + "}")
    point = point_of(entry)
    return str(entry["point"]), point.key, point.computation, point.status


def _medians(lists: list[str]) -> list[float]:
    """Of lists of numbers written with commas, all at once."""
    values = np.array(",".join(lists).split(","), dtype=float)
    if not np.all((values > 0) & np.isfinite(values)):
        raise ValueError("times must be positive")
    lengths = np.array([each.count(",") for each in lists]) + 1
    starts, medians = np.cumsum(lengths) - lengths, np.empty(len(lists))
    for length in np.unique(lengths):
        alike = lengths == length
        medians[alike] = np.median(values[starts[alike, None] + np.arange(length)], axis=1)
    return list(medians.tolist())
