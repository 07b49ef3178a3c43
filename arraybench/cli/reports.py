"""Carry out the commands that read stored runs. Each returns the exit code."""

from dataclasses import replace
from pathlib import Path

from arraybench.analysis.ceilings import without_impossible
from arraybench.analysis.history import Snapshot, snapshot
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.cli.diff_args import runs_of_side
from arraybench.cli.output import emit, emit_report, exit_code
from arraybench.cli.sources import in_commit_order, runs_in
from arraybench.errors import InputError
from arraybench.printable import note
from arraybench.report.extras import NO_EXTRAS, Extras
from arraybench.results.model import Run
from arraybench.selection import RawSelection, Selection


def report(
    paths: list[Path],
    selection: RawSelection,
    form: str,
    output: Path | None,
    extras: Extras = NO_EXTRAS,
) -> int:
    """Print or save the report of stored runs."""
    runs = runs_in(paths, note)
    chosen = selection.among(runs)
    # A run that was cut short at once has no points, and is still shown as what it is.
    machines = _selected(runs, chosen) if any(run.points for run in runs) else analyse(runs)
    for run in (run for each in machines for run in each.runs if form == "csv"):
        if run.seconds is None:
            note(f"Run {run.header.id} is partial, which CSV cannot show")
    more = {"history": _history(runs, chosen)} if form == "html" else {}
    emit_report(machines, form, extras, output, **more)
    return exit_code(machines)


def diff(old: str, new: str, selection: RawSelection, form: str, output: Path | None) -> int:
    """Print or save what differs between two sets of runs."""
    # Here, since SciPy's import would hold up the other commands.
    from arraybench.analysis.diff import diff as diff_of
    from arraybench.report import diff as shown

    if form == "html":
        raise InputError("a diff has no page; choose the format table, json, csv or markdown")
    sides = runs_of_side(old, note), runs_of_side(new, note)
    chosen = selection.among([*sides[0], *sides[1]])
    found = diff_of(*(_selected(runs, chosen)[0] for runs in sides))
    if not any(found.changes.values()) and not found.is_worse:
        raise InputError(
            f"{old} and {new} have no ranked point in common; measure the same selection in both"
        )
    renderers = {"json": shown.to_json, "csv": shown.to_csv, "markdown": shown.to_markdown}
    emit(found, shown.print_diff, renderers.get(form), output)
    return int(found.is_worse)


def _selected(runs: list[Run], chosen: Selection) -> list[Findings]:
    machines = [
        each.narrowed(chosen.holds) for each in analyse(runs, chosen.with_baselines().holds)
    ]
    if not any(findings.points for findings in machines):
        raise InputError("these runs hold no such point; widen the selection")
    return [findings for findings in machines if findings.points]


def _history(runs: list[Run], chosen: Selection) -> list[Snapshot]:
    history, comparable = [], chosen.with_baselines()
    for run in map(without_impossible, in_commit_order(runs)):
        points = {key: p for key, p in run.points.items() if comparable.holds(key)}
        history.append(snapshot(replace(run, points=points)).narrowed(chosen.holds))
    return [each for each in history if each.curves]
