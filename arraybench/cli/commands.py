"""What the commands do. Each returns the exit code."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

from arraybench.adapter.registry import backend_names
from arraybench.analysis.ceilings import without_impossible
from arraybench.analysis.history import Snapshot, snapshot
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.cli.options import Selection, parse_names, parse_sizes
from arraybench.cli.sides import one_side
from arraybench.cli.sources import in_commit_order, runs_in
from arraybench.errors import InputError
from arraybench.kernels import KERNELS
from arraybench.measure.machine import describe_machine
from arraybench.measure.plan import DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S, Plan, check_timeout, expand
from arraybench.measure.sweep import run_sweep
from arraybench.printable import printable
from arraybench.report.exports import to_csv, to_json, to_markdown
from arraybench.report.page import to_html
from arraybench.report.progress import show_progress
from arraybench.report.terminal import as_text, print_report
from arraybench.results.model import MODES, Run
from arraybench.results.reader import is_record, read_run
from arraybench.results.writer import RUNS_FOLDER, new_run_id

_T = TypeVar("_T")
_RENDERERS: dict[str, Callable[[Sequence[Findings]], str]] = {
    "json": to_json,
    "csv": to_csv,
    "markdown": to_markdown,
    "html": to_html,
}


@dataclass(frozen=True)
class Typed:
    """The selection options before they are read."""

    backend: list[str] | None
    kernel: list[str] | None
    dtype: list[str] | None
    mode: list[str] | None
    sizes: list[str] | None

    def read(self, backends: Iterable[str], kernels: Iterable[str]) -> Selection:
        dtypes = sorted({name for kernel in KERNELS.values() for name in kernel.computation.dtypes})
        return Selection(
            parse_names("--backend", self.backend, backends),
            parse_names("--kernel", self.kernel, kernels),
            parse_names("--dtype", self.dtype, dtypes),
            parse_names("--mode", self.mode, MODES),
            parse_sizes(self.sizes),
        )

    def among(self, runs: list[Run]) -> Selection:
        return self.read(
            dict.fromkeys(name for run in runs for name in run.backends),
            dict.fromkeys(key.kernel for run in runs for key in run.points),
        )


def run(
    typed: Typed,
    rounds: int | None,
    timeout: float | None,
    output: Path | None,
    form: str,
    threads: int | None = None,
) -> int:
    plan = _plan(typed, rounds or DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S if timeout is None else timeout)
    plan = replace(plan, threads=threads)
    machine, run_id = describe_machine(), new_run_id()
    output = output.expanduser() if output else RUNS_FOLDER / f"{run_id}.jsonl"
    try:
        with show_progress(bar=sys.stderr.isatty()) as show:
            run_sweep(plan, output, run_id=run_id, machine=machine, show=show)
    except KeyboardInterrupt:
        _note(f"Interrupted. The finished points are in {output}")
        return 130
    record = read_run(output)
    if not record.points:
        output.unlink()
        raise InputError("no selected backend has that mode; CPU backends have resident only")
    machines = analyse([record])
    _emit(machines, print_report, _RENDERERS.get(form), None)
    _note(f"Saved {output}")
    return _exit_code(machines)


def _plan(typed: Typed, rounds: int, timeout: float) -> Plan:
    check_timeout(timeout, "--timeout")
    installed = backend_names()
    if not installed:
        raise InputError("no backend is installed; run `pip install -e .` in the checkout")
    chosen = typed.read(installed, KERNELS)
    keys = expand(
        chosen.backends or installed, chosen.kernels, chosen.dtypes, chosen.modes, chosen.sizes
    )
    if not keys:
        raise InputError("no selected kernel has that dtype; float16 is for matmul only")
    return Plan(keys, rounds, timeout, sizes_named=bool(chosen.sizes))


def report(paths: list[Path], typed: Typed, form: str, output: Path | None) -> int:
    runs = runs_in(paths, _note)
    chosen = typed.among(runs)
    machines, export = _selected(runs, chosen), _RENDERERS.get(form)
    if export is to_html:
        export = partial(to_html, history=_history(runs, chosen))
    _emit(machines, print_report, export, output)
    return _exit_code(machines)


def diff(old: str, new: str, typed: Typed, form: str, output: Path | None) -> int:
    # Here, since SciPy's import would hold up the other commands.
    from arraybench.analysis.diff import diff as diff_of
    from arraybench.report import diff as shown

    if form == "html":
        raise InputError("a diff has no page; choose the format table, json, csv or markdown")
    sides = one_side(old, _note), one_side(new, _note)
    chosen = typed.among([*sides[0], *sides[1]])
    found = diff_of(*(_selected(runs, chosen)[0] for runs in sides))
    if not any(found.changes.values()) and not found.is_worse:
        raise InputError(
            f"{old} and {new} have no ranked point in common; measure the same selection in both"
        )
    renderers = {"json": shown.to_json, "csv": shown.to_csv, "markdown": shown.to_markdown}
    _emit(found, shown.print_diff, renderers.get(form), output)
    return int(found.is_worse)


def _selected(runs: list[Run], chosen: Selection) -> list[Findings]:
    machines = [each.narrowed(chosen.holds) for each in analyse(runs, chosen.with_rivals().holds)]
    if not any(findings.points for findings in machines):
        raise InputError("these runs hold no such point; widen the selection")
    return [findings for findings in machines if findings.points]


def _history(runs: list[Run], chosen: Selection) -> list[Snapshot]:
    history, comparable = [], chosen.with_rivals()
    for run in map(without_impossible, in_commit_order(runs)):
        points = {key: p for key, p in run.points.items() if comparable.holds(key)}
        history.append(snapshot(replace(run, points=points)).narrowed(chosen.holds))
    return [each for each in history if each.times]


def _emit(
    subject: _T,
    show: Callable[[_T, IO[str]], None],
    export: Callable[[_T], str] | None,
    output: Path | None,
) -> None:
    if export is None and output is None:
        show(subject, sys.stdout)
        return
    text = export(subject) if export else as_text(show, subject)
    # An export is UTF-8 whatever the console is, since it is usually redirected to a file.
    content = text.encode("utf-8", "replace")
    if output is None:
        sys.stdout.buffer.write(content)
        return
    output = output.expanduser()
    try:
        if output.suffix == ".jsonl" or (output.is_file() and is_record(output)):
            raise InputError(f"{output} is or looks like a run record; name another file")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}; name another file") from error
    _note(f"Wrote {output}")


def _exit_code(machines: Sequence[Findings]) -> int:
    points = (point for findings in machines for point in findings.points.values())
    return int(any(point.status.is_fault for point in points))


def _note(message: str) -> None:
    print(printable(message), file=sys.stderr)
