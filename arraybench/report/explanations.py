"""Explanations in words, as tables and as rows of the JSON export."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

from arraybench import units
from arraybench.analysis.causes import Cause
from arraybench.analysis.explain import Explanation, explain
from arraybench.analysis.payback import calls_to_repay
from arraybench.analysis.remedies import Change, Remedy, unbeaten
from arraybench.analysis.verdicts import NUMPY, Findings, Verdict
from arraybench.report import words
from arraybench.report.tables import Table
from arraybench.results.model import Key, Series

PARTS = ("launch", "transfer_in", "compute", "transfer_out")
PART_HEADS = ["launch", "transfer in", "compute", "transfer out", "unexplained", "compilation"]
LEGEND = (
    "launch: what the call costs on next to no data. Compilation is paid once, and is no part of "
    "the call. ≈: from the bytes and the measured rate; launch then has the transfers' fixed cost."
)
_SHOWN_WHOLE = 4
_NOTHING_S = 1e-8
_FAR_BELOW = 0.25


def by_series(findings: Findings) -> dict[Series, list[Explanation]]:
    """In the report's order, and smallest first."""
    found = defaultdict(list)
    for each in sorted(explain(findings), key=lambda each: each.point.key):
        found[Series.of(each.point.key)].append(each)
    return {series: found[series] for series in words.in_order(found, findings)}


def explanation_tables(findings: Findings) -> list[Table]:
    times: dict[str, list[list[str]]] = defaultdict(list)
    causes: dict[str, list[list[str]]] = defaultdict(list)
    for series, whole in by_series(findings).items():
        title, label = f"{series.kernel}, {series.dtype}", words.label(series, findings)
        for each, first in _telling(whole):
            size = each.point.key.size
            times[title].append([label, f"{size:,}", *part_cells(each)])
            since = f" The same cause from {first:,}." * (first < size)
            why = f"{cause_words(each)}{since}"
            causes[title].append([f"{label} at {size:,}", standing_words(each), why])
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


def _telling(whole: list[Explanation]) -> Iterator[tuple[Explanation, int]]:
    """Of a long ladder, the last size of each stretch with one cause, and that stretch's first."""
    if len(whole) <= _SHOWN_WHOLE:
        yield from ((each, each.point.key.size) for each in whole)
        return
    for _, group in groupby(whole, lambda each: each.diagnosis.cause):
        stretch = list(group)
        yield stretch[-1], stretch[0].point.key.size


def part_cells(found: Explanation) -> list[str]:
    """The whole call, and then one for each of `PART_HEADS`."""
    parts = found.parts

    def cell(seconds: float | None, about: bool = False) -> str:
        if seconds is None:
            return ""
        return "≈ " * about + (units.seconds(seconds) if seconds >= _NOTHING_S else "0")

    cells = [cell(getattr(parts, n), parts.estimated and "transfer" in n) for n in PARTS]
    sign, share = "-" * (parts.unexplained < 0), round(100 * parts.unexplained / parts.total)
    rest = f"{sign}{cell(abs(parts.unexplained))} ({share} %)"
    # A resident call's compute is itself what launch leaves.
    is_checked = found.point.key.mode != "resident"
    return [units.seconds(parts.total), *cells, rest * is_checked, cell(found.compile_s)]


def standing_words(found: Explanation) -> str:
    size = found.point.key.size
    return "; ".join(
        _standing(each, size) for each in found.verdicts.values() if size in each.theirs
    )


def _standing(verdict: Verdict, size: int) -> str:
    theirs, sign = verdict.theirs[size], verdict.contest.signs.get(size, 0)
    name = verdict.baseline + f" ({theirs.key.backend})" * (verdict.baseline != NUMPY)
    if not sign:
        return f"no clear difference from {name}"
    ratio = (theirs.median_s or 0.0) / (verdict.ours[size].median_s or math.inf)
    return f"{words.factor_words(ratio, sign)} than {name}"


def cause_words(found: Explanation) -> str:
    text = f"{found.diagnosis.cause.capitalize()}: {_evidence(found)}."
    throttle = found.point.throttle
    return f"{text} The card was throttled ({', '.join(throttle)})." if throttle else text


