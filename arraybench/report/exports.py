"""The report as JSON, CSV and Markdown."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from arraybench.analysis.environment import other_cores
from arraybench.analysis.payback import OneOff, one_off_costs, paybacks, startups
from arraybench.analysis.ranking import Ranking
from arraybench.analysis.verdicts import Findings
from arraybench.report import scaling, tables, telemetry, words
from arraybench.report.conditions import cautions, library_words, run_lines
from arraybench.report.costs import cost_rows
from arraybench.report.explanations import PARTS_AND_REST, explanation_rows
from arraybench.report.extras import NO_EXTRAS, Extras
from arraybench.report.markup import csv_text, escaped, markdown_list, markdown_tables
from arraybench.report.narrowing import narrowing_command
from arraybench.report.summary import overall_words, summary_tables
from arraybench.report.times import time_tables, times_legend
from arraybench.results.model import Key

Rows = Iterator[dict[str, Any]]

# Of the JSON export, and apart from the record's. A new field leaves it as it is.
EXPORT_VERSION = 1
_POINT_COLUMNS = (
    *("machine", "backend", "kernel", "dtype", "size", "mode", "status", "reason"),
    *("median_s", "first_call_s", "first_call_caches", "error", "run"),
    *("threads_asked", "cores_used", "gb_per_s", "gflop_per_s", "ceiling", "share", "excess"),
    *("compile_s", "transfer_s", "file", "host_bytes", "device_bytes"),
)
_EXPLAINED_COLUMNS = (
    *(f"{name}_s" for name in PARTS_AND_REST),
    "estimated",
    "cause",
    "words",
)


def to_json(machines: Sequence[Findings], extras: Extras = NO_EXTRAS) -> str:
    lists: dict[str, Callable[[Findings], Rows]] = {
        "points": _points,
        "crossovers": _crossovers,
        "winners": lambda findings: _winners(findings.rankings),
        "kernel_winners": lambda findings: _winners(findings.kernel_rankings),
        "overall": _overall,
        "paybacks": _paybacks,
        "ceilings": _ceilings,
        "startups": _startups,
        "cautions": lambda findings: (
            {"words": line} for line in cautions(findings) + extras.cautions(findings)
        ),
        "scaling": scaling.scaling_rows,
        "links": scaling.link_rows,
    }
    if extras.explain:
        lists["explanations"] = explanation_rows
    if prices := extras.prices:
        lists["costs"] = lambda findings: cost_rows(findings, prices)
    runs = [
        {
            **asdict(run.header),
            "seconds": run.seconds,
            "partial": run.seconds is None,
            "other_cores": other_cores(run),
            "occupancy": list(map(asdict, run.occupancy)),
            "backends": [asdict(info) for info in run.backends.values()],
        }
        for findings in machines
        for run in findings.runs
    ]
    document = {name: _of_all(machines, rows) for name, rows in lists.items()}
    return json_text({"runs": runs, **document})


def json_text(document: dict[str, Any]) -> str:
    return json.dumps({"format": EXPORT_VERSION, **document}, allow_nan=False, indent=1) + "\n"


def to_csv(machines: Sequence[Findings], extras: Extras = NO_EXTRAS) -> str:
    has_telemetry = any(p.card or p.window for each in machines for p in each.points.values())
    columns = _POINT_COLUMNS + telemetry.FIELDS * has_telemetry
    if extras.explain:
        return csv_text(columns + _EXPLAINED_COLUMNS, _of_all(machines, _explained_points))
    return csv_text(columns, _of_all(machines, _points))


def to_markdown(machines: Sequence[Findings], extras: Extras = NO_EXTRAS) -> str:
    lines = []
    for findings in machines:
        lines += [f"## {escaped(words.title(findings))}", ""]
        lines += [escaped(words.machine_words(findings)), ""]
        lines += markdown_list("Caution", cautions(findings) + extras.cautions(findings))
        lines += markdown_tables([*extras.tables(findings), *scaling.scaling_tables(findings)])
        lines += markdown_tables(summary_tables(findings)[::-1])
        lines += markdown_tables(tables.ranking_tables(findings))
        lines += markdown_tables(tables.verdict_tables(findings))
        lines += markdown_tables(tables.payback_tables(findings))
        lines += markdown_tables(
            tables.machine_tables(findings) + telemetry.window_tables(findings)
        )
        if times := time_tables(findings):
            lines += [*markdown_tables(times), escaped(times_legend(findings)), ""]
        unranked = words.unranked_words(findings.points.values(), findings)
        lines += markdown_list("Not ranked", unranked)
        lines += markdown_list("Libraries and runs", library_words(findings) + run_lines(findings))
    return "\n".join([*lines, words.LEGEND, ""])


def _of_all(machines: Sequence[Findings], rows: Callable[[Findings], Rows]) -> list[dict[str, Any]]:
    return [
        {
            "machine": findings.machine,
            **row,
            "threads_asked": findings.threads_asked,
            "file": findings.origin and findings.origin.file,
        }
        for findings in machines
        for row in rows(findings)
    ]


def _points(findings: Findings) -> Rows:
    costs = one_off_costs(findings)
    for key, point in findings.points.items():
        speed = findings.speeds.get(key)
        yield {
            **key._asdict(),
            "status": point.status,
            "reason": point.reason,
            "median_s": point.median_s,
            "rounds_s": point.round_medians,
            "first_call_s": point.first_call_s,
            "first_call_caches": point.first_call_caches,
            "error": point.error,
            "run": findings.run_of[key],
            "mutates": point.mutates,
            "host_bytes": point.host_bytes,
            "device_bytes": point.device_bytes,
            "cores_used": point.cores_used,
            "gb_per_s": speed and speed.bytes_per_s / 1e9,
            "gflop_per_s": speed and speed.flops_per_s / 1e9,
            "ceiling": speed and speed.ceiling,
            "share": speed and speed.share,
            "excess": speed and speed.excess,
            **asdict(costs.get(key, OneOff(None, None))),
            **telemetry.telemetry_fields(point),
        }


def _explained_points(findings: Findings) -> Rows:
    def key_of(row: dict[str, Any]) -> Key:
        return Key(*(row[name] for name in Key._fields))

    explained = {key_of(row): row for row in explanation_rows(findings)}
    for row in _points(findings):
        yield dict.fromkeys(_EXPLAINED_COLUMNS) | explained.get(key_of(row), {}) | row


def _crossovers(findings: Findings) -> Rows:
    for verdict in findings.verdicts:
        yield {
            **verdict.series._asdict(),
            "baseline": verdict.baseline,
            **asdict(verdict.crossover),
            "slow_path": verdict.slow_path,
            "run": verdict.run,
            "words": words.verdict_words(verdict),
            "spikes": verdict.contest.spikes,
            "narrow_with": narrowing_command(verdict, findings),
        }


def _winners(rankings: list[Ranking]) -> Rows:
    for ranking in rankings:
        for reign in ranking.reigns:
            yield {
                "computation": ranking.computation,
                **({"kernel": ranking.kernel} if ranking.kernel else {}),
                "dtype": ranking.dtype,
                "mode": ranking.mode,
                **asdict(reign),
                "tie": len(reign.winners) > 1,
                "run": ranking.run,
                "words": tables.reign_words(reign, ranking),
            }


def _overall(findings: Findings) -> Rows:
    for overall in findings.overall:
        for form, scores in (("written", overall.written), ("tuned", overall.tuned)):
            for backend, score in scores.items():
                yield {
                    "backend": backend,
                    "form": form,
                    **{name: getattr(overall, name) for name in ("dtype", "mode", "reference")},
                    **asdict(score),
                    "sizes": overall.sizes,
                    "words": overall_words(overall),
                }


def _paybacks(findings: Findings) -> Rows:
    for verdict in findings.verdicts:
        for payback in paybacks(verdict, findings):
            yield {**verdict.series._asdict(), "baseline": verdict.baseline, **asdict(payback)}


def _ceilings(findings: Findings) -> Rows:
    for run_id, ceilings in findings.ceilings.items():
        for (device, _, _), reading in ceilings.best.items():
            yield {"device": device, **asdict(reading), "run": run_id}


def _startups(findings: Findings) -> Rows:
    for backend, seconds in startups(findings).items():
        yield {"backend": backend, "startup_s": seconds}
