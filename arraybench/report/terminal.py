"""The report as tables for a terminal."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from arraybench import units
from arraybench.analysis.verdicts import BASELINES, Findings, Series
from arraybench.report import words
from arraybench.results.model import Point, Status

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# A file or a pipe has no width, and one line per row is easier to search.
_UNWRAPPED = 400


def print_report(machines: Sequence[Findings], file: IO[str]) -> None:
    console = Console(file=file, highlight=False, width=None if file.isatty() else _UNWRAPPED)
    for findings in machines:
        console.print(_text(f"{findings.machine}: {words.machine_words(findings)}", "bold"))
        for run in findings.runs:
            console.print(_text(words.run_words(run)))
        _print_times(console, findings)
        _print_verdicts(console, findings)
        if unranked := words.unranked_words(findings.points.values(), findings):
            console.print(_text("Not ranked", "bold"))
            for line in unranked:
                console.print(_text(f"  {line}"), soft_wrap=True)
        console.print()
    console.print(_text(words.LEGEND, "dim"), soft_wrap=True)


def to_text(machines: Sequence[Findings]) -> str:
    text = io.StringIO()
    print_report(machines, text)
    return text.getvalue()


def _print_times(console: Console, findings: Findings) -> None:
    timed = {Series.of(key) for key, point in findings.points.items() if point.status.is_timed}
    groups = defaultdict(list)
    for series in words.in_order(timed, findings):
        groups[series.kernel, series.dtype].append(series)
    cells = findings.by_series()

    for (kernel, dtype), columns in groups.items():
        heads = [words.label(series, findings) for series in columns]
        table = _table(f"{kernel}, {dtype}: time of one call", ["size", *heads], "right")
        for size in sorted({size for series in columns for size in cells[series]}):
            row = [_time(cells[series].get(size)) for series in columns]
            table.add_row(f"{size:,}", *row)
        table.add_section()
        slowest = [_slowest_first_call(cells[series].values()) for series in columns]
        table.add_row("first call", *(units.seconds(each.first_call_s or 0.0) for each in slowest))
        table.add_row("caches", *(_text(each.first_call_caches or "") for each in slowest))
        console.print(table)
    if groups:
        console.print(
            "* inaccurate, so not ranked. first call: the slowest at any size, with compilation. "
            "caches: what the compile caches held of the kernel before that call.",
            style="dim",
        )


def _time(point: Point | None) -> str:
    if point is None:
        return ""
    if point.median_s is None:
        return str(point.status)
    return units.seconds(point.median_s) + "*" * (point.status is Status.INACCURATE)


def _slowest_first_call(points: Iterable[Point]) -> Point:
    return max(points, key=lambda point: point.first_call_s or 0.0)


def _print_verdicts(console: Console, findings: Findings) -> None:
    console.print()
    heads = ["backend", *(f"against {baseline}" for baseline in BASELINES)]
    for verdicts in words.verdict_tables(findings):
        table = _table(f"{verdicts.kernel}, {verdicts.dtype}", heads, "left")
        for row in verdicts.rows:
            table.add_row(*map(_text, row))
        console.print(table)
    if not findings.verdicts:
        console.print("No verdicts: they need valid times from a CPU backend and one other.\n")


def _table(title: str, heads: list[str], justify: str) -> Table:
    table = Table(title=_text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    table.min_width = len(title)
    for head in heads:
        table.add_column(_text(head), justify="right" if justify == "right" else "left")
    return table


def _text(text: str, style: str = "") -> Text:
    """Text from a record is never markup, and never an escape sequence."""
    return Text(_CONTROL.sub("�", text), style)
