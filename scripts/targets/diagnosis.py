"""Whether `--explain` names the causes that are known, and whether its parts add up."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

from arraybench.adapter.base import Unavailable
from arraybench.analysis.explain.causes import Cause
from arraybench.analysis.explain.explanation import Explanation, explain
from arraybench.analysis.verdicts import analyse
from arraybench.report.explanations import part_cells
from arraybench.report.reasons import cause_words
from arraybench.results.model import Key, Run
from arraybench.results.reader import read_run
from arraybench.results.writer import RUNS_FOLDER, new_run_id
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep
from arraybench.system.gpu_selection import gpu_in_use

from .common import ARRAYBENCH, Row

_BACKENDS = ("cupy", "jax-gpu", "torch-gpu")
_SIZES = {
    "dot": (1000, 10**5, 10**6, 2**24, 2**26),
    "loop": (512,),
    "matmul": (256, 1024, 4096),
    "recurrence": (1, 1024),
}
_KNOWN = {
    ("dot", 1000, "resident"): Cause.TOO_SMALL,
    ("dot", 1000, "roundtrip"): Cause.TOO_SMALL,
    ("dot", 2**26, "roundtrip"): Cause.TRANSFER,
    ("dot", 2**26, "resident"): Cause.MEMORY,
    ("loop", 512, "resident"): Cause.SEQUENTIAL,
    ("recurrence", 1, "resident"): Cause.SEQUENTIAL,
    ("matmul", 4096, "resident"): Cause.COMPUTE,
}
_KEEPS_BUSY = """
import cupy
a = cupy.ones((8192, 8192), "float32")
(a @ a).sum().get()
print(flush=True)
while True:
    (a @ a).sum().get()
"""


def doctor() -> Iterator[Row]:
    """Yield the time that `arraybench doctor` takes, and how many backends did not answer it."""
    began = monotonic()
    done = subprocess.run([*ARRAYBENCH, "doctor"], capture_output=True, encoding="utf-8")
    seconds = monotonic() - began
    print(done.stdout, file=sys.stderr)
    yield Row(
        "`doctor`", f"{done.stdout.count(': ok: ')} backends ok", "", seconds, most=20, unit=" s"
    )
    yield Row(
        "its backends without an answer", "", "", done.stdout.count("no answer"), most=0, unit=""
    )


def measure() -> Iterator[Row]:
    """Yield whether the known causes are named, on an idle GPU and on a busy one."""
    if gpu_in_use() is None:
        raise Unavailable("there is no GPU")
    keys = [k for name, sizes in _SIZES.items() for k in _keys(("numpy", *_BACKENDS), name, sizes)]
    found = _explained(sweep(Plan(tuple(keys), rounds=3, sizes_named=True)))
    for (kernel, size, mode), cause in _KNOWN.items():
        yield _cause_row(found, [Key(b, kernel, "float32", size, mode) for b in _BACKENDS], cause)
    for backend in _BACKENDS:
        trips = [e for k, e in found.items() if k.backend == backend and k.mode != "resident"]
        for each in trips:
            print(*each.point.key, *part_cells(each), sep=" | ", file=sys.stderr)
        shares = [abs(each.parts.unexplained) / each.parts.total for each in trips]
        close = f"{sum(share <= 0.2 for share in shares)} of {len(shares)} within 20 %"
        yield Row(
            f"{backend}, the most unexplained", close, "", 100 * max(shares, default=0), unit=" %"
        )

    keys = [k for k in _keys(["cupy"], "matmul", [256, 2048]) if k.mode == "resident"]
    with busy_gpu():
        found = _explained(sweep(Plan(tuple(keys), rounds=1, sizes_named=True, ceilings=False)))
    yield from (_cause_row(found, [key], Cause.BUSY) for key in keys)


def sweep(plan: Plan) -> Run:
    """Measure a plan, save its record like any other, and return the run."""
    run_id = new_run_id()
    path = Path(RUNS_FOLDER, f"{run_id}.jsonl")
    run_sweep(plan, path)
    return read_run(path)


@contextmanager
def busy_gpu() -> Iterator[None]:
    """Keep the GPU busy with matrix products in another process, inside the block."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-c", _KEEPS_BUSY], stdout=subprocess.PIPE, cwd=folder
        ) as other,
    ):
        try:
            if not (other.stdout and other.stdout.readline()):
                raise Unavailable("CuPy did not start")
            yield
        finally:
            other.kill()


def _keys(backends: Iterable[str], kernel: str, sizes: Iterable[int]) -> tuple[Key, ...]:
    return expand(backends, [kernel], ["float32"], sizes=sizes)


def _explained(run: Run) -> dict[Key, Explanation]:
    return {each.point.key: each for each in explain(analyse([run])[0])}


def _cause_row(found: dict[Key, Explanation], keys: list[Key], cause: Cause) -> Row:
    named = {key.backend: found[key].diagnosis.cause for key in keys if key in found}
    for key in filter(found.__contains__, keys):
        print(*key, cause_words(found[key]), file=sys.stderr)
    what = f"{keys[0].kernel} {keys[0].size:,}, {keys[0].mode}: backends named rightly"
    measured = ", ".join(f"{backend}: {each}" for backend, each in named.items())
    right = list(named.values()).count(cause)
    return Row(what, measured, cause, right, least=max(1, len(named)), unit="")
