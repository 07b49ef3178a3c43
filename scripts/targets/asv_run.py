"""The time, memory and cost per point of an `asv run`, which is saved like any other."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from time import monotonic, sleep

import psutil

from arraybench.adapter.registry import backend_names
from arraybench.kernels import GROUPS
from arraybench.results.model import Run
from arraybench.results.reader import read_run
from arraybench.units import duration, gigabytes, seconds

from .common import ASV, Row

_POLL_S = 0.05
_POLLS_PER_SCAN = 10


def everything() -> Iterator[Row]:
    """Yield the time and memory of an `asv run` of every kernel."""
    run, elapsed, peak = asv_run()
    has_gpu = run.header.machine.gpu is not None
    what, backends = f"bare asv run, {run.header.machine.name}", _timed_backends(run)
    yield Row(
        what, duration(elapsed), backends, elapsed / 60, most=9 if has_gpu else 8, unit=" min"
    )
    most = math.inf if has_gpu else 6
    yield Row(f"{what}, memory", gigabytes(peak), "", peak / 1e9, most=most, unit=" GB")


def _timed_backends(run: Run) -> str:
    return ", ".join(dict.fromkeys(k.backend for k, p in run.points.items() if p.is_ranked))


def core_selection(backends: list[str]) -> tuple[str, str]:
    """Return asv's arguments for the core kernels on some backends."""
    return "-b", rf"^({'|'.join(GROUPS['core'])})\..*'({'|'.join(backends)})'"


def core() -> Iterator[Row]:
    """Yield the time of an `asv run` of the core kernels, and its memory or its cost per point."""
    run, elapsed, peak = asv_run(*core_selection(backend_names()))
    has_gpu = run.header.machine.gpu is not None
    what = f"asv run of the core, {run.header.machine.name}"
    yield Row(what, duration(elapsed), "", elapsed / 60, most=6 if has_gpu else 4, unit=" min")
    if not has_gpu:
        yield Row(f"{what}, memory", gigabytes(peak), "", peak / 1e9, most=4, unit=" GB")
        return

    # Kernels that share a measurement count once, and a point with fewer rounds counts in part.
    medians = {tuple(point.round_medians) for point in run.points.values()}
    points = sum(map(len, medians)) / run.header.rounds
    ours, theirs = elapsed / points, _plain_cost(["numpy", "numba", "cupy", "jax"])
    measured = f"{seconds(ours)} ({points:,.0f} points)"
    yield Row(
        "cost per point", measured, f"time_* suite {seconds(theirs)}", ours / theirs, most=0.1
    )


def asv_run(*arguments: str) -> tuple[Run, float, int]:
    """Run asv, and return its record, its seconds, and the peak bytes of its processes together.

    The system's own peaks are no use: a worker resets its peak to measure each point's memory.
    """
    before, began, peak = set(Path("results").rglob("*.jsonl")), monotonic(), 0
    with psutil.Popen([*ASV, "run", *arguments], stdout=sys.stderr) as asv:
        for poll in count():
            if asv.poll() is not None:
                break
            with suppress(psutil.Error):
                if poll % _POLLS_PER_SCAN == 0:
                    processes = [asv, *asv.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in processes))
            sleep(_POLL_S)
    elapsed = monotonic() - began
    if asv.returncode:
        raise SystemExit(f"asv run ended with status {asv.returncode}")
    (record,) = set(Path("results").rglob("*.jsonl")) - before
    return read_run(record), elapsed, peak


def _plain_cost(backends: list[str]) -> float:
    """Return an ordinary asv suite's seconds per point, at asv's default of two rounds."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "benchmarks").mkdir()
        (folder / "benchmarks" / "__init__.py").touch()
        shutil.copy(Path(__file__).with_name("plain_suite.py"), folder / "benchmarks")
        conf = {"version": 1, "repo": ".", "environment_type": "existing"}
        (folder / "asv.conf.json").write_text(json.dumps(conf))
        # A home of its own keeps asv's machine file out of the user's.
        variables = {**os.environ, "HOME": scratch, "PLAIN_BACKENDS": " ".join(backends)}

        def asv(*arguments: str) -> float:
            began = monotonic()
            command = [*ASV, *arguments]
            subprocess.run(command, cwd=folder, env=variables, stdout=sys.stderr, check=True)
            return monotonic() - began

        asv("machine", "--yes")
        return asv("run", "--python=same") / (3 * len(backends))
