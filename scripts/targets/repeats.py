"""Whether separate runs give the same verdicts. Name records to judge ones made earlier."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from arraybench.analysis.crossover import Crossover
from arraybench.analysis.verdicts import analyse
from arraybench.results.reader import read_run
from arraybench.results.writer import RUNS_FOLDER, new_run_id

from .common import ARRAYBENCH, Row

_KERNELS = ("dot", "matmul")
_RUNS = 3


def measure() -> Iterator[Row]:
    records = []
    for _ in range(_RUNS):
        records.append(RUNS_FOLDER / f"{new_run_id()}.jsonl")
        command = ["run", "--kernel", ",".join(_KERNELS), "--output", str(records[-1])]
        subprocess.run([*ARRAYBENCH, *command], stdout=subprocess.DEVNULL, check=True)
    yield from judge(records)


def judge(records: list[Path]) -> Iterator[Row]:
    verdicts = defaultdict(list)
    for record in records:
        (findings,) = analyse([read_run(record)], lambda key: key.kernel in _KERNELS)
        for verdict in findings.verdicts:
            verdicts[verdict.series, verdict.baseline].append(verdict.crossover)
    found = list(verdicts.values())
    bracketed = [each for each in found if any(crossover.low for crossover in each)]

    def row(what: str, holds: list[bool], least: float = 0) -> Row:
        figures = f"{sum(holds)} of {len(holds)}", f"{len(records)} runs"
        return Row(what, *figures, 100 * sum(holds) / len(holds), least, unit=" %")

    if bracketed:
        overlap = [_overlap(each, len(records)) for each in bracketed]
        yield row("verdicts with a bracket in any run: all runs' brackets overlap", overlap, 95)
    same = [len({crossover.outcome for crossover in each}) == 1 for each in found]
    yield row("all verdicts: the same outcome in every run", same)


def _overlap(crossovers: list[Crossover], runs: int) -> bool:
    """A run that gives no bracket where another does is a miss."""
    brackets = [(each.low, each.high) for each in crossovers if each.low and each.high]
    lows, highs = zip(*brackets, strict=True)
    return len(brackets) == runs and bool(max(lows) <= min(highs))


if __name__ == "__main__":
    print(*judge([Path(name) for name in sys.argv[1:]]), sep="\n")
