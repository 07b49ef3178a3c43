"""Time the one-time costs of the recommended port as a script would meet them.

In a run, workers start side by side, and one function's compilation warms the next one's.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from arraybench.analysis.advice import advise
from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.ports import points_of
from arraybench.protocol import MeasureTime, Timing
from arraybench.results.model import Run
from arraybench.results.reader import read_run
from arraybench.results.script import ColdStart
from arraybench.results.writer import RecordWriter
from arraybench.runner.worker_pool import WorkerPool

# The true costs may put another choice first, which is then timed too.
_MOST_CHOICES = 3


def record_cold_starts(
    path: Path, writer: RecordWriter, pool: WorkerPool, timeout_s: float
) -> None:
    """Time each backend of the advice alone and with empty caches, until the advice stands."""
    tried: list[tuple[str, list[str]]] = []
    for _ in range(_MOST_CHOICES):
        run = read_run(path)
        if not (new := [each for each in _parts_of_advice(run) if each not in tried]):
            return
        for backend, functions in new:
            tried.append((backend, functions))
            if start := _cold_start(run, pool, backend, functions, f"cold-{len(tried)}", timeout_s):
                writer.add("cold_start", start)


def _parts_of_advice(run: Run) -> Iterator[tuple[str, list[str]]]:
    """Yield each recommended backend with its functions, after NumPy, whose start-up is paid."""
    if chosen := advise(run).chosen:
        yield NUMPY, []
        ports = [move.port for move in chosen.moves]
        for backend in dict.fromkeys(port.backend for port in ports):
            yield backend, [port.function for port in ports if port.backend == backend]


def _cold_start(
    run: Run, pool: WorkerPool, backend: str, functions: Sequence[str], cache: str, timeout_s: float
) -> ColdStart | None:
    with pool.worker(backend, cache) as worker:
        startup_s, compile_s = worker.startup_s, {}
        for name in functions:
            key = points_of(run, name, backend)[0].key
            timing = worker.ask(MeasureTime(key, validate=False), timeout_s)
            if not (isinstance(timing, Timing) and timing.first_call_s):
                return None
            compile_s[name] = max(0.0, timing.first_call_s - median(timing.seconds))
        shutdown_s = worker.shut_down() or 0.0
    return ColdStart(backend, startup_s + shutdown_s, compile_s) if startup_s else None
