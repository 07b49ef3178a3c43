"""What the commands do. Each returns the exit code."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from arraybench.analysis.ceilings import without_impossible
from arraybench.analysis.history import Snapshot, snapshot
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.cli.measuring import How, measure
from arraybench.cli.options import Selection, Typed
from arraybench.cli.output import RENDERERS, emit, exit_code, note
from arraybench.cli.sides import one_side
from arraybench.cli.sources import in_commit_order, runs_in
from arraybench.errors import InputError
from arraybench.report.page import to_html
from arraybench.report.progress import show_progress
from arraybench.report.terminal import print_report
from arraybench.results.model import Run
from arraybench.user.source import Source


def run(
    typed: Typed,
    rounds: int | None,
    timeout: float | None,
    output: Path | None,
    form: str,
    threads: int | None = None,
    source: Source | None = None,
) -> int:
    """With a `source`, this is `compare`."""
    how, progress = How(rounds, timeout, threads, output), show_progress(bar=sys.stderr.isatty())
    try:
        record, path = measure(typed, how, source, progress)
    except KeyboardInterrupt:
        return 130
    machines = analyse([record])
    emit(machines, print_report, RENDERERS.get(form), None)
    note(f"Saved {path}")
    return exit_code(machines)


def report(paths: list[Path], typed: Typed, form: str, output: Path | None) -> int:
    runs = runs_in(paths, note)
    chosen = typed.among(runs)
    machines, export = _selected(runs, chosen), RENDERERS.get(form)
    if export is to_html:
        export = partial(to_html, history=_history(runs, chosen))
    emit(machines, print_report, export, output)
    return exit_code(machines)


def diff(old: str, new: str, typed: Typed, form: str, output: Path | None) -> int:
    # Here, since SciPy's import would hold up the other commands.
    from arraybench.analysis.diff import diff as diff_of
    from arraybench.report import diff as shown

    if form == "html":
        raise InputError("a diff has no page; choose the format table, json, csv or markdown")
    sides = one_side(old, note), one_side(new, note)
    chosen = typed.among([*sides[0], *sides[1]])
    found = diff_of(*(_selected(runs, chosen)[0] for runs in sides))
    if not any(found.changes.values()) and not found.is_worse:
        raise InputError(
            f"{old} and {new} have no ranked point in common; measure the same selection in both"
        )
    renderers = {"json": shown.to_json, "csv": shown.to_csv, "markdown": shown.to_markdown}
    emit(found, shown.print_diff, renderers.get(form), output)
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
