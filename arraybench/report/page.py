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
from arraybench.analysis.verdicts import BASELINES, Findings, Series, Verdict
from arraybench.report import words
from arraybench.results.model import Point, Status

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
        series: [_point(point) for point in points.values() if point.round_medians]
        for series, points in findings.by_series().items()
    }
    verdicts: dict[Series, dict[str, Any]] = defaultdict(dict)
    for verdict in findings.verdicts:
        verdicts[verdict.series][verdict.baseline] = _verdict(verdict)
    return {
        "name": findings.machine,
        "hardware": words.machine_words(findings),
        "runs": [words.run_words(run) for run in findings.runs],
        "libraries": words.library_words(findings),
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


def _point(point: Point) -> dict[str, Any]:
    medians = point.round_medians
    notes = [f"rounds: {units.seconds(min(medians))} to {units.seconds(max(medians))}"]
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


def _verdict(verdict: Verdict) -> dict[str, Any]:
    return {
        **asdict(verdict.crossover),
        "words": words.verdict_words(verdict),
        "sizes": [step.size for step in verdict.steps],
        "speedups": [float(f"{step.speedup:.4g}") for step in verdict.steps],
    }
