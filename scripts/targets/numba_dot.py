"""Numba's tuned dot product against NumPy's `dot`, measured by an ordinary sweep."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

from arraybench.results.model import Key
from arraybench.results.reader import read_run
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep
from arraybench.system.metadata import describe_machine
from arraybench.units import seconds

from .common import Row

LARGE = 10**8
# The sizes are densest around the one at which threads start, where a dip would be.
_SIZES = (*(10**power for power in range(3, 9)), 3_000, 30_000, 2**17, 2**18, 2**19, 2**22)


def measure() -> Iterator[Row]:
    """Yield Numba's speed-up over NumPy at each size, and its error at the largest."""
    keys = (
        *expand(["numpy"], ["dot"], ["float32"], sizes=_SIZES),
        *expand(["numba"], ["tuned"], ["float32"], sizes=_SIZES),
    )
    machine = describe_machine()
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch) / "run.jsonl"
        run_sweep(Plan(keys, sizes_named=True), record)
        points = read_run(record).points

    def speedup(size: int, least: float) -> Row:
        theirs = points[Key("numpy", "dot", "float32", size, "resident")].median_s or math.nan
        ours = points[Key("numba", "tuned", "float32", size, "resident")].median_s or math.nan
        what = f"Numba tuned {size:,}, {machine.cores} cores"
        return Row(what, seconds(ours), f"NumPy dot {seconds(theirs)}", theirs / ours, least)

    # The threefold gain comes from memory channels that one core cannot fill.
    yield speedup(LARGE, least=3 if machine.cores >= 16 else 0.8)
    yield from (speedup(size, least=0.8) for size in sorted(_SIZES)[:-1])
    error = points[Key("numba", "tuned", "float32", LARGE, "resident")].error
    what = f"Numba tuned {LARGE:,}, relative error"
    yield Row(
        what, "", "NumPy in float64", math.nan if error is None else error, most=1e-5, unit=""
    )
