"""How far reading the card moves the times."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

from arraybench.adapter.base import Unavailable
from arraybench.measure.allowance import allow
from arraybench.measure.devices import card_in_use
from arraybench.measure.plan import DEFAULT_TIMEOUT_S, Plan
from arraybench.measure.process import Worker
from arraybench.measure.protocol import Job
from arraybench.report.telemetry import window_cells
from arraybench.results.model import Key
from arraybench.units import seconds

from .common import Row
from .diagnosis import sweep

_SIZES = {"dot": (1000, 2**20, 2**24), "matmul": (128, 1024, 4096)}
_KEYS = [Key("cupy", k, "float32", n, "resident") for k, sizes in _SIZES.items() for n in sizes]
_TURNS = 40


def measure() -> Iterator[Row]:
    if (card := card_in_use()) is None:
        raise Unavailable("there is no GPU")
    yield from _in_one_worker(card.index)
    yield from _in_whole_runs()


def _in_one_worker(card: int) -> Iterator[Row]:
    """Two processes differ by more than the target, so one takes turns."""
    times = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        Worker("cupy", Path(folder), Path(folder), allow(None)) as worker,
    ):
        for turn in range(_TURNS):
            for read in (None, card)[:: 1 if turn % 2 else -1]:
                for key in _KEYS:
                    reply = worker.measure(Job(key, False, False, card=read), DEFAULT_TIMEOUT_S)
                    if not reply.seconds:
                        raise Unavailable(reply.reason)
                    times[key, read].append(median(reply.seconds))
    for key in _KEYS:
        on, off = times[key, card], times[key, None]
        ratio = median(a / b for a, b in zip(on, off, strict=True))
        what, sides = f"telemetry, CuPy {key.kernel} {key.size:,}", (median(on), median(off))
        yield Row(what, seconds(sides[0]), f"without {seconds(sides[1])}", ratio, 0.98, 1.02)


def _in_whole_runs() -> Iterator[Row]:
    keys = tuple(key for key in _KEYS if key.size == _SIZES[key.kernel][-1] or key.size == 1000)
    off, full = (
        sweep(Plan(keys, 3, sizes_named=True, ceilings=False, telemetry=level))
        for level in ("off", "full")
    )
    ratios = []
    for key in keys:
        print(*key, *window_cells(full.points[key]), sep=" | ", file=sys.stderr)
        ours, theirs = (run.points[key].median_s or 0.0 for run in (full, off))
        ratios.append(ours / theirs)
        what = f"a run with --telemetry full, {key.kernel} {key.size:,}"
        yield Row(what, seconds(ours), f"off {seconds(theirs)}", ratios[-1])
    yield Row("the same, by geometric mean", "", "", geometric_mean(ratios))
