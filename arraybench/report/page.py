"""The crossover page: one HTML file that needs no server and no network."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from itertools import cycle
from typing import Any

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from arraybench import units
from arraybench.analysis.ceilings import Speed
from arraybench.analysis.verdicts import BASELINES, Findings, Verdict
from arraybench.report import tables, words
from arraybench.report.conditions import cautions, library_words, run_lines
from arraybench.report.narrowing import narrowing_command
from arraybench.report.times import EXCESS_WORDS, speed_words
from arraybench.results.model import Point, Series, Status

# The Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = {
    "numpy": "#555555",
    "numba": "#0072b2",
    "jax-cpu": "#cc79a7",
    "cupy": "#009e73",
    "jax-gpu": "#d55e00",
}
_SPARE_COLOURS = ("#e69f00", "#56b4e9", "#8c510a")


def to_html(machines: Sequence[Findings], home: str | None = None) -> str:
    """`home` is the address of the site that the page belongs to, if any."""
    # The machine measured last is most likely the reader's own, so it opens first.
    ordered = sorted(machines, key=lambda each: each.runs[-1].header.started, reverse=True)
    others = sorted({name for each in machines for name in each.backends} - COLOURS.keys())
    data = {
        "machines": [_machine(findings) for findings in ordered],
        "colours": {**COLOURS, **dict(zip(others, cycle(_SPARE_COLOURS)))},
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    return environment.from_string(_asset("page.html")).render(
        data=data,
        home=home,
        baselines=BASELINES,
        legend=words.LEGEND,
        style=_asset("page.css"),
        plotly=get_plotlyjs(),
        script=_asset("page.js"),
    )


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _machine(findings: Findings) -> dict[str, Any]:
    timed = {
        series: [_point(p, findings.speeds.get(p.key)) for p in points.values() if p.round_medians]
        for series, points in findings.by_series().items()
    }
    verdicts: dict[Series, dict[str, Any]] = defaultdict(dict)
    for verdict in findings.verdicts:
        verdicts[verdict.series][verdict.baseline] = _verdict(verdict, findings)
    return {
        "name": words.title(findings),
        "hardware": words.machine_words(findings),
        "runs": run_lines(findings),
        "libraries": library_words(findings),
        "cautions": cautions(findings),
        "winners": [asdict(table) for table in tables.ranking_tables(findings)],
        "paybacks": [asdict(table) for table in tables.payback_tables(findings)],
        "ceilings": [asdict(table) for table in tables.machine_tables(findings)],
        "unranked": words.unranked_words(findings.points.values(), findings),
        "series": [
            {
                **series._asdict(),
                "label": words.label(series, findings),
                "points": timed[series],
                "verdicts": verdicts[series],
            }
            for series in words.in_order(timed, findings)
            if timed[series]
        ],
    }


def _point(point: Point, speed: Speed | None) -> dict[str, Any]:
    medians = point.round_medians
    notes = [f"rounds: {units.seconds(min(medians))} to {units.seconds(max(medians))}"]
    if speed:
        of_ceiling = f" of the {speed.ceiling} ceiling" if speed.ceiling else ""
        notes.append(speed_words(speed) + of_ceiling)
    if speed and speed.excess:
        notes.append(EXCESS_WORDS[speed.excess])
    if point.first_call_s is not None:
        notes.append(
            f"first call: {units.seconds(point.first_call_s)}, caches: {point.first_call_caches}"
        )
    if point.status is not Status.OK:
        notes.append(f"{point.status}, not ranked: {point.reason}")
    return {
        "size": point.key.size,
        "seconds": point.median_s,
        "time": units.seconds(point.median_s or 0.0),
        "ranked": point.status is Status.OK,
        "notes": notes,
    }


def _verdict(verdict: Verdict, findings: Findings) -> dict[str, Any]:
    return {
        **asdict(verdict.crossover),
        "words": words.verdict_words(verdict),
        "narrowWith": narrowing_command(verdict, findings),
        "sizes": [step.size for step in verdict.steps],
        "speedups": [float(f"{step.speedup:.4g}") for step in verdict.steps],
    }
