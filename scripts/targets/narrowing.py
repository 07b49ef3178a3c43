"""The time of a run and the width of its intervals, side by side with the released commit."""

import argparse
import math
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from time import monotonic

from arraybench.adapter.registry import backend_names
from arraybench.analysis.baselines import NUMPY, Verdict, verdicts_of
from arraybench.asv.request import Request
from arraybench.modes import RESIDENT
from arraybench.results.model import Run
from arraybench.results.reader import read_run
from arraybench.runner.plan import DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S
from arraybench.runner.schedule import planned_points
from arraybench.units import duration

from .asv_run import asv_run, core_selection
from .common import ARRAYBENCH, Row
from .released import RELEASED, WORKING_TREE, environment_of, released_tree

_PAIRWISE = """\
import numpy as np

def pairwise(points):
    return np.sqrt(((points[:, None] - points[None]) ** 2).sum(-1))
"""
_COMPARE = "compare", "mine.py:pairwise", "--args", "n,3"
# Neither side is to pay for reading the libraries from a cold disk.
_WARM_UP = "--sizes=8", "--dtype=float32", "--quick"
_DENSE_STEPS_PER_DOUBLING, _FEWEST_VERDICTS = 8, 20


@dataclass(frozen=True)
class _Timed:
    run: Run
    seconds: float
    provisional_s: float = math.inf


# Makes a record at a path, with the code of a tree.
_Measure = Callable[[Path, Path], _Timed]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of these parts."""
    group = parser.add_argument_group("pairwise, bench and workloads")
    group.add_argument("--alone", action="store_true", help=f"leave out {RELEASED}, and the ratios")
    group.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the runs here, and reuse those it has"
    )
    group.add_argument("--only", nargs="+", metavar="BACKEND", help="measure these backends alone")


def pairwise(options: argparse.Namespace) -> Iterator[Row]:
    """Yield the time and the intervals of the README's `compare`, checked by a dense sweep."""
    compare = partial(_arraybench, options, *_COMPARE)
    with _folder(options) as folder:
        (folder / "mine.py").write_text(_PAIRWISE)
        _once(folder / "warm-up", compare(*_WARM_UP))
        new = _once(folder / "pairwise", compare())
        old = _released(options, folder / "pairwise-old", compare())
        yield _time_row("compare of pairwise", new.seconds, old, 0.5)
        if old:  # near its limit, the first trial can stop one size sooner in either run
            ours, theirs = (max(key.size for key in each.run.points) for each in (new, old))
            yield Row("its largest size", f"{ours:,}", f"{theirs:,}", ours / theirs, least=1)
        yield _time_row("its provisional answer", new.provisional_s, old, 0.25)
        yield _width_row("its median interval against NumPy", new, old, lambda _: True, 1.5)
        verdicts = _crossing(new.run)
        sizes = ",".join(map(str, _dense_sizes(verdicts)))
        dense = _once(folder / "dense", compare("--sizes", sizes, "--rounds=3"))
        yield _dense_row(verdicts, dense.run)


def bench(options: argparse.Namespace) -> Iterator[Row]:
    """Yield the time and the intervals of `make bench`. The old side skips asv's overhead."""
    with _folder(options) as folder:
        selection = core_selection(options.only or backend_names())
        new = _once(folder / "bench", lambda *_: _Timed(*asv_run(*selection)[:2]))
        old = _released(options, folder / "bench-old", partial(_sweep_like, new.run))
    yield _time_row("make bench", new.seconds, old, 1)
    for kernel in ("dot", "matmul"):
        what = f"its median interval of {kernel} against NumPy"
        yield _width_row(what, new, old, lambda v, name=kernel: v.series.kernel == name, 1.5)  # type: ignore[misc]


def workloads(options: argparse.Namespace) -> Iterator[Row]:
    """Yield the time and the intervals of a run of the workloads that both commits have."""
    run = partial(_arraybench, options, "run", "--kernel")
    with _folder(options) as folder:
        _once(folder / "workloads-warm-up", run("triad", *_WARM_UP))
        old = _released(options, folder / "workloads-old", run("workloads"))
        kernels = dict.fromkeys(key.kernel for key in old.run.points) if old else ["workloads"]
        new = _once(folder / "workloads", run(",".join(kernels)))
    yield _time_row("run of the workloads", new.seconds, old, 1)
    what = "its median interval against NumPy, resident"
    yield _width_row(what, new, old, lambda verdict: verdict.series.mode == RESIDENT, 2)


