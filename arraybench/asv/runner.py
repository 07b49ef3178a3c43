"""Replace asv's runner with one sweep for all selected points, in place of a process for each."""

import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from asv.console import log
from asv.runner import fail_benchmark

from arraybench.analysis.ceilings import without_impossible
from arraybench.analysis.verdicts import analyse
from arraybench.asv.environment import check_pins, kernel_file, python_of
from arraybench.asv.history import History
from arraybench.asv.own_kernels import checkout_of
from arraybench.asv.record_links import link_record
from arraybench.asv.request import Request
from arraybench.asv.suite import is_ours, keys_of, to_result
from arraybench.errors import InputError
from arraybench.report.terminal.screen import print_report
from arraybench.results.disk_space import check_disk_space
from arraybench.results.model import Key, Run, Status
from arraybench.results.reader import read_run
from arraybench.results.writer import new_run_id, where_saved
from arraybench.runner.plan import DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S, check_timeout
from arraybench.system.cleanup import cleaned_up_on_exit, scratch_folder

_TIDYING_S = 10


class Runner:
    """Measures one commit's selected points for `asv run`, `asv continuous` and `asv find`."""

    def __init__(
        self, conf: Any, history: History, attributes: dict[str, Any], dirty: list[str]
    ) -> None:
        self._conf = conf
        self._history = history
        self._attributes = attributes
        self._dirty = dirty

    def run_benchmarks(
        self, stock: Any, benchmarks: Any, env: Any, results: Any, **options: Any
    ) -> Any:
        """Measure arraybench's benchmarks in one sweep, and leave any others to asv."""
        names = {name for name, benchmark in benchmarks.items() if is_ours(benchmark)}
        if others := benchmarks.filter_out(names):
            stock(others, env, results=results, **options)
        if ours := benchmarks.filter_out(benchmarks.keys() - names):
            self._run(ours, env, results, options)
        return results

    def _run(self, benchmarks: Any, env: Any, results: Any, options: dict[str, Any]) -> None:
        run_id, machine, started = new_run_id(), results.params["machine"], datetime.now(UTC)
        output = self._history.record_path(env, machine, run_id)
        own_file = kernel_file(self._conf)
        request = Request(
            _selected_keys(benchmarks),
            self._rounds(options),
            check_timeout(self._attributes.get("timeout", DEFAULT_TIMEOUT_S), "-a timeout"),
            run_id,
            machine,
            results.commit_hash,
            str(output.resolve()),
            own_file,
            str(checkout_of(self._conf, env)) if own_file else None,
        )
        check_pins(env)
        self._warn_if_dirty(env)
        check_disk_space(output, len(request.keys), request.rounds)
        run = _sweep(request, env, output)

        for name, benchmark in sorted(benchmarks.items()):
            if run is None and name in results.get_all_result_keys():
                results.errcode[name] = 1  # and an earlier run of this commit keeps its times
            else:
                results.add_result(
                    benchmark,
                    to_result(benchmark, run.points) if run else fail_benchmark(benchmark),
                    started_at=started,
                    selected_idx=benchmarks.benchmark_selection[name],
                    record_samples=options.get("record_samples", False),
                    append_samples=options.get("append_samples", False),
                )
            # asv counts a step for each of its own rounds.
            for _ in options.get("run_rounds") or range(self._attributes.get("rounds", 1)):
                log.step()
            # asv's own table would list every size, selected or not; the report follows instead.
            log.info(name, reserve_space=True)
            log.add_padded(_summary(benchmark, results, run))
        if run is None:
            log.error(f"This commit's sweep did not finish. {where_saved(output)}")
            return
        link_record(results, run)
        log.flush()
        print()
        print_report(analyse([run]), sys.stdout)
        aside = "" if self._history.holds(env) else ", outside asv's history"
        print(f"Saved {output}{aside}", flush=True)
        self._warn_if_dirty(env)

    def _rounds(self, options: dict[str, Any]) -> int:
        """Count the rounds to measure.

        A sample in asv's file is a round here, so `repeat` counts them.
        """
        if options.get("profile"):
            raise InputError("--profile would see only the parent of the workers; leave it out")
        for name in self._attributes.keys() - {"repeat", "rounds", "timeout"}:
            remedy = "start asv under taskset" if name == "cpu_affinity" else "leave it out"
            raise InputError(f"arraybench's benchmarks take no attribute {name}; {remedy}")
        repeat = self._attributes.get("repeat", DEFAULT_ROUNDS)
        passes: int = self._attributes.get("rounds", 1)
        if not isinstance(repeat, int) or min(repeat, passes) < 1:
            raise InputError("-a repeat and -a rounds each take one whole number, 1 or more")
        if options.get("quick"):
            return 1
        # With --interleave-rounds asv calls once for each of its passes.
        return repeat * (1 if options.get("run_rounds") else passes)

    def _warn_if_dirty(self, env: Any) -> None:
        if not self._dirty:
            return
        files = ", ".join(self._dirty[:3]) + (" and more" if len(self._dirty) > 3 else "")
        if env.can_install_project():
            command = "compare" if kernel_file(self._conf) else "run"
            log.warning(
                f"Uncommitted changes ({files}) are not measured: asv measures commits. "
                f"Commit them, or measure the working tree with `arraybench {command}`."
            )
        elif self._history.holds(env):
            log.warning(f"Uncommitted changes ({files}) are measured under this commit's name.")


def _selected_keys(benchmarks: Any) -> list[Key]:
    selected = []
    for name, benchmark in benchmarks.items():
        keys = keys_of(benchmark)
        selected += [keys[index] for index in benchmarks.benchmark_selection[name]]
    return selected


def _summary(benchmark: Any, results: Any, run: Run | None) -> str:
    if run is None or results.errcode[benchmark["name"]]:
        return "failed"
    points = filter(None, map(run.points.get, keys_of(benchmark)))
    return "ok" if any(point.status is Status.OK for point in points) else "n/a"


def _sweep(request: Request, env: Any, output: Path) -> Run | None:
    log.info(f"Measuring up to {len(request.keys):,} points in {env.name}")
    log.flush()
    print(flush=True)
    python, variables = python_of(env)
    with scratch_folder() as scratch:
        path = scratch / "request.json"
        request.write(path)
        # -P keeps the current folder, and so the working tree's code, off the path.
        command = [python, "-P", "-m", "arraybench.asv.sweep", str(path)]
        process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL)
        with cleaned_up_on_exit(process.pid):
            try:
                process.wait()
            except KeyboardInterrupt:
                _stop(process)
                print(f"Interrupted. {where_saved(output)}", file=sys.stderr)
                raise
    if process.returncode < 0:
        log.error(f"The sweep was ended by a signal: {signal.strsignal(-process.returncode)}")
    return without_impossible(read_run(output)) if process.returncode == 0 else None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End the sweep, since the signal may have come to asv alone."""
    process.terminate()
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_TIDYING_S)
    finally:
        process.kill()
