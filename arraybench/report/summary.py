"""Build the tables that span the workloads: the overall ranking, and the gain from tuning."""

from arraybench import units
from arraybench.analysis.overall import Overall, Score
from arraybench.analysis.verdicts import Findings
from arraybench.modes import RESIDENT
from arraybench.report import labels
from arraybench.report.tables import Table


def overall_table(overall: Overall) -> Table:
    """Return the table of an overall ranking, with each backend's score as written and tuned."""
    title = (
        f"Overall, {overall.dtype}, {overall.mode}: speed-up over {overall.reference} as written, "
        f"by geometric mean of {len(overall.sizes)} kernels"
    )
    rows = [
        [backend, *_cells(overall, "written", backend), *_cells(overall, "tuned", backend)]
        for backend in overall.written
    ]
    heads = ["backend", "as written", "place", "with its best forms", "place"]
    return Table(title, heads, rows, note=overall_words(overall))


def _cells(overall: Overall, form: str, backend: str) -> list[str]:
    score: Score = getattr(overall, form)[backend]
    speedup, low, high = (units.significant(n, 2) for n in (score.speedup, score.low, score.high))
    text = f"{speedup}× ({low} to {high})" if overall.rounds > 1 else f"{speedup}×"
    return [labels.with_effort(text, overall.efforts[form, backend]), str(score.place)]


def overall_words(overall: Overall) -> str:
    """Return the note under an overall ranking: the sizes that count, and what is left out."""
    counted = ", ".join(
        kernel if kernel in overall.of_one_size else f"{kernel} {size:,}"
        for kernel, size in overall.sizes.items()
    )
    lines = [f"Each kernel counts at the largest size that all have: {counted}."]
    lines += [
        f"{kernel} is left out: "
        + (f"it is not ranked on {', '.join(lacking)}." if lacking else "no size is common to all.")
        for kernel, lacking in overall.left_out.items()
    ]
    lines += [f"{backend} has too few of these kernels." for backend in overall.absent]
    lines += ["It joins times across runs."] * overall.across_runs
    spread = "Brackets span the rounds" if overall.rounds > 1 else "One round gives no interval"
    return " ".join([*lines, f"{spread}, and backends too close to call share a place."])


def tuning_table(findings: Findings, dtype: str) -> Table:
    """Compare each tuned form with its backend's plain kernel, at their largest common size."""
    rows, by_series = [], findings.by_series()
    for series in labels.in_order(by_series, findings):
        has_form = series.kernel in findings.backends[series.backend].tuned_forms
        plain_name = findings.kernels[series.kernel].form_of
        if not (has_form and plain_name) or series[2:] != (dtype, RESIDENT):
            continue
        plain, tuned = by_series.get(series._replace(kernel=plain_name), {}), by_series[series]
        sizes = [n for n in tuned if n in plain and plain[n].is_ranked and tuned[n].is_ranked]
        if not sizes:
            continue
        pair = plain[sizes[-1]], tuned[sizes[-1]]
        before, after = (point.median_s or 0.0 for point in pair)
        gain = f"{units.significant(before / after, 2)}×"
        if len({findings.run_of[point.key] for point in pair}) > 1:
            gain += " (across runs)"
        times = units.seconds(before), units.seconds(after), gain
        subject = f"{series.backend} {plain_name}", f"{sizes[-1]:,}"
        rows.append([*subject, *times, *map(labels.memory_words, pair)])
    heads = ["kernel", "size", "as written", "tuned", "gain", "memory as written", "memory tuned"]
    return Table(f"What tuning buys, {dtype}", heads, rows)


def tuning_tables(findings: Findings) -> dict[str, Table]:
    """Return the tuning table of each dtype that has a tuned form, by dtype."""
    dtypes = sorted({key.dtype for key in findings.points})
    return {dtype: table for dtype in dtypes if (table := tuning_table(findings, dtype)).rows}


def summary_tables(findings: Findings) -> list[Table]:
    """Return the tuning tables, followed by the overall rankings."""
    return [*tuning_tables(findings).values(), *map(overall_table, findings.overall)]
