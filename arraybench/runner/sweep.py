"""Carry out a plan: rounds of fresh workers, one at a time, into a run record."""

import platform
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from arraybench.modes import CPU, MODES, RESIDENT
from arraybench.protocol import MeasureBreakdown, MeasureMemory, MeasureTime, Reply
from arraybench.results.disk_space import check_disk_space
from arraybench.results.model import Header, Key, Machine, Pass, Reading, Series, Status
from arraybench.results.writer import RecordWriter
from arraybench.runner.ceilings import probes_for, probes_for_a_user
from arraybench.runner.gpu_monitor import GpuMonitor, measure_links
from arraybench.runner.plan import Plan
from arraybench.runner.progress import Progress, ProgressEstimator
from arraybench.runner.recorder import Recorder
from arraybench.runner.skip_rules import SizeForecast, SlowCallRule, WrongResultRule, pilot_points
from arraybench.runner.worker_pool import WorkerPool, works_side_by_side
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import ThreadLimit, limit_threads
from arraybench.system.metadata import LoadMeter, available_memory, describe_conditions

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
    check_disk_space(output, len(plan.keys), plan.rounds)
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    python = platform.python_version()
    thread_limit = limit_threads(plan.threads)
    thread_limit = replace(thread_limit, variables=thread_limit.variables | plan.devices)
    together = works_side_by_side(plan, thread_limit)
    conditions = replace(describe_conditions(thread_limit, plan.threads), side_by_side=together)
    origin = plan.briefing.origin if plan.briefing else None
    header = Header(
        run_id, started, machine, python, plan.rounds, plan.timeout_s, commit, conditions, origin
    )
    with scratch_folder() as scratch:
        writer, began = RecordWriter(output, header), monotonic()
        _Sweep(
            plan, thread_limit, writer, WorkerPool(plan, thread_limit, scratch, together), show
        ).run()
    writer.end(monotonic() - began)


