"""Show explanations as tables and as rows of the JSON export."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

from arraybench import units
from arraybench.analysis.explain.breakdown import MOST_UNEXPLAINED
from arraybench.analysis.explain.explanation import Explanation, explain
from arraybench.analysis.verdicts import Findings
from arraybench.modes import RESIDENT
from arraybench.report import labels
from arraybench.report.reasons import cause_words, comparison_words, no_parts_words, remedy_words
from arraybench.report.tables import Table
from arraybench.results.model import Series

PARTS = ("launch", "transfer_in", "compute", "transfer_out")
PARTS_AND_REST = (*PARTS, "unexplained")
PART_HEADS = ["launch", "transfer in", "compute", "transfer out", "unexplained", "compilation"]
LEGEND = (
    "launch: what the call costs on next to no data. Compilation is paid once, and is no part of "
    "the call. ≈: from the bytes and the measured rate; launch then has the transfers' fixed cost. "
    f"Parts are left out if they miss the call's time by over {units.percent(MOST_UNEXPLAINED)}, "
    "or if one exceeds it. The cause then rests on the times of whole calls alone."
)
_MOST_SIZES = 4
_NOTHING_S = 1e-8


def by_series(findings: Findings) -> dict[Series, list[Explanation]]:
    """Group the explanations by series, in the report's order and with the smallest size first."""
    found = defaultdict(list)
    for each in sorted(explain(findings), key=lambda each: each.point.key):
        found[Series.of(each.point.key)].append(each)
    return {series: found[series] for series in labels.in_order(found, findings)}


def explanation_tables(findings: Findings) -> list[Table]:
    """Return two tables for each kernel and dtype: where the time goes, and why."""
    times: dict[str, list[list[str]]] = defaultdict(list)
    causes: dict[str, list[list[str]]] = defaultdict(list)
    for series, whole in by_series(findings).items():
        title, label = f"{series.kernel}, {series.dtype}", labels.label(series, findings)
        traits = findings.kernels[series.kernel]
        for each, first in _rows_to_show(whole):
            size = each.point.key.size
            times[title].append(
                [label, "" if traits.has_one_size else f"{size:,}", *part_cells(each)]
            )
            since = f" The same cause from {first:,}." * (first < size)
            why = f"{cause_words(each)}{since} {no_parts_words(each)}".rstrip()
            causes[title].append(
                [label + labels.at_size(size, traits), comparison_words(each), why]
            )
            causes[title] += [["", "", f"→ {line}"] for line in remedy_words(each)]
    tables: list[Table] = []
    for title, rows in times.items():
        columns = zip(["backend", "size", "one call", *PART_HEADS], *rows, strict=True)
        heads, *cells = map(list, zip(*(each for each in columns if any(each[1:])), strict=True))
        note = LEGEND * (not tables)
        tables.append(Table(f"{title}: where the time goes", heads, cells, note=note))
        heads = ["point", "verdict", "cause, and what would change it"]
        tables.append(Table(f"{title}: why", heads, causes[title]))
    return tables


def _rows_to_show(whole: list[Explanation]) -> Iterator[tuple[Explanation, int]]:
    """Yield the explanations to show, each with the first size that it stands for.

    A long series shows only the last of each group of consecutive sizes that have one cause.
    """
    if len(whole) <= _MOST_SIZES:
        yield from ((each, each.point.key.size) for each in whole)
        return
    for _, group in groupby(whole, lambda each: each.diagnosis.cause):
        sizes = list(group)
        yield sizes[-1], sizes[0].point.key.size


def part_seconds(found: Explanation) -> dict[str, float | None]:
    """Return the seconds of each of `PARTS_AND_REST`, all None if they do not add up."""
    parts = found.parts
    return {name: getattr(parts, name) if parts.adds_up else None for name in PARTS_AND_REST}


def part_cells(found: Explanation) -> list[str]:
    """Return a cell for the time of the whole call, and then one for each of `PART_HEADS`."""
    parts = found.parts

    def cell(seconds: float | None, about: bool = False) -> str:
        if seconds is None:
            return ""
        return "≈ " * about + (units.seconds(seconds) if seconds >= _NOTHING_S else "0")

    seconds = part_seconds(found)
    cells = [cell(seconds[name], parts.estimated and "transfer" in name) for name in PARTS]
    sign, share = "-" * (parts.unexplained < 0), round(100 * parts.unexplained / parts.total)
    rest = f"{sign}{cell(abs(parts.unexplained))} ({share} %)"
    # A resident call's compute is its total minus its launch, so nothing is left to explain.
    is_checked = found.point.key.mode != RESIDENT and parts.adds_up
    compilation = "not measured" if found.compile_s is None else cell(found.compile_s or None)
    return [units.seconds(parts.total), *cells, rest * is_checked, compilation]


def explanation_rows(findings: Findings) -> Iterator[dict[str, Any]]:
    """Yield a row of the JSON export for each explained point."""
    for found in explain(findings):
        parts = found.parts
        words = cause_words(found), no_parts_words(found), *remedy_words(found)
        yield {
            **found.point.key._asdict(),
            "median_s": parts.total,
            **{f"{name}_s": seconds for name, seconds in part_seconds(found).items()},
            "estimated": parts.estimated,
            "compile_s": found.compile_s,
            "cause": found.diagnosis.cause,
            "remedies": [asdict(each) | {"key": each.key._asdict()} for each in found.remedies],
            "words": " ".join(filter(None, words)),
        }
