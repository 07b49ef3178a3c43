"""Build the tables that span the workloads: the overall ranking, and the gain from tuning."""

from collections import Counter

from arraybench import units
from arraybench.analysis.effort import Level
from arraybench.analysis.overall import Overall, Sizes
from arraybench.analysis.verdicts import Findings
from arraybench.modes import RESIDENT
from arraybench.report import labels
from arraybench.report.switches import switch_tables
from arraybench.report.tables import Table

_REFERENCE_AT = {level: level.words for level in Level} | {Level.ONE_SWITCH: "with one switch"}


def overall_table(overall: Overall) -> Table:
    """Return the table of an overall ranking, with each library's score at each level of effort."""
    among = f" among {overall.device.upper()} libraries" if overall.device else ""
    title = f"Overall{among}, {overall.dtype}, {overall.mode}: "
    if not overall.scores:
        title += "too few kernels are within every library's reach"
        return Table(title, [], [], note=" ".join(_left_out_lines(overall.choice)))
    least = next(level for level in Level if overall.reference in overall.scores[level])
    title += (
        f"speed-up over {overall.reference} {_REFERENCE_AT[least]}, "
        f"by geometric mean of {len(overall.sizes)} kernels"
    )
    levels = [level for level in overall.levels if overall.scores[level]]
    rows = [
        [library, *(cell for level in levels for cell in _cells(overall, level, library))]
        for library in dict.fromkeys(name for level in levels for name in overall.scores[level])
    ]
    heads = ["library", *(head for level in levels for head in (level.words, "place"))]
    if Level.ONE_SWITCH in levels:
        heads.append("best switch (kernels)")
        for row in rows:
            row.append(_switch_words(overall, row[0]))
    return Table(title, heads, rows, note=overall_words(overall))


def _cells(overall: Overall, level: Level, library: str) -> list[str]:
    if (score := overall.scores[level].get(library)) is None:
        return ["not timed", ""]
    speedup, low, high = (units.significant(n, 2) for n in (score.speedup, score.low, score.high))
    text = f"{speedup}× ({low} to {high})" if overall.rounds > 1 else f"{speedup}×"
    return [labels.with_effort(text, overall.effort(level, library)), str(score.place)]


def _switch_words(overall: Overall, library: str) -> str:
    """Name the switches behind a library's score, each with the number of kernels that take it."""
    counts = overall.switches.get((Level.ONE_SWITCH, library), Counter()).most_common()
    return ", ".join(f"{switch} ({count})" for switch, count in counts)


def overall_words(overall: Overall) -> str:
    """Return the note under an overall ranking: the sizes that count, and what is left out."""
    counted = ", ".join(
        kernel if kernel in overall.of_one_size else f"{kernel} {size:,}"
        for kernel, size in overall.sizes.items()
    )
    lines = [f"Each kernel counts at the largest size that all have: {counted}."]
    if within := ", ".join(overall.choice.within_launch):
        counts = overall.choice.within_launch[0] in overall.sizes
        start = "Even" if counts else "Left out, since even"
        lines.append(f"{start} at its largest size a GPU is within its launch cost: {within}.")
    lines += _left_out_lines(overall.choice)
    lines += [f"{library} has too few of these kernels." for library in overall.absent]
    lines += ["It joins times across runs."] * overall.across_runs
    spread = "Brackets span the rounds" if overall.rounds > 1 else "One round gives no interval"
    return " ".join([*lines, f"{spread}, and libraries too close to call share a place."])


def _left_out_lines(choice: Sizes) -> list[str]:
    lines = [
        f"{kernel} is left out: "
        + (f"it is not ranked on {', '.join(lacking)}." if lacking else "no size is common to all.")
        for kernel, lacking in choice.left_out.items()
    ]
    causes = {
        "these libraries have no time as written": choice.needing_more,
        "these libraries stop at sizes where a GPU is within its launch cost": choice.out_of_reach,
    }
    for cause, kernels in causes.items():
        if listed := ", ".join(f"{name} ({', '.join(each)})" for name, each in kernels.items()):
            lines.append(f"Left out, since {cause}: {listed}.")
    return lines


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
        gain = units.factor(before / after)
        if len({findings.run_of[point.key] for point in pair}) > 1:
            gain += " (across runs)"
        written = units.seconds(before) + f", {labels.SUBSTITUTED}" * pair[0].substituted
        times = written, units.seconds(after), gain
        subject = f"{series.backend} {plain_name}", f"{sizes[-1]:,}"
        rows.append([*subject, *times, *map(labels.memory_words, pair)])
    heads = ["kernel", "size", "as written", "tuned", "gain", "memory as written", "memory tuned"]
    return Table(f"What tuning buys, {dtype}", heads, rows)


def tuning_tables(findings: Findings) -> dict[str, Table]:
    """Return the tuning table of each dtype that has a tuned form, by dtype."""
    dtypes = sorted({key.dtype for key in findings.points})
    return {dtype: table for dtype in dtypes if (table := tuning_table(findings, dtype)).rows}


def gain_tables(findings: Findings) -> list[Table]:
    """Return the tables of what each switch buys, followed by those of what tuning does."""
    return [*switch_tables(findings), *tuning_tables(findings).values()]
