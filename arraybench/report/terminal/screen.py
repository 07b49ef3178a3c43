"""Print the report for a terminal. The conclusions come last, where they stay on the screen."""

import io
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import IO, Literal, TypeVar

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from arraybench.analysis.verdicts import Findings
from arraybench.printable import printable
from arraybench.report import labels, tables
from arraybench.report.code_listings import ADDED, REMOVED, CodeListing, code_listings
from arraybench.report.conditions import cautions, library_words, run_lines
from arraybench.report.extras import NO_EXTRAS, Extras
from arraybench.report.legend import legend
from arraybench.report.parameters import parameter_tables
from arraybench.report.rankings import ranking_tables
from arraybench.report.scaling import scaling_tables
from arraybench.report.summary import gain_tables, overall_table
from arraybench.report.switches import missing_switch_commands
from arraybench.report.tables import Table
from arraybench.report.telemetry import window_tables
from arraybench.report.times import time_tables, times_legend
from arraybench.report.unranked import unranked_words
from arraybench.report.variants import variant_tables

_T = TypeVar("_T")
# A file or a pipe has no width, and one line per row is easier to search.
_UNWRAPPED = 400
_CODE_STYLES = {REMOVED: "red", ADDED: "green"}


class Screen:
    """A writer of plain lines, lists and tables to a terminal or a file."""

    def __init__(self, file: IO[str]) -> None:
        width = None if file.isatty() else _UNWRAPPED
        self._console = Console(file=file, highlight=False, width=width, force_jupyter=False)

    def line(self, text: str = "", style: str = "") -> None:
        """Print one line, in a Rich style such as "bold"."""
        self._console.print(_text(text, style), soft_wrap=True)

    def listing(self, title: str, lines: list[str]) -> None:
        """Print a title and its indented lines, or nothing if there are no lines."""
        if lines:
            self.line(title, "bold")
        for line in lines:
            self.line(f"  {line}")

    def code(self, listings: Iterable[CodeListing]) -> None:
        """Print each listing, with its code as in a diff. Only the sentences are wrapped."""
        for listing in listings:
            self.line(listing.title, "bold")
            for entry in listing.entries:
                self._paragraph(f"{entry.where}: {entry.words}")
                for mark, text in entry.code:
                    self.line(f"    {mark} {text}", _CODE_STYLES.get(mark, "cyan"))
            self._paragraph(listing.note, "dim")
            self.line()

    def _paragraph(self, text: str, style: str = "") -> None:
        for line in textwrap.wrap(text, self._console.width - 2, break_on_hyphens=False):
            self.line(f"  {line}", style)

    def tables(self, shown: Iterable[Table], justify: Literal["left", "right"] = "left") -> None:
        """Print each table, followed by its commands and its note."""
        for table in shown:
            title = _text(table.title, "bold")
            drawn = rich_table.Table(title=title, title_justify="left", box=box.SIMPLE_HEAD)
            drawn.min_width = len(table.title)
            for head in table.heads:
                # Fold long cells, since a truncated number would read as a different one.
                drawn.add_column(_text(head), justify=justify, overflow="fold")
            for row in table.rows:
                drawn.add_row(*map(_text, row))
            self._console.print(drawn if table.heads else title)
            for purpose, command in table.commands:
                self.line(f"  {purpose}: {command}", "dim")
            if table.note:
                self.line(f"  {table.note}", "dim")
            if table.commands or table.note:
                self.line()


def print_report(machines: Sequence[Findings], file: IO[str], extras: Extras = NO_EXTRAS) -> None:
    """Print the whole report of each machine, followed by the legend."""
    screen = Screen(file)
    for findings in machines:
        screen.line(f"{labels.title(findings)}: {labels.machine_words(findings)}", "bold")
        for line in run_lines(findings):
            screen.line(line)
        screen.listing("Libraries", library_words(findings))
        screen.line()
        if times := time_tables(findings):
            screen.tables(times, "right")
            screen.line(times_legend(findings), "dim")
            screen.line()
        screen.tables(tables.machine_tables(findings) + window_tables(findings))
        screen.tables([*tables.payback_tables(findings).values(), *tables.verdict_tables(findings)])
        if not findings.verdicts and not findings.runs[-1].is_split:
            screen.line("No verdicts: they need valid times from a CPU backend and one other.")
            screen.line()
        screen.tables(variant_tables(findings) + ranking_tables(findings))
        screen.tables([*parameter_tables(findings).values(), *gain_tables(findings)])
        screen.tables(map(overall_table, findings.overall))
        screen.tables(scaling_tables(findings) + extras.tables(findings))
        screen.code(code_listings(findings))
        screen.listing("Not ranked", unranked_words(findings.points.values(), findings))
        screen.listing("Caution", cautions(findings) + extras.cautions(findings))
        for purpose, command in missing_switch_commands(findings):
            screen.line(f"{purpose}: {command}")
        screen.line()
    screen.line(legend(machines), "dim")


def to_text(machines: Sequence[Findings], extras: Extras = NO_EXTRAS) -> str:
    """Return the terminal report as a string."""
    return as_text(partial(print_report, extras=extras), machines)


def as_text(show: Callable[[_T, IO[str]], None], subject: _T) -> str:
    """Return as a string what `show` prints for `subject`."""
    text = io.StringIO()
    show(subject, text)
    return text.getvalue()


def _text(text: str, style: str = "") -> Text:
    """Wrap text for Rich so that it is never read as markup or as an escape sequence."""
    return Text(printable(text), style)
