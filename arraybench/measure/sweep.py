"""Carry out a plan: rounds of fresh workers, one at a time, into a run record."""

import platform
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from arraybench.kernels import KERNELS
from arraybench.measure.eta import Estimator, Progress
from arraybench.measure.forecast import Forecast, stepping_stones
from arraybench.measure.machine import available_memory
from arraybench.measure.plan import Plan
from arraybench.measure.process import Worker
from arraybench.measure.protocol import Job, Reply, note_call
from arraybench.results.model import CACHE_STATES, Header, Key, Machine, Point, Samples, Status
from arraybench.results.writer import RecordWriter

_PROGRESS_EVERY_S = 0.25


def run_sweep(
    plan: Plan,
    output: Path,
    *,
    run_id: str,
    machine: Machine,
    commit: str | None = None,
    show: Callable[[Progress], None] = lambda progress: None,
) -> None:
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    python = platform.python_version()
    header = Header(run_id, started, machine, python, plan.rounds, plan.timeout_s, commit)
    writer = RecordWriter(output, header)
    began = monotonic()
    with tempfile.TemporaryDirectory(prefix="arraybench-") as scratch:
        _Sweep(plan, writer, Path(scratch), show).run()
    writer.end(monotonic() - began)


class _Sweep:
    def __init__(
        self, plan: Plan, writer: RecordWriter, scratch: Path, show: Callable[[Progress], None]
    ) -> None:
        self._plan = plan
        self._writer = writer
        self._scratch = scratch
        self._show = show
        self._shown_at = 0.0
        self._forecast = Forecast(plan, available_memory())
        self._estimator = Estimator(plan.keys, plan.rounds)
        self._live: dict[str, list[Key]] = {}
        self._sizes_called: dict[tuple[str, str, str], set[int]] = defaultdict(set)

    def run(self) -> None:
        self._meet_backends()
        for backend in self._plan.backends():
            self._scout(backend)
        for round_number in range(1, self._plan.rounds + 1):
            for backend in self._plan.backends(round_number):
                if self._live[backend]:
                    self._pass(backend, round_number)

    def _worker(self, backend: str, cache: str) -> Worker:
        return Worker(backend, self._scratch / "references", self._scratch / cache / backend)

    def _meet_backends(self) -> None:
        """Learn which backends run here and in which modes, so the estimate is of real work."""

        def meet(backend: str) -> Worker:
            with self._worker(backend, "unused") as worker:
                return worker

        names = self._plan.backends()
        self._report(0, ", ".join(names), always=True)
        # Side by side, since nothing is timed or allocated yet.
        with ThreadPoolExecutor() as pool:
            workers = list(pool.map(meet, names))
        for backend, worker in zip(names, workers, strict=True):
            self._writer.backend(worker.info)
            keys = self._plan.keys_of(backend, worker.info.modes)
            if worker.refusal is not None:
                for key in keys:
                    self._record(key, 1, worker.refusal)
                keys = []
            self._live[backend] = keys
            self._estimator.dropped(set(self._plan.keys_of(backend)) - set(keys))

    def _scout(self, backend: str) -> None:
        """Time smaller sizes where the plan has none to predict from.

        The scout has its own process and cache, so the plan's first calls stay cold.
        """
        stones = stepping_stones(self._live[backend])
        if not stones:
            return
        with self._worker(backend, "scout") as worker:
            for key in stones:
                self._report(0, backend)
                if self._forecast.objection(key) is None:
                    reply = worker.measure(Job(key, validate=False), self._plan.timeout_s)
                    if reply.seconds:
                        self._forecast.observe(key, min(reply.seconds))

    def _pass(self, backend: str, round_number: int) -> None:
        self._report(round_number, backend, always=True)
        live, began = [], monotonic()
        with self._worker(backend, "cache") as worker:
            self._estimator.started(monotonic() - began)
            for key in self._live[backend]:
                began = monotonic()
                reply = self._measure(worker, key, first=round_number == 1)
                self._record(key, round_number, reply)
                if reply.status.is_timed:
                    live.append(key)
                    self._estimator.measured(key, _steady_cost(reply, monotonic() - began))
                else:
                    self._estimator.dropped([key])
                self._report(round_number, backend)
        self._live[backend] = live

    def _measure(self, worker: Worker, key: Key, first: bool) -> Reply:
        if objection := (self._forecast.objection(key) if first else self._forecast.stopped(key)):
            return Reply(*objection)
        reply = worker.measure(Job(key, validate=first), self._plan.timeout_s)
        if reply.status.is_timed:
            self._forecast.observe(key, min(reply.seconds))
        elif reply.status in (Status.SKIPPED, Status.UNSUPPORTED):
            self._forecast.stop(key, reply.status, reply.reason or "")
        elif reply.status is Status.FAILED and first:
            reason = f"not tried, because size {key.size:,} failed"
            self._forecast.stop(key, Status.SKIPPED, reason)
        return reply

    def _record(self, key: Key, round_number: int, reply: Reply) -> None:
        if round_number == 1:
            caches = self._caches_before(key, reply)
            self._writer.point(
                Point(
                    key,
                    KERNELS[key.kernel].computation.name,
                    reply.status,
                    reply.reason,
                    reply.error,
                    reply.first_call_s,
                    None if reply.first_call_s is None else caches,
                )
            )
        elif not reply.status.is_timed:
            self._writer.status(key, reply.status, f"in round {round_number}: {reply.reason}")
        if reply.status.is_timed:
            self._writer.samples(key, Samples(round_number, reply.number, reply.seconds))

    def _caches_before(self, key: Key, reply: Reply) -> str:
        """The worker knows which kernels are one function, but not what a lost worker cached."""
        on_disk = note_call(self._sizes_called[key.backend, key.kernel, key.dtype], key.size)
        return max(on_disk, reply.first_call_caches, key=CACHE_STATES.index)

    def _report(self, round_number: int, backend: str, always: bool = False) -> None:
        if always or monotonic() - self._shown_at >= _PROGRESS_EVERY_S:
            self._show(self._estimator.progress(round_number, backend))
            self._shown_at = monotonic()


def _steady_cost(reply: Reply, seconds: float) -> float:
    """What a point will cost in later rounds, which neither compile nor validate."""
    if reply.first_call_s is None:
        return seconds
    return max(seconds - reply.first_call_s, sum(reply.seconds) * reply.number)
