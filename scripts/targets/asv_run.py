"""The time, memory and cost per point of a default `asv run`, which is saved like any other."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic

import psutil

from arraybench.results.reader import read_run
from arraybench.units import duration, gigabytes, seconds

from .common import ASV, Row

_LOOK_EVERY_S = 5


def measure() -> Iterator[Row]:
    before = set(Path("results").rglob("*.jsonl"))
    elapsed, peak = _default_run()
    (record,) = set(Path("results").rglob("*.jsonl")) - before
    run = read_run(record)
    has_gpu = run.header.machine.gpu is not None
    what = f"default asv run, {run.header.machine.name}"
    yield Row(what, duration(elapsed), "", elapsed / 60, most=6 if has_gpu else 4, unit=" min")
    if not has_gpu:
        yield Row(f"{what}, memory", gigabytes(peak), "", peak / 1e9, most=4, unit=" GB")
        return

    # Kernels that share a measurement count once.
    medians = {tuple(point.round_medians) for point in run.points.values()}
    points = sum(len(rounds) == run.header.rounds for rounds in medians)
    ours, theirs = elapsed / points, _plain_cost(["numpy", "numba", "cupy", "jax"])
    measured = f"{seconds(ours)} ({points:,} points)"
    yield Row(
        "cost per point", measured, f"time_* suite {seconds(theirs)}", ours / theirs, most=0.1
    )


def _default_run() -> tuple[float, int]:
    """Seconds, and bytes: the largest process's peak plus the most seen in its parents."""
    began, parents = monotonic(), 0
    with subprocess.Popen([*ASV, "run"], stdout=sys.stderr) as asv:
        while asv.poll() is None:
            with suppress(psutil.Error):
                top = psutil.Process(asv.pid)
                parents = max(parents, sum(p.memory_info().rss for p in (top, *top.children())))
            with suppress(subprocess.TimeoutExpired):
                asv.wait(_LOOK_EVERY_S)
    if asv.returncode:
        raise SystemExit(f"asv run ended with status {asv.returncode}")
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return monotonic() - began, parents + largest * (1 if sys.platform == "darwin" else 1024)


def _plain_cost(backends: list[str]) -> float:
    """Seconds per point, with asv's defaults: two rounds, where arraybench makes five."""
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
