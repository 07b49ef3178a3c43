"""Sweeps whose workers answer at once with planted times, so that no test depends on a clock."""

from contextlib import contextmanager
from unittest.mock import patch

from arraybench import protocol
from arraybench.results.model import BackendInfo
from arraybench.results.reader import read_run
from arraybench.runner import worker_pool
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep

CROSSING = 45_000
CURVES = {
    "numpy": lambda size: size * 1e-9,
    "flat": lambda size: CROSSING * 1e-9 + size * 1e-13,
    "flat-switch": lambda size: CROSSING * 2e-10 + size * 1e-13,
    # Slower than NumPy by a tenth throughout.
    "close": lambda size: size * 1.1e-9,
}


@contextmanager
def planted_workers(answer=None, earlier=0):
    """Yield the list of timing requests. `answer` may replace the reply to one.

    After `earlier` requests, the times go on as they would have without a break.
    """
    asked = []

    class Worker:
        start_failure, startup_s, is_running, cpu_s, abilities = None, 0.1, True, 0.0, ()

        def __init__(self, backend, *rest):
            switch = {"switch_of": "flat", "switch": "a switch"} if backend == "flat-switch" else {}
            self.info = BackendInfo(backend, "cpu", ["resident"], device_name="CPU", **switch)

        def ask(self, request, timeout_s):
            if isinstance(request, protocol.MeasureCeiling):
                return protocol.Ceiling(1e15)
            if isinstance(request, protocol.MeasureQueue):
                return protocol.QueueTiming(1e-6)
            if isinstance(request, protocol.SetUpCompiler):
                return protocol.SetUp(0.0)
            if not isinstance(request, protocol.MeasureTime):
                return protocol.Memory()
            key = request.key
            reply = answer and answer(key, len(asked))
            asked.append(request)
            seconds = CURVES[key.backend](key.size) * (1 + (earlier + len(asked)) % 3 / 100)
            return reply or protocol.Timing(1, [seconds], first_call_s=seconds)

        def start(self):
            pass

        close = cancel = start

    with (
        patch.object(worker_pool, "WorkerProcess", Worker),
        patch.object(worker_pool, "_FEWEST_CORES", 10**6),
    ):
        yield asked


def planted_sweep(
    path, backends=("numpy", "flat"), answer=None, show=lambda _: None, kernels=("dot",), **options
):
    """Return the record of a sweep of `dot`, and its timing requests."""
    keys = expand(backends, kernels, ["float32"], ["resident"])
    plan = Plan(keys, **{"narrows": True, "ceilings": False, "telemetry": "off"} | options)
    earlier = read_run(path).points.values() if plan.resumes else ()
    with planted_workers(answer, sum(len(point.rounds) for point in earlier)) as asked:
        run_sweep(plan, path, show)
    return read_run(path), asked
