"""Carry out the commands that measure. Each returns the exit code."""

import sys
from pathlib import Path

from arraybench import session
from arraybench.analysis.verdicts import analyse
from arraybench.cli.output import emit_report, exit_code
from arraybench.errors import InputError
from arraybench.printable import note
from arraybench.report.extras import NO_EXTRAS, Extras
from arraybench.report.prices import parse_prices
from arraybench.report.terminal.progress import show_progress
from arraybench.runner.plan import RunOptions
from arraybench.selection import RawSelection
from arraybench.user.source import Source


def extras_of(form: str, explain: bool, cpu_price: str | None, gpu_price: str | None) -> Extras:
    """Read the options that add explanations or costs to a report."""
    prices = parse_prices(cpu_price, gpu_price)
    if prices and form == "csv":
        raise InputError("CSV has points and no costs; choose table, json, markdown or html")
    return Extras(explain, prices)


def run(
    selection: RawSelection,
    options: RunOptions,
    output: Path | None,
    form: str,
    extras: Extras = NO_EXTRAS,
    source: Source | None = None,
) -> int:
    """Measure a selection and print its report, for `run`, `compare` and `scaling`."""
    progress = show_progress(bar=sys.stderr.isatty())
    try:
        record, path = session.run(selection, options, progress, source, output)
    except KeyboardInterrupt:
        return 130
    try:
        machines = analyse([record])
        emit_report(machines, form, extras, None)
    finally:
        note(f"Saved {path}")
    return exit_code(machines)
