"""Carry out a plan: rounds of fresh workers, one at a time, into a run record."""

import platform
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from arraybench.protocol import Dissect, Job, Reply, Weigh
from arraybench.results.disk_space import check_room
from arraybench.results.model import MODES, Header, Key, Machine, Pass, Reading, Series, Status
from arraybench.results.writer import RecordWriter
from arraybench.runner.ceilings import probes_for, probes_for_a_user
from arraybench.runner.gpu_monitor import Watch, measure_links
from arraybench.runner.plan import Plan
from arraybench.runner.progress import Estimator, Progress
from arraybench.runner.recorder import Ledger
from arraybench.runner.skip_rules import Economy, Faults, Forecast, stepping_stones
from arraybench.runner.worker_pool import Crew, works_side_by_side
from arraybench.runner.worker_process import Worker
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import Allowance, allow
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
    check_room(output, len(plan.keys), plan.rounds)
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    python = platform.python_version()
    allowance = allow(plan.threads)
    allowance = replace(allowance, variables=allowance.variables | plan.devices)
    together = works_side_by_side(plan, allowance)
    conditions = replace(describe_conditions(allowance, plan.threads), side_by_side=together)
    origin = plan.briefing.origin if plan.briefing else None
    header = Header(
        run_id, started, machine, python, plan.rounds, plan.timeout_s, commit, conditions, origin
    )
    with scratch_folder() as scratch:
        writer, began = RecordWriter(output, header), monotonic()
        _Sweep(plan, allowance, writer, Crew(plan, allowance, scratch, together), show).run()
    writer.end(monotonic() - began)


class _Sweep:
    def __init__(
        self,
        plan: Plan,
        allowance: Allowance,
        writer: RecordWriter,
        crew: Crew,
        show: Callable[[Progress], None],
    ) -> None:
        self._plan = plan
        self._allowance = allowance
        self._writer = writer
        self._crew = crew
        self._show = show
        self._shown_at = 0.0
        self._forecast = Forecast(plan, available_memory())
        self._estimator = Estimator(plan.keys, plan.rounds)
        self._faults = Faults(plan)
        self._economy = Economy(plan)
        self._watch = Watch(plan, writer)
        self._ledger = Ledger(writer, plan.outlines, self._watch)
        self._live: dict[str, list[Key]] = {}
        self._mutating: set[Key] = set()
        # The backend that measures all of each device's ceilings.
        self._leaders: dict[str, str] = {}

    def run(self) -> None:
        self._meet_backends()
        self._watch.look(after_round=0)
        for backend in self._plan.backends():
            self._scout(backend)
        if self._crew.side_by_side:
            self._report(0, "and compiling every kernel", always=True)
        self._crew.compile_ahead(self._possible(1))
        for round_number in range(1, self._plan.rounds + 1):
            keys = self._possible(round_number)
            with self._crew.for_round(keys, is_first=round_number == 1) as take:
                for backend in keys:
                    self._pass(backend, round_number, take)
            self._watch.look(round_number)
        # Copying the inputs anew for each call would count as its energy.
        self._watch.sustain(self._ledger.timed - self._mutating, self._worker_for_windows)

    def _worker_for_windows(self, backend: str) -> Worker:
        self._report(self._plan.rounds, f"{backend}, reading its card", always=True)
        return self._crew.worker(backend)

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
        for backend, worker in zip(names, self._crew.meet(names), strict=True):
            self._writer.backend(worker.info)
            self._watch.follow(worker)
            keys = self._plan.keys_of(backend, worker.info.modes)
            if worker.refusal is not None:
                for key in keys:
                    self._ledger.enter(key, 1, worker.refusal)
                keys = []
            self._live[backend] = keys
            self._estimator.dropped(set(self._plan.keys_of(backend)) - set(keys))

    def _scout(self, backend: str) -> None:
        """Time smaller sizes where the plan has none to predict from.

        The scout has its own process and cache, so the plan's first calls stay cold.
        """
        possible = (key for key in self._live[backend] if not self._forecast.objection(key))
        stones = stepping_stones(possible, self._plan.outlines)
        if not stones:
            return
        given_up = set()
        with self._crew.worker(backend, "scout") as worker:
            for key in stones:
                self._report(0, backend)
                if Series.of(key) not in given_up and self._forecast.objection(key) is None:
                    reply = worker.measure(Job(key, validate=False), self._plan.timeout_s)
                    if reply.seconds:
                        self._observe(key, reply)
                    else:
                        given_up.add(Series.of(key))

    def _pass(self, backend: str, round_number: int, take: Callable[[str], Worker]) -> None:
        self._report(round_number, backend, always=True)
        live, began, meter = [], monotonic(), LoadMeter(self._allowance.cores)
        with closing(take(backend)) as worker:
            self._estimator.started(monotonic() - began)
            for key in self._live[backend]:
                began = monotonic()
                reply = self._measure(worker, key, first=round_number == 1)
                if round_number > 1 and reply is worker.refusal:
                    # No fault of this point, which keeps its rounds and is tried in the next.
                    live.append(key)
                    continue
                self._ledger.enter(key, round_number, reply, self._crew.spared.get(key, 0.0))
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
            self._ledger.withdraw(key, Status.WRONG, reason)
        self._estimator.dropped(reasons)
        return [key for key in live if key not in reasons]

    def _probe(self, worker: Worker, timed: list[Key]) -> None:
        info = worker.info
        leads = self._leaders.setdefault(info.device, info.name) == info.name
        probes = probes_for_a_user(leads) if self._plan.briefing else probes_for(info, timed, leads)
        for probe in probes:
            reply = worker.measure(probe, self._plan.timeout_s)
            reading = Reading(info.name, probe.limit, probe.dtype, reply.ceiling, reply.reason)
            self._writer.ceiling(reading)

    def _measure(self, worker: Worker, key: Key, first: bool) -> Reply:
        if fault := self._faults.reason_for(key):
            return Reply(Status.WRONG, fault)
        if objection := (self._forecast.objection(key) if first else self._forecast.stopped(key)):
            return Reply(*objection)
        mutates = None if first else key in self._mutating
        job = Job(key, first, mutates, self._economy.warms_up(key), self._watch.card_of(key))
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
            for mode in MODES if self._plan.briefing and key.mode == MODES[0] else [key.mode]:
                self._forecast.stop(key._replace(mode=mode), Status.SKIPPED, reason)
        return reply

    def _complete(self, worker: Worker, key: Key, reply: Reply) -> None:
        """What round one learns of a timed point beside its time."""
        self._economy.observe(key, reply, worker.info.device)
        # A request of its own: tracing slows a Python loop, and a timeout must not cost the time.
        weight = worker.measure(Weigh(key), self._plan.timeout_s)
        reply.host_bytes, reply.device_bytes = weight.host_bytes, weight.device_bytes
        if worker.info.device != "cpu" and not worker.info.devices:
            reply.found = worker.measure(Dissect(key), self._plan.timeout_s).found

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
