"""Write text into CSV and Markdown so that it stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from arraybench.report.tables import Table


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows((_inert(row[column]) for column in columns) for row in rows)
    return text.getvalue()


def markdown_tables(tables: Iterable[Table]) -> list[str]:
    lines = []
    for table in tables:
        lines += [f"### {escaped(table.title)}", "", _row(table.heads)]
        lines += ["| --- " * len(table.heads) + "|", *map(_row, table.rows), ""]
        for purpose, command in table.commands:
            lines += [f"{escaped(purpose)}:", "", f"    {_printable(command)}", ""]
    return lines


def markdown_list(title: str, items: list[str]) -> list[str]:
    return [f"### {title}", "", *(f"- {escaped(item)}" for item in items), ""] if items else []


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#$]", r"\\\g<0>", _printable(text))


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value)
    return f"'{value}" if is_formula else value
