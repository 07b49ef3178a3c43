"""Carry out a plan: rounds of fresh workers, one at a time, into a run record.

What each round measures follows from the record so far, so a resumed run goes on like any other.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from platform import python_version
from time import monotonic

from arraybench import protocol
from arraybench.analysis.baselines import verdicts_of
from arraybench.analysis.ceilings import without_impossible
from arraybench.errors import InputError
from arraybench.results.model import Header, Key, Run
from arraybench.results.reader import read_run
from arraybench.results.schedule import LeftOpen
from arraybench.results.writer import RecordWriter
from arraybench.runner.added_points import count_open_intervals, points_to_add
from arraybench.runner.budget import BudgetSpent, nothing_measured
from arraybench.runner.cold_start import record_cold_starts
from arraybench.runner.passes import Passes
from arraybench.runner.plan import Plan
from arraybench.runner.progress import Progress, ProgressEstimator
from arraybench.runner.resume_checks import check_backends, check_setup
from arraybench.runner.rounds import FEWEST_ROUNDS, is_recorded, last_round, rounds_left
from arraybench.runner.schedule import schedule_of
from arraybench.runner.script_limits import contenders
from arraybench.runner.stages import is_new_switch, stages_of
from arraybench.runner.worker_pool import WorkerPool
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.system.metadata import describe_conditions


def run_sweep(plan: Plan, output: Path, show: Callable[[Progress], None] = lambda _: None) -> None:
    """Measure a plan into a new record, or into the one that it resumes.

    The caller holds the machine's lock.
    """
    began, limit = monotonic() - plan.trial_s, limit_threads(plan.threads)
    translation = {protocol.TRANSLATE_VARIABLE: "on" if plan.translates else "off"}
    limit = replace(limit, variables=limit.variables | plan.devices | translation)
    estimator = ProgressEstimator(plan.keys, plan.rounds, show)
    with (
        scratch_folder() as scratch,
        closing(WorkerPool(plan, limit, scratch, began + plan.budget_s)) as pool,
    ):
        header = _header(plan, pool)
        if plan.resumes:
            # Nothing is written until everything has been checked.
            earlier = read_run(output)
            check_setup(output, earlier, header)
            described = _describe(plan, pool, estimator)
            check_backends(output, earlier, [worker.info for worker in described])
            if earlier.seconds is not None:
                return
            writer, began = RecordWriter(output), began - _seconds_so_far(earlier)
        else:
            writer = RecordWriter(output, header)
            writer.schedule(schedule_of(plan))
            if plan.script:
                writer.add("script", plan.script)
            try:
                described = _describe(plan, pool, estimator)
            except InputError:
                output.unlink()
                raise
        sweep = _Sweep(plan, output, Passes(plan, writer, pool, estimator), pool, estimator)
        try:
            sweep.run(described)
            if plan.script:
                record_cold_starts(output, writer, pool, plan.timeout_s)
        except BudgetSpent:
            writer.add("open", sweep.left_open(monotonic() - began))
            return
    writer.add("end", {"seconds": monotonic() - began})


def _seconds_so_far(run: Run) -> float:
    """Return how long a run has taken, or after an interruption, how long its passes did."""
    return run.left_open.seconds if run.left_open else sum(each.seconds for each in run.passes)


def _header(plan: Plan, pool: WorkerPool) -> Header:
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    conditions = describe_conditions(pool.thread_limit, plan.threads)
    used = {key.kernel for key in plan.keys}
    return Header(
        *(plan.run_id, started, plan.machine, python_version(), plan.rounds, plan.timeout_s),
        commit=plan.commit,
        conditions=replace(conditions, side_by_side=pool.side_by_side),
        origin=plan.kernel_set.origin,
        kernels={name: info.traits for name, info in plan.kernels.items() if name in used},
        translates=plan.translates,
    )


def _describe(plan: Plan, pool: WorkerPool, estimator: ProgressEstimator) -> list[WorkerProcess]:
    """Learn which backends run here and in which modes, so the estimate is of real work."""
    estimator.report(0, ", ".join(plan.backends()), always=True)
    try:
        return pool.describe_backends(plan.backends())
    except BudgetSpent:
        raise nothing_measured(plan.budget_s, "the backends were starting") from None


class _Sweep:
    def __init__(
        self, plan: Plan, path: Path, passes: Passes, pool: WorkerPool, estimator: ProgressEstimator
    ) -> None:
        self._plan = plan
        self._path = path
        self._passes = passes
        self._pool = pool
        self._estimator = estimator

    def run(self, described: list[WorkerProcess]) -> None:
        self._passes.begin(read_run(self._path), described)
        run = read_run(self._path)
        numbers = (samples.round for point in run.points.values() for samples in point.rounds)
        first, has_answered = max(numbers, default=1), False
        for number in count(first):
            # The round in which a run was cut short is finished first, as it was planned.
            if not (left := self._rounds_left(_before_round(run, number), number)):
                break
            due = {key: n for key, n in left.items() if _latest_round_of(run, key) < number}
            self._estimator.expect(left, number - 1 + max(left.values()))
            stages = stages_of(self._plan, run, number, due, self._pool.compiles_after_first_call)
            self._passes.begin_round(number, run)
            for place, stage in enumerate(stages):
                if not has_answered and number + place > 1 and not self._untried(run, left):
                    self._estimator.answer(number, without_impossible(run))
                    has_answered = True
                self._stage(number, run, {key: due[key] for key in stage})
                run = read_run(self._path)
            if stages:
                self._passes.end_round(number)
        self._passes.measure_power(run)

    def left_open(self, seconds: float) -> LeftOpen:
        run = read_run(self._path)
        verdicts = list(verdicts_of(without_impossible(run)))
        left = rounds_left(self._plan, run, verdicts)
        untried = Counter(key.backend for key in left if not is_recorded(run, key))
        intervals = count_open_intervals(self._plan, run, verdicts)
        short = len(left) - untried.total()
        return LeftOpen(self._plan.budget_s, seconds, dict(untried), short, intervals)

    def _rounds_left(self, run: Run, number: int) -> dict[Key, int]:
        """Count the rounds to come of each point, with the points that this round adds."""
        plan, verdicts = self._plan, list(verdicts_of(without_impossible(run)))
        left = rounds_left(plan, run, verdicts)
        if self._untried(run, left):
            return left
        left = contenders(plan, run, left)
        most = last_round(plan, run) - number + 1
        if most >= min(plan.rounds, FEWEST_ROUNDS):
            left |= dict.fromkeys(points_to_add(plan, run, verdicts), plan.rounds)
        waiting = {key: plan.rounds for key in left if is_new_switch(plan, run, key)}
        return {key: min(count, most) for key, count in left.items() if most > 0} | waiting

    def _untried(self, run: Run, left: dict[Key, int]) -> list[Key]:
        """List the planned points that have not had their first round, apart from switches'."""
        new = (key for key in self._plan.keys if key in left and not is_recorded(run, key))
        return [key for key in new if not is_new_switch(self._plan, run, key)]

    def _stage(self, number: int, run: Run, due: dict[Key, int]) -> None:
        keys = {
            backend: own
            for backend in self._plan.backends(number)
            if (own := self._plan.in_order(key for key in due if key.backend == backend))
        }
        self._passes.begin_stage(run)
        possible = {name: list(filter(self._passes.may_run, own)) for name, own in keys.items()}
        new = {key for key in due if not is_recorded(run, key)}
        if self._pool.side_by_side:
            self._estimator.report(number, "and preparing every backend", always=True)
        to_come = {name: max(map(due.__getitem__, own)) for name, own in keys.items()}
        if self._plan.narrows:  # sizes that are added later can keep any backend to the end
            rounds = last_round(self._plan, run) - number + 1
            to_come = {name: max(own, rounds) for name, own in to_come.items()}
        is_shared = not self._plan.fixed.isdisjoint(new)
        with self._pool.for_round(possible, new, to_come) as workers:
            for place, (backend, own) in enumerate(keys.items()):
                # Under a budget, each backend gets its share of what is left for a first round.
                shares = len(keys) - place if is_shared else 1
                share_s = (self._pool.deadline - monotonic()) / shares
                self._passes.run(workers[backend], number, {key: due[key] for key in own}, share_s)


def _before_round(run: Run, number: int) -> Run:
    """Return a run without the samples of a round that it has begun."""
    points = dict(run.points)
    for key in (key for key in run.points if _latest_round_of(run, key) == number):
        if earlier := points[key].rounds[:-1]:
            points[key] = replace(points[key], rounds=earlier)
        else:
            del points[key]
    return replace(run, points=points)


def _latest_round_of(run: Run, key: Key) -> int:
    point = run.points.get(key)
    return point.rounds[-1].round if point and point.rounds else 0