def _evidence(found: Explanation) -> str:
    cause, figure, key = found.diagnosis.cause, found.diagnosis.figure, found.point.key
    share = units.percent(figure or 0.0)
    match cause:
        case Cause.TOO_SMALL if figure:
            return f"{share} of the call is a fixed cost, whatever the size"
        case Cause.TOO_SMALL:
            return "its work at the device's peak would be far less than an empty call"
        case Cause.TRANSFER:
            return f"moving the data takes {share} of the call"
        case Cause.SEQUENTIAL:
            steps = f"{found.steps:,} steps" if found.steps > 1 else "the steps of its loop"
            starting = f", and starting them takes {share} of the call" if figure else ""
            return f"{steps} run one after another{starting}"
        case Cause.BUSY:
            return f"other programs kept the card busy for {share} of the time"
        case Cause.SLOW_DTYPE if figure:
            return f"{key.dtype} takes {units.significant(figure, 2)}× the time of float32 here"
        case Cause.SLOW_DTYPE:
            return f"{key.backend} emulates {key.dtype}"
        case Cause.MEMORY | Cause.COMPUTE if figure:
            ceiling = "memory bandwidth" if cause is Cause.MEMORY else "matmul rate"
            text = f"the work that it must do runs at {share} of the {ceiling}"
            if figure > 1:
                return text + ", which a cache can pass" * (cause is Cause.MEMORY)
            return text + ", so it does more than that or leaves cores idle" * (figure < _FAR_BELOW)
        case Cause.MEMORY | Cause.COMPUTE if found.point.window:
            busy = units.percent(found.point.window.memory_utilisation or 0.0)
            return f"the card's memory was in use for {busy} of the time"
        case Cause.COMPUTE:
            return "its time grows faster with the size than its memory"
    if found.parts.compute is None:
        return "measure the mode resident too, to tell the work from the transfers"
    text = "the time is in the work itself, and the run cannot tell arithmetic from memory traffic"
    if figure:
        text = (
            f"its least traffic needs only {share} of the bandwidth, so the time is in "
            "temporaries, in functions such as exp, or in idle cores"
        )
    return text + "; --telemetry full tells more" * found.on_gpu


def remedy_words(found: Explanation) -> list[str]:
    key, lines = found.point.key, []
    if found.diagnosis.cause is Cause.BUSY:
        lines.append("Free the card and measure again; `arraybench doctor` shows what is on it.")
    lines += [_remedy(remedy, key) for remedy in found.remedies]
    passed = {name for remedy in found.remedies for name in remedy.passes}
    ahead = {
        name: verdict.steps[-1].size
        for name, verdict in unbeaten(found.verdicts, key.size).items()
        if name not in passed
    }
    if ahead and found.on_gpu:
        names, last = " or ".join(ahead), max(ahead.values())
        lines.append(f"Nothing in this run passes {names} from here; its sizes end at {last:,}.")
    return [*lines, *_repaying(found)]


def _remedy(remedy: Remedy, key: Key) -> str:
    other = remedy.key
    match remedy.change:
        case Change.PIN:
            action = "Pin the host's memory"
        case Change.KEEP:
            action = "Keep the data on the device" + f" for {remedy.calls or 0:,} calls" * bool(
                remedy.calls
            )
        case Change.BATCH:
            action = f"Batch to size {other.size:,}" + ", with the data on the device" * (
                other.mode != key.mode
            )
        case Change.OTHER_WAY:
            action = f"Use {other.kernel} on {other.backend}"
        case Change.OTHER_DTYPE:
            name = "TF32" if other.dtype == key.dtype else other.dtype
            action = f"Use {name}, if it is precise enough"
    passing = f", which passes {' and '.join(remedy.passes)}" if remedy.passes else ""
    return (
        f"{action}: {'about ' * remedy.estimated}{units.seconds(remedy.seconds)} a call{passing}."
    )


def _repaying(found: Explanation) -> Iterator[str]:
    size, verdict = found.point.key.size, found.verdicts.get(NUMPY)
    calls = verdict and found.compile_s and calls_to_repay(found.compile_s, verdict, size)
    if calls and calls > 1:
        count = units.significant(calls, 2)
        yield f"It takes {count} calls to repay the compilation, against numpy."


def explanation_rows(findings: Findings) -> Iterator[dict[str, Any]]:
    for found in explain(findings):
        parts = found.parts
        yield {
            **found.point.key._asdict(),
            "median_s": parts.total,
            **{f"{name}_s": getattr(parts, name) for name in (*PARTS, "unexplained")},
            "estimated": parts.estimated,
            "compile_s": found.compile_s,
            "cause": found.diagnosis.cause,
            "remedies": [asdict(each) | {"key": each.key._asdict()} for each in found.remedies],
            "words": " ".join([cause_words(found), *remedy_words(found)]),
        }
