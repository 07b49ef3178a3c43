"""Build the tables that set a function's crossovers side by side for the values of `--param`."""

from collections import defaultdict

from arraybench import units
from arraybench.analysis.baselines import (
    BASELINES,
    FIRST_VARIANT,
    Verdict,
    by_series_and_baseline,
)
from arraybench.analysis.crossover import Outcome
from arraybench.analysis.grouping import first_variant
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels
from arraybench.report.tables import Table
from arraybench.results.model import Series

_NOTE = "Each cell gives the n from which it is faster, within the sizes measured for that value."
_WITHOUT_A_SIZE = {
    Outcome.ALWAYS: "always",
    Outcome.NEVER: "never",
    Outcome.TIE: "level",
    Outcome.UNKNOWN: "unclear",
}


def parameter_tables(findings: Findings) -> dict[tuple[str, str], Table]:
    """Return a table for each function and dtype that has verdicts and several values."""
    groups = defaultdict(list)
    for series in labels.in_order(findings.by_series(), findings):
        if (traits := findings.kernels[series.kernel]).parameters:
            groups[traits.function_of(series.kernel), series.dtype].append(series)
    tables = {
        case: _table(*case, group, findings)
        for case, group in groups.items()
        if len({series.kernel for series in group}) > 1
    }
    return {case: table for case, table in tables.items() if table.rows}


def _table(function: str, dtype: str, group: list[Series], findings: Findings) -> Table:
    verdicts, points = by_series_and_baseline(findings.verdicts), findings.by_series()
    by_label = defaultdict(list)
    for series in group:
        by_label[labels.series_name(series, findings)].append(series)
    present = {baseline for series in group for baseline in verdicts[series]}
    baselines = [each for each in (*BASELINES, FIRST_VARIANT) if each in present]

    def cell(series: Series, baseline: str) -> str:
        if verdict := verdicts[series].get(baseline):
            return _crossover_words(verdict)
        own = list(points[series].values())
        return "" if any(point.is_ranked for point in own) else str(own[0].status)

    rows = [
        [
            label if series is own[0] else "",
            " ".join(labels.assignments(findings.kernels[series.kernel])),
            *(cell(series, baseline) for baseline in baselines),
        ]
        for label, own in by_label.items()
        if any(verdicts[series] and series not in findings.outdone for series in own)
        for series in own
    ]
    traits = findings.kernels[group[0].kernel]
    names = {FIRST_VARIANT: first_variant(group[0].kernel, traits)}
    verb = "against" if traits.has_one_size else "passes"
    heads = ["backend", "value", *(f"{verb} {names.get(each, each)}" for each in baselines)]
    subject = "verdicts" if traits.has_one_size else "crossovers"
    title = f"{function}, {dtype}: {subject} for each {' and '.join(traits.parameters)}"
    return Table(title, heads, rows, note="" if traits.has_one_size else _NOTE)


def _crossover_words(verdict: Verdict) -> str:
    crossover = verdict.crossover
    if verdict.has_one_size:
        return labels.verdict_words(verdict)
    if crossover.low and crossover.high:
        text = f"between {crossover.low:,} and {crossover.high:,}"
    elif crossover.size:
        text = f"near {units.significant(crossover.size, 2)}"
    elif crossover.outcome is Outcome.MIXED:
        ranges = (labels.size_range(*each) for each in verdict.comparison.ranges(1))
        text = f"only {' and '.join(ranges)}"
    else:
        text = _WITHOUT_A_SIZE[crossover.outcome]
    notes = [*labels.baseline_notes(verdict), *["so far"] * bool(verdict.unmeasured)]
    return labels.with_effort(text, verdict.effort) + "".join(f" ({note})" for note in notes)
