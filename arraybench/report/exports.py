"""The report as JSON, CSV and Markdown."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from arraybench.analysis.verdicts import BASELINES, Findings
from arraybench.report import words
from arraybench.results.model import FORMAT_VERSION

_POINT_COLUMNS = (
    *("machine", "backend", "kernel", "dtype", "size", "mode", "status", "reason"),
    *("median_s", "first_call_s", "first_call_caches", "error", "run"),
)


def to_json(machines: Sequence[Findings]) -> str:
    document = {
        "format": FORMAT_VERSION,
        "runs": [
            {
                **asdict(run.header),
                "seconds": run.seconds,
                "partial": run.seconds is None,
                "backends": [asdict(info) for info in run.backends.values()],
            }
            for findings in machines
            for run in findings.runs
        ],
        "points": _point_rows(machines),
        "crossovers": [
            {
                "machine": findings.machine,
                **verdict.series._asdict(),
                "baseline": verdict.baseline,
                **asdict(verdict.crossover),
                "slow_path": verdict.slow_path,
                "run": verdict.run,
                "words": words.verdict_words(verdict),
            }
            for findings in machines
            for verdict in findings.verdicts
        ],
    }
    return json.dumps(document, allow_nan=False, indent=1) + "\n"


def to_csv(machines: Sequence[Findings]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_POINT_COLUMNS)
    for row in _point_rows(machines):
        writer.writerow(_inert(row[column]) for column in _POINT_COLUMNS)
    return text.getvalue()


def to_markdown(machines: Sequence[Findings]) -> str:
    lines = []
    for findings in machines:
        lines += [f"## {_escaped(findings.machine)}", "", _escaped(words.machine_words(findings))]
        lines += ["", *(f"- {_escaped(words.run_words(run))}" for run in findings.runs), ""]
        lines.append(_row(["kernel", "dtype", "backend", *(f"against {b}" for b in BASELINES)]))
        lines.append("| --- " * (3 + len(BASELINES)) + "|")
        for table in words.verdict_tables(findings):
            lines += [_row([table.kernel, table.dtype, *row]) for row in table.rows]
        if unranked := words.unranked_words(findings.points.values(), findings):
            lines += ["", "Not ranked:", "", *(f"- {_escaped(line)}" for line in unranked)]
        lines.append("")
    return "\n".join([*lines, words.LEGEND, ""])


def _point_rows(machines: Sequence[Findings]) -> list[dict[str, Any]]:
    return [
        {
            "machine": findings.machine,
            **key._asdict(),
            "status": point.status,
            "reason": point.reason,
            "median_s": point.median_s,
            "rounds_s": point.round_medians,
            "first_call_s": point.first_call_s,
            "first_call_caches": point.first_call_caches,
            "error": point.error,
            "run": findings.run_of[key],
        }
        for findings in machines
        for key, point in findings.points.items()
    ]


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value)
    return f"'{value}" if is_formula else value


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#$]", r"\\\g<0>", re.sub(r"[\x00-\x1f\x7f]", " ", text))
