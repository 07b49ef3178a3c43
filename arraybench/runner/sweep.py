"""Carry out a plan: rounds of fresh workers, one at a time, into a run record."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from platform import python_version
from time import monotonic

from arraybench import protocol
from arraybench.modes import CPU
from arraybench.protocol import Breakdown, Failure, MeasureTime, Memory, Timing
from arraybench.results.model import Header, Key, Pass, Reading, Series
from arraybench.results.quoted_lines import BlockingLine
from arraybench.results.writer import RecordWriter
from arraybench.runner.ceilings import ceilings_to_measure
from arraybench.runner.gpu_monitor import GpuMonitor, measure_links
from arraybench.runner.plan import Plan
from arraybench.runner.progress import Progress, ProgressEstimator
from arraybench.runner.recorder import Recorder
from arraybench.runner.skip_rules import SizeForecast, SlowCallRule, WrongResultRule, pilot_points
from arraybench.runner.worker_pool import WorkerPool
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.system.metadata import LoadMeter, available_memory, describe_conditions

_PROGRESS_EVERY_S = 0.25
# The search for blocking lines may take this share of the timeout.
_SEARCH_SHARE = 1 / 4


def run_sweep(plan: Plan, output: Path, show: Callable[[Progress], None] = lambda _: None) -> None:
    """Measure a plan into a new record. The caller holds the machine's lock."""
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    limit, used = limit_threads(plan.threads), {key.kernel for key in plan.keys}
    translation = {protocol.TRANSLATE_VARIABLE: "on" if plan.translates else "off"}
    limit = replace(limit, variables=limit.variables | plan.devices | translation)
    with scratch_folder() as scratch:
        pool = WorkerPool(plan, limit, scratch)
        conditions = describe_conditions(limit, plan.threads)
        header = Header(
            *(plan.run_id, started, plan.machine, python_version(), plan.rounds, plan.timeout_s),
            commit=plan.commit,
            conditions=replace(conditions, side_by_side=pool.side_by_side),
            origin=plan.kernel_set.origin,
            kernels={name: info.traits for name, info in plan.kernels.items() if name in used},
            translates=plan.translates,
        )
        writer, began = RecordWriter(output, header), monotonic()
        _Sweep(plan, writer, pool, show).run()
    writer.add("end", {"seconds": monotonic() - began})


