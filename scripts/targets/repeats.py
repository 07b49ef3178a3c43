"""Whether separate runs give the same verdicts. Name records to judge ones made earlier."""

import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from arraybench.analysis.verdicts import analyse
from arraybench.results.reader import read_run
from arraybench.results.writer import RUNS_FOLDER, new_run_id

from .common import ARRAYBENCH, Row

_KERNELS = ("dot", "matmul")
_RUNS = 3


def measure() -> Iterator[Row]:
    """Make three runs, and yield how well their verdicts agree."""
    records = []
    for _ in range(_RUNS):
        records.append(RUNS_FOLDER / f"{new_run_id()}.jsonl")
        command = ["run", "--kernel", ",".join(_KERNELS), "--output", str(records[-1])]
        subprocess.run([*ARRAYBENCH, *command], stdout=subprocess.DEVNULL, check=True)
    yield from judge(records)


def judge(records: list[Path]) -> Iterator[Row]:
    """Yield the share of verdicts whose intervals overlap, or whose outcomes match, in all runs."""
    verdicts = defaultdict(list)
    for record in records:
        (findings,) = analyse([read_run(record)], lambda key: key.kernel in _KERNELS)
        for verdict in findings.verdicts:
            verdicts[verdict.series, verdict.baseline].append(verdict.crossover)
    found = [each for each in verdicts.values() if len(each) == len(records)]
    intervals = [[(c.low, c.high) for c in each if c.low and c.high] for each in found]
    complete = [_overlap(each) for each in intervals if len(each) == len(records)]
    partial = [False for each in intervals if 0 < len(each) < len(records)]
    none = [True for each in intervals if not each]
    same = [len({crossover.outcome for crossover in each}) == 1 for each in found]
    for what, holds, least in (
        ("verdicts with a bracket in every run: they overlap", complete, 95),
        ("all verdicts: overlapping brackets, or none in any run", complete + partial + none, 95),
        ("verdicts with a bracket in any run: all have one and overlap", complete + partial, None),
        ("all verdicts: the same outcome", same, None),
    ):
        if holds:
            figures = f"{sum(holds)} of {len(holds)}", f"{len(records)} runs"
            yield Row(what, *figures, 100 * fmean(holds), least or -math.inf, unit=" %")


def _overlap(intervals: list[tuple[int, int]]) -> bool:
    return max(low for low, _ in intervals) <= min(high for _, high in intervals)


if __name__ == "__main__":
    print(*judge([Path(name) for name in sys.argv[1:]]), sep="\n")