@contextmanager
def _folder(options: argparse.Namespace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(options.keep or scratch).resolve()).mkdir(parents=True, exist_ok=True)
        yield folder


def _once(name: Path, measure: _Measure, tree: Path = WORKING_TREE) -> _Timed:
    """Measure a run unless the folder has it, so that a long part can be done in steps."""
    if not (kept := name.with_suffix(".pickle")).exists():
        (record := name.with_suffix(".jsonl")).unlink(missing_ok=True)
        kept.write_bytes(pickle.dumps(measure(record, tree)))
    timed: _Timed = pickle.loads(kept.read_bytes())
    return timed


def _released(options: argparse.Namespace, name: Path, measure: _Measure) -> _Timed | None:
    if options.alone:
        return None
    with released_tree() as tree:
        return _once(name, measure, tree)


def _arraybench(options: argparse.Namespace, *words: str) -> _Measure:
    command = [*ARRAYBENCH, *words, "--backend", ",".join(options.only or backend_names())]
    return lambda record, tree: _timed([*command, "--output", str(record)], record, tree)


def _sweep_like(run: Run, record: Path, tree: Path) -> _Timed:
    """Measure the planned points of a run as asv's plugin would, with a tree's code."""
    assert run.schedule
    keys, machine = list(planned_points(run.schedule)), run.header.machine.name
    request = Request(keys, DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S, "old", machine, None, str(record))
    request.write(file := record.with_suffix(".json"))
    return _timed([sys.executable, "-P", "-m", "arraybench.asv.sweep", str(file)], record, tree)


def _timed(command: list[str], record: Path, tree: Path) -> _Timed:
    """Run a command in the record's folder, and note when it shows a provisional answer."""
    began, provisional_s = monotonic(), math.inf
    with subprocess.Popen(
        command,
        cwd=record.parent,
        env=environment_of(tree),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        for line in process.stderr or ():
            print(line, end="", file=sys.stderr)
            if line.startswith("Provisional"):
                provisional_s = monotonic() - began
    seconds = monotonic() - began
    return _Timed(read_run(record), seconds, provisional_s)


def _time_row(what: str, seconds: float, old: _Timed | None, most: float) -> Row:
    if old is None:
        return Row(what, "", "", seconds, unit=" s")
    before = f"{duration(old.seconds)} at {RELEASED}"
    return Row(what, f"{seconds:.0f} s", before, seconds / old.seconds, most=most)


def _crossing(run: Run) -> list[Verdict]:
    return [each for each in verdicts_of(run) if each.baseline == NUMPY and each.crossover.low]


def _width_row(
    what: str, new: _Timed, old: _Timed | None, counts: Callable[[Verdict], bool], most: float
) -> Row:
    def widths(run: Run) -> list[float]:
        found = (each.crossover for each in filter(counts, _crossing(run)))
        return [(each.high or 0) / (each.low or 1) for each in found] or [math.inf]

    before = f"{median(widths(old.run)):.3g}× at {RELEASED}" if old else ""
    return Row(
        what, f"{len(widths(new.run))} intervals", before, median(widths(new.run)), most=most
    )


def _dense_sizes(verdicts: Iterable[Verdict]) -> list[int]:
    """List even steps from half of each interval's lower end to twice its upper end."""
    steps = {
        step
        for each in verdicts
        for step in range(
            round(_DENSE_STEPS_PER_DOUBLING * (math.log2(each.crossover.low or 1) - 1)),
            round(_DENSE_STEPS_PER_DOUBLING * (math.log2(each.crossover.high or 1) + 1)) + 1,
        )
    }
    return sorted({max(1, round(2 ** (step / _DENSE_STEPS_PER_DOUBLING))) for step in steps})


def _dense_row(verdicts: list[Verdict], dense: Run) -> Row:
    """Count the intervals that hold the dense sweep's size. One that has no size is a miss."""
    sizes: Mapping[object, int | None] = {
        each.series: each.crossover.size for each in verdicts_of(dense) if each.baseline == NUMPY
    }
    inside = sum(
        (each.crossover.low or 0) <= (sizes.get(each.series) or -1) <= (each.crossover.high or 0)
        for each in verdicts
    )
    share = 100 * inside / max(len(verdicts), _FEWEST_VERDICTS)
    what = "a separate dense sweep lands inside the interval"
    return Row(what, f"{inside} of {len(verdicts)}", "", share, least=90, unit=" %")