class _Sweep:
    def __init__(
        self,
        plan: Plan,
        thread_limit: ThreadLimit,
        writer: RecordWriter,
        crew: WorkerPool,
        show: Callable[[Progress], None],
    ) -> None:
        self._plan = plan
        self._thread_limit = thread_limit
        self._writer = writer
        self._pool = crew
        self._show = show
        self._shown_at = 0.0
        self._forecast = SizeForecast(plan, available_memory())
        self._estimator = ProgressEstimator(plan.keys, plan.rounds)
        self._faults = WrongResultRule(plan)
        self._economy = SlowCallRule(plan)
        self._watch = GpuMonitor(plan, writer)
        self._recorder = Recorder(writer, plan.kernel_infos, self._watch)
        self._live: dict[str, list[Key]] = {}
        self._mutating: set[Key] = set()
        # The backend that measures all of each device's ceilings.
        self._leaders: dict[str, str] = {}

    def run(self) -> None:
        self._meet_backends()
        self._watch.look(after_round=0)
        for backend in self._plan.backends():
            self._scout(backend)
        if self._pool.side_by_side:
            self._report(0, "and compiling every kernel", always=True)
        self._pool.compile_ahead(self._possible(1))
        for round_number in range(1, self._plan.rounds + 1):
            keys = self._possible(round_number)
            with self._pool.for_round(keys, is_first=round_number == 1) as take:
                for backend in keys:
                    self._pass(backend, round_number, take)
            self._watch.look(round_number)
        # Copying the inputs anew for each call would count as its energy.
        self._watch.measure_power(self._recorder.timed - self._mutating, self._worker_for_windows)

    def _worker_for_windows(self, backend: str) -> WorkerProcess:
        self._report(self._plan.rounds, f"{backend}, reading its card", always=True)
        return self._pool.worker(backend)

    def _possible(self, round_number: int) -> dict[str, list[Key]]:
        """In the round's order: each backend that has points left, and those worth preparing."""
        objection = self._forecast.objection if round_number == 1 else self._forecast.stopped
        return {
            backend: [key for key in self._live[backend] if not objection(key)]
            for backend in self._plan.backends(round_number)
            if self._live[backend]
        }

    def _meet_backends(self) -> None:
        """Learn which backends run here and in which modes, so the estimate is of real work."""
        names = self._plan.backends()
        self._report(0, ", ".join(names), always=True)
        for backend, worker in zip(names, self._pool.meet(names), strict=True):
            self._writer.backend(worker.info)
            self._watch.follow(worker)
            keys = self._plan.keys_of(backend, worker.info.modes)
            if worker.refusal is not None:
                for key in keys:
                    self._recorder.enter(key, 1, worker.refusal)
                keys = []
            self._live[backend] = keys
            self._estimator.dropped(set(self._plan.keys_of(backend)) - set(keys))

    def _scout(self, backend: str) -> None:
        """Time smaller sizes where the plan has none to predict from.

        The scout has its own process and cache, so the plan's first calls stay cold.
        """
        possible = (key for key in self._live[backend] if not self._forecast.objection(key))
        stones = pilot_points(possible, self._plan.kernel_infos)
        if not stones:
            return
        given_up = set()
        with self._pool.worker(backend, "scout") as worker:
            for key in stones:
                self._report(0, backend)
                if Series.of(key) not in given_up and self._forecast.objection(key) is None:
                    reply = worker.measure(MeasureTime(key, validate=False), self._plan.timeout_s)
                    if reply.seconds:
                        self._observe(key, reply)
                    else:
                        given_up.add(Series.of(key))

    def _pass(self, backend: str, round_number: int, take: Callable[[str], WorkerProcess]) -> None:
        self._report(round_number, backend, always=True)
        live, began, meter = [], monotonic(), LoadMeter(self._thread_limit.cores)
        with closing(take(backend)) as worker:
            self._estimator.started(monotonic() - began)
            for key in self._live[backend]:
                began = monotonic()
                reply = self._measure(worker, key, first=round_number == 1)
                if round_number > 1 and reply is worker.refusal:
                    # No fault of this point, which keeps its rounds and is tried in the next.
                    live.append(key)
                    continue
                self._recorder.enter(key, round_number, reply, self._pool.spared.get(key, 0.0))
                if reply.status.is_timed:
                    live.append(key)
                    cost_s = _steady_cost(reply, round_number, monotonic() - began)
                    self._estimator.measured(
                        key, cost_s, self._economy.rounds_of(key) - round_number
                    )
                else:
                    self._estimator.dropped([key])
                if reply.status is Status.WRONG:
                    live = self._withdraw(live, key, reply)
                self._report(round_number, backend)
            # After the points, to leave first calls cold. Twice, in case the machine was busy.
            is_probed = self._plan.probes and round_number in (1, self._plan.rounds)
            if live and is_probed and not worker.refusal:
                self._probe(worker, live)
            if live and round_number == 1 and backend == self._plan.backends()[-1]:
                for link in measure_links(worker, self._plan):
                    self._writer.link(link)
        self._live[backend] = [key for key in live if self._economy.rounds_of(key) > round_number]
        seconds, others = meter.read()
        absence = worker.refusal.reason if worker.refusal and round_number > 1 else None
        self._writer.turn(Pass(backend, round_number, seconds, worker.startup_s, others, absence))

    def _withdraw(self, live: list[Key], wrong: Key, reply: Reply) -> list[Key]:
        self._faults.add(wrong, reply.reason or "")
        reasons = {key: reason for key in live if (reason := self._faults.reason_for(key))}
        for key, reason in reasons.items():
            self._recorder.withdraw(key, Status.WRONG, reason)
        self._estimator.dropped(reasons)
        return [key for key in live if key not in reasons]

    def _probe(self, worker: WorkerProcess, timed: list[Key]) -> None:
        info = worker.info
        leads = self._leaders.setdefault(info.device, info.name) == info.name
        probes = probes_for_a_user(leads) if self._plan.briefing else probes_for(info, timed, leads)
        for probe in probes:
            reply = worker.measure(probe, self._plan.timeout_s)
            reading = Reading(info.name, probe.limit, probe.dtype, reply.ceiling, reply.reason)
            self._writer.ceiling(reading)

    def _measure(self, worker: WorkerProcess, key: Key, first: bool) -> Reply:
        if fault := self._faults.reason_for(key):
            return Reply(Status.WRONG, fault)
        if objection := (self._forecast.objection(key) if first else self._forecast.stopped(key)):
            return Reply(*objection)
        mutates = None if first else key in self._mutating
        job = MeasureTime(key, first, mutates, self._economy.warms_up(key), self._watch.gpu_of(key))
        reply = worker.measure(job, self._plan.timeout_s)
        if reply.mutates:
            self._mutating.add(key)
        if reply.status.is_timed:
            self._observe(key, reply)
            if first:
                self._complete(worker, key, reply)
        elif reply.status in (Status.SKIPPED, Status.UNSUPPORTED):
            self._forecast.stop(key, reply.status, reply.reason or "")
        elif reply.status is Status.FAILED and first:
            reason = f"not tried, because size {key.size:,} failed"
            # A user's function that runs out of time would do so again in each mode.
            for mode in MODES if self._plan.briefing and key.mode == RESIDENT else [key.mode]:
                self._forecast.stop(key._replace(mode=mode), Status.SKIPPED, reason)
        return reply

    def _complete(self, worker: WorkerProcess, key: Key, reply: Reply) -> None:
        """What round one learns of a timed point beside its time."""
        self._economy.observe(key, reply, worker.info.device)
        # A request of its own: tracing slows a Python loop, and a timeout must not cost the time.
        weight = worker.measure(MeasureMemory(key), self._plan.timeout_s)
        reply.host_bytes, reply.device_bytes = weight.host_bytes, weight.device_bytes
        if worker.info.device != CPU and not worker.info.devices:
            reply.found = worker.measure(MeasureBreakdown(key), self._plan.timeout_s).found

    def _observe(self, key: Key, reply: Reply) -> None:
        self._forecast.observe(key, min(reply.seconds))
        if reply.advice and reply.first_call_s and self._plan.briefing:
            self._forecast.observe_unrolling(key, reply.first_call_s, reply.advice)

    def _report(self, round_number: int, backend: str, always: bool = False) -> None:
        if always or monotonic() - self._shown_at >= _PROGRESS_EVERY_S:
            self._show(self._estimator.progress(round_number, backend))
            self._shown_at = monotonic()


def _steady_cost(reply: Reply, round_number: int, seconds: float) -> float:
    """What a point will cost in later rounds, which neither compile nor validate."""
    if round_number > 1 or reply.first_call_s is None:
        return seconds
    return max(seconds - reply.first_call_s, sum(reply.seconds) * reply.number)
