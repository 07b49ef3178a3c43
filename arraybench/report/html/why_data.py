"""Build the page's data on why each point of one machine takes the time that it does."""

from dataclasses import asdict
from typing import Any

from arraybench.analysis.cost import Prices
from arraybench.analysis.explain.explanation import Explanation
from arraybench.analysis.verdicts import Findings
from arraybench.report import explanations, reasons, telemetry
from arraybench.report.costs import cost_tables
from arraybench.report.html.machine_data import keyed_tables


def why_data(findings: Findings, prices: Prices | None) -> dict[str, Any]:
    """Return each point's explanation, with the tables of costs and of GPU telemetry."""
    costs = cost_tables(findings, prices) if prices else {}
    return {
        "heads": explanations.PART_HEADS,
        "legend": explanations.LEGEND,
        "series": [
            {**series._asdict(), "points": list(map(_point, found))}
            for series, found in explanations.by_series(findings).items()
        ],
        "costs": keyed_tables(costs),
        "windows": list(map(asdict, telemetry.window_tables(findings))),
    }


def _point(found: Explanation) -> dict[str, Any]:
    parts = found.parts
    seconds = (each or 0.0 for each in explanations.part_seconds(found).values())
    return {
        "size": found.point.key.size,
        "cells": explanations.part_cells(found),
        "shares": [round(max(0.0, each) / parts.total, 2) for each in seconds],
        "noParts": reasons.no_parts_words(found),
        "cause": found.diagnosis.cause,
        "standing": reasons.comparison_words(found),
        "why": reasons.cause_words(found),
        "remedies": reasons.remedy_words(found),
        "gpuState": telemetry.state_words(found.point.gpu_state),
    }