class _Sweep:
    def __init__(
        self, plan: Plan, writer: RecordWriter, pool: WorkerPool, show: Callable[[Progress], None]
    ) -> None:
        self._plan = plan
        self._writer = writer
        self._pool = pool
        self._show = show
        self._shown_at = 0.0
        self._forecast = SizeForecast(plan, available_memory())
        self._estimator = ProgressEstimator(plan.keys, plan.rounds)
        self._wrong = WrongResultRule(plan)
        self._slow = SlowCallRule(plan)
        self._monitor = GpuMonitor(plan, writer)
        self._recorder = Recorder(writer, plan.kernels, self._monitor)
        # By backend: the points that have rounds to come.
        self._live: dict[str, list[Key]] = {}
        self._mutating: set[Key] = set()
        # By device: the backend that measures all of its ceilings.
        self._first_on: dict[str, str] = {}

    def run(self) -> None:
        self._describe_backends()
        self._monitor.record_occupancy(after_round=0)
        for backend in self._plan.backends():
            self._time_pilot_points(backend)
        if self._pool.side_by_side:
            self._report(0, "and compiling every kernel", always=True)
        self._pool.compile_ahead(self._possible(1))
        for round_number in range(1, self._plan.rounds + 1):
            keys = self._possible(round_number)
            with self._pool.for_round(keys, is_first=round_number == 1) as take:
                for backend in keys:
                    self._pass(backend, round_number, take)
            self._monitor.record_occupancy(round_number)
        # Copying the inputs anew for each call would count as its energy.
        self._monitor.record_power(self._recorder.timed - self._mutating, self._worker_for_power)

    def _worker_for_power(self, backend: str) -> WorkerProcess:
        self._report(self._plan.rounds, f"{backend}, reading its GPU's power", always=True)
        return self._pool.worker(backend)

    def _skipped(self, key: Key, round_number: int) -> Failure | None:
        return (self._forecast.reason_to_skip if round_number == 1 else self._forecast.stopped)(key)

    def _possible(self, round_number: int) -> dict[str, list[Key]]:
        """List each backend that has points left, in the round's order, with those worth trying."""
        return {
            backend: [key for key in self._live[backend] if not self._skipped(key, round_number)]
            for backend in self._plan.backends(round_number)
            if self._live[backend]
        }

    def _describe_backends(self) -> None:
        """Learn which backends run here and in which modes, so the estimate is of real work."""
        names = self._plan.backends()
        self._report(0, ", ".join(names), always=True)
        for backend, worker in zip(names, self._pool.describe_backends(names), strict=True):
            self._writer.backend(worker.info)
            keys = self._plan.keys_of(backend, worker.info.modes)
            if worker.start_failure:
                for key in keys:
                    self._recorder.failure(key, 1, worker.start_failure)
                keys = []
            else:
                self._monitor.add_backend(worker.info)
            self._live[backend] = keys
            self._estimator.dropped(set(self._plan.keys_of(backend)) - set(keys))

    def _time_pilot_points(self, backend: str) -> None:
        """Time smaller sizes where the plan has none to predict from.

        They have their own process and cache, so the plan's first calls stay cold.
        """
        possible = (key for key in self._live[backend] if not self._forecast.reason_to_skip(key))
        if not (pilots := pilot_points(possible, self._plan.kernels)):
            return
        given_up = set()
        with self._pool.worker(backend, "pilot") as worker:
            for key in pilots:
                self._report(0, backend)
                if Series.of(key) not in given_up and self._forecast.reason_to_skip(key) is None:
                    reply = worker.ask(MeasureTime(key, validate=False), self._plan.timeout_s)
                    if isinstance(reply, Timing):
                        self._forecast.observe(key, reply)
                    else:
                        given_up.add(Series.of(key))

    def _pass(self, backend: str, round_number: int, take: Callable[[str], WorkerProcess]) -> None:
        self._report(round_number, backend, always=True)
        live, began, meter = [], monotonic(), LoadMeter(self._pool.thread_limit.cores)
        refused: dict[Key, BlockingLine] = {}
        with closing(take(backend)) as worker:
            self._estimator.started(monotonic() - began)
            for key in self._live[backend]:
                began, reply = monotonic(), self._measure(worker, key, round_number)
                if isinstance(reply, Timing):
                    live.append(key)
                    cost_s = _steady_cost(reply, round_number, monotonic() - began)
                    self._estimator.measured(key, cost_s, self._slow.rounds_of(key) - round_number)
                elif round_number > 1 and reply is worker.start_failure:
                    live.append(key)  # it is not to blame, and is tried again in the next round
                else:
                    self._recorder.failure(key, round_number, reply)
                    self._estimator.dropped([key])
                    if reply.blocker and round_number == 1:
                        refused[key] = reply.blocker
                    if reply.is_wrong:
                        live = self._withdraw(live, key, reply)
                self._report(round_number, backend)
            # After the points, to leave first calls cold. Twice, in case the machine was busy.
            is_due = self._plan.ceilings and round_number in (1, self._plan.rounds)
            if live and is_due and not worker.start_failure:
                self._measure_ceilings(worker, live)
            if live and round_number == 1 and backend == self._plan.backends()[-1]:
                for link in measure_links(worker, self._plan):
                    self._writer.add("link", link)
            # Last, so that its compilations warm no first call.
            self._find_blockers(worker, refused)
        self._live[backend] = [key for key in live if self._slow.rounds_of(key) > round_number]
        seconds, others = meter.read()
        absence = worker.start_failure.reason if worker.start_failure and round_number > 1 else None
        turn = Pass(backend, round_number, seconds, others, worker.startup_s, absence)
        self._writer.add("pass", turn)

    def _withdraw(self, live: list[Key], wrong: Key, failure: Failure) -> list[Key]:
        self._wrong.add(wrong, failure)
        withdrawn = {key: found for key in live if (found := self._wrong.failure_for(key))}
        for key, found in withdrawn.items():
            self._recorder.withdraw(key, found.status, found.reason)
        self._estimator.dropped(withdrawn)
        return [key for key in live if key not in withdrawn]

    def _find_blockers(self, worker: WorkerProcess, refused: dict[Key, BlockingLine]) -> None:
        """Ask for the other blocking lines, once for the points that one line has stopped."""
        groups = defaultdict(list)
        for key, line in refused.items():
            function = self._plan.kernels[key.kernel].traits.function_of(key.kernel)
            groups[function, line.place].append(key)
        for keys in groups.values():
            self._report(1, f"{keys[0].backend}, looking for more blocking lines", always=True)
            request = protocol.FindBlockers(keys[0], _SEARCH_SHARE * self._plan.timeout_s)
            found = worker.ask(request, self._plan.timeout_s)
            self._recorder.blockers(keys, refused[keys[0]], found)

    def _measure_ceilings(self, worker: WorkerProcess, timed: list[Key]) -> None:
        info = worker.info
        is_first = self._first_on.setdefault(info.device, info.name) == info.name
        for request in ceilings_to_measure(self._plan, info, timed, is_first):
            reply = worker.ask(request, self._plan.timeout_s)
            figures = (None, reply.reason) if isinstance(reply, Failure) else (reply.value, None)
            self._writer.add("ceiling", Reading(info.name, request.limit, request.dtype, *figures))

    def _measure(self, worker: WorkerProcess, key: Key, round_number: int) -> Timing | Failure:
        """Measure one round of a point unless a rule leaves it out, and record its time."""
        if wrong := self._wrong.failure_for(key):
            return wrong
        if skipped := self._skipped(key, round_number):
            return skipped
        first = round_number == 1
        mutates = None if first else key in self._mutating
        warms_up, gpu = self._slow.warms_up(key), self._monitor.gpu_of(key)
        # A stored result would stand in for NumPy's reference too.
        stored = self._plan.kernels[key.kernel].stored
        request = MeasureTime(key, first and not stored, mutates, warms_up, gpu)
        if isinstance(reply := worker.ask(request, self._plan.timeout_s), Failure):
            self._forecast.observe_failure(key, reply, first)
            return reply
        self._forecast.observe(key, reply)
        if stored:
            reply.unrank(stored)
        if first:
            self._record_point(worker, key, reply)
        self._recorder.samples(key, round_number, reply)
        return reply

    def _record_point(self, worker: WorkerProcess, key: Key, timing: Timing) -> None:
        """Measure what round one learns beside the time, and write the point."""
        self._slow.observe(key, timing, worker.info.device)
        if timing.mutates:
            self._mutating.add(key)
        memory: Memory | Failure = Memory()
        parts: Breakdown | Failure = Breakdown()
        # Each of these makes several calls, which must fit in the timeout together.
        if min(timing.seconds) <= self._plan.timeout_s / 10:
            # Its own request: tracing slows a Python loop, and a timeout must not cost the time.
            memory = worker.ask(protocol.MeasureMemory(key), self._plan.timeout_s)
            # A worker that replaced a lost one would time its compilation as a part.
            if worker.info.device != CPU and not worker.info.devices and worker.is_running:
                parts = worker.ask(protocol.MeasureBreakdown(key), self._plan.timeout_s)
        self._recorder.point(key, timing, self._pool.precompiled_s.get(key, 0.0), memory, parts)

    def _report(self, round_number: int, backend: str, always: bool = False) -> None:
        if always or monotonic() - self._shown_at >= _PROGRESS_EVERY_S:
            self._show(self._estimator.progress(round_number, backend))
            self._shown_at = monotonic()


def _steady_cost(timing: Timing, round_number: int, seconds: float) -> float:
    """Estimate what a point will cost in later rounds, which neither compile nor validate."""
    if round_number > 1 or timing.first_call_s is None:
        return seconds
    return max(seconds - timing.first_call_s, sum(timing.seconds) * timing.number)
