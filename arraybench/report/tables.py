"""Build the tables of conclusions that the terminal, Markdown and the page all show."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from arraybench import units
from arraybench.analysis.baselines import BASELINES, BEST_CPU, Verdict, by_series_and_baseline
from arraybench.analysis.ceilings import Ceilings
from arraybench.analysis.effort import effort_of
from arraybench.analysis.payback import NEVER, UNDECIDED, Calls, paybacks, startups
from arraybench.analysis.queueing import verdicts_for_totals
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU, RESIDENT
from arraybench.report import labels
from arraybench.report.narrowing import narrowing_command
from arraybench.report.queueing import calls_words, queue_note
from arraybench.results.model import Limit, Reading, Run, Series

_UNITS = {Limit.MATMUL: units.flop_rate, Limit.LATENCY: units.seconds}
_CEILING_NAMES = {
    Limit.MEMORY: "memory bandwidth",
    Limit.MATMUL: "matmul",
    Limit.LATENCY: "empty call",
    Limit.UPLOAD: "upload, ordinary memory",
    Limit.DOWNLOAD: "download, ordinary memory",
    Limit.UPLOAD_PINNED: "upload, pinned memory",
    Limit.DOWNLOAD_PINNED: "download, pinned memory",
}


@dataclass(frozen=True)
class Table:
    """A table of plain text, with optional commands and a note to show under it."""

    title: str
    heads: list[str]
    rows: list[list[str]]
    # Pairs of a purpose and a command for it.
    commands: list[tuple[str, str]] = field(default_factory=list)
    note: str = ""


def machine_tables(findings: Findings) -> list[Table]:
    """Return the tables of ceilings and of start-up times, leaving out an empty one."""
    return [table for table in (ceilings_table(findings.runs), _backends(findings)) if table.rows]


def verdict_tables(findings: Findings) -> list[Table]:
    """Return a table for each kernel and dtype, of the libraries' and best switches' verdicts."""
    tables = []
    for (kernel, dtype), group in _by_kernel(findings.backend_verdicts, findings).items():
        rows = []
        commands: dict[str, str] = {}
        for series, verdicts in group.items():
            label = labels.series_name(series, findings)
            found = {baseline: labels.verdict_words(each) for baseline, each in verdicts.items()}
            rows.append([label, *(found.get(baseline, "not measured") for baseline in BASELINES)])
            for baseline, verdict in verdicts.items():
                if command := narrowing_command(verdict, findings):
                    against = "both" if command in commands else baseline
                    commands[command] = f"To narrow {label} against {against}"
        heads = ["backend", *(f"against {baseline}" for baseline in BASELINES)]
        purposes = [(purpose, command) for command, purpose in commands.items()]
        tables.append(Table(f"{kernel}, {dtype}", heads, rows, purposes))
    return tables


def payback_tables(findings: Findings) -> dict[tuple[str, str], Table]:
    """Return a table for each kernel and dtype, of the calls that repay each one-off cost."""
    resident = (each for each in verdicts_for_totals(findings) if each.series.mode == RESIDENT)
    costs = ["transfer", "compilation"] if findings.gpu_verdicts else ["compilation"]
    heads = [f"{cost}, against {baseline}" for baseline in BASELINES for cost in costs]
    tables, points = {}, findings.by_series()
    for (kernel, dtype), group in _by_kernel(resident, findings).items():
        rows, best = [], dict[str, None]()
        for series, verdicts in group.items():
            name = labels.marked(
                labels.backend_name(series.backend, findings.backends),
                effort_of(points[series].values()),
            )
            if BEST_CPU in verdicts:
                best |= dict.fromkeys(labels.baseline_ways(verdicts[BEST_CPU]).values())
            cells = [_payback_cells(verdicts.get(baseline), findings) for baseline in BASELINES]
            rows.append([name, *(each[cost] for each in cells for cost in costs)])
        title = f"{kernel}, {dtype}: {calls_words(findings)} on resident data that repay"
        note = f"{BEST_CPU} includes {', '.join(best)}." if best else ""
        shown = [verdict for verdicts in group.values() for verdict in verdicts.values()]
        note = f"{note} {queue_note(shown, findings)}".strip()
        tables[kernel, dtype] = Table(title, ["backend", *heads], rows, note=note)
    return tables


def ceiling_words(reading: Reading) -> tuple[str, str]:
    """Return a ceiling's name and its value, both as text."""
    name = ", ".join(filter(None, (_CEILING_NAMES[reading.limit], reading.dtype)))
    if reading.value is None:
        return name, f"not measured: {reading.reason}"
    return name, _UNITS.get(reading.limit, units.bandwidth)(reading.value)


def _by_kernel(
    verdicts: Iterable[Verdict], findings: Findings
) -> dict[tuple[str, str], dict[Series, dict[str, Verdict]]]:
    by_series = by_series_and_baseline(verdicts)
    groups: dict[tuple[str, str], dict[Series, dict[str, Verdict]]] = {}
    for series in labels.in_order(by_series.keys() - findings.outdone, findings):
        groups.setdefault((series.kernel, series.dtype), {})[series] = by_series[series]
    return groups


def _payback_cells(verdict: Verdict | None, findings: Findings) -> dict[str, str]:
    if verdict is None:
        return dict.fromkeys(("transfer", "compilation"), "not measured")
    found = list(paybacks(verdict, findings))
    on_cpu = findings.backends[verdict.series.backend].device == CPU
    transfer = _calls_words({p.size: p.transfer_calls for p in found}, verdict.has_one_size)
    compilation = _calls_words({p.size: p.compile_calls for p in found}, verdict.has_one_size)
    compilation = "nothing to repay" if all(p.compile_s == 0 for p in found) else compilation
    return {"transfer": "" if on_cpu else transfer, "compilation": compilation}


def _calls_words(by_size: dict[int, Calls], has_one_size: bool) -> str:
    """Describe the calls that repay a cost, at the first and the last size where it is repaid."""
    counts = [
        units.significant(calls, 2) + ("" if has_one_size else f" at size {size:,}")
        for size, calls in by_size.items()
        if isinstance(calls, int)
    ]
    if counts:
        return "; ".join(dict.fromkeys((counts[0], counts[-1])))
    answers = [calls for calls in by_size.values() if calls]
    if NEVER in answers and UNDECIDED in answers:
        return f"{NEVER} at {answers.count(NEVER)} of {len(answers)} sizes, else {UNDECIDED}"
    return str(answers[0]) if answers else "not measured"


def newest_ceilings(runs: list[Run]) -> list[tuple[str, Reading]]:
    """Return the newest reading of each ceiling, paired with its device, in the report's order."""
    newest = {of: each for run in runs for of, each in Ceilings(run).best.items()}
    order = sorted(newest, key=lambda of: (of[0], list(Limit).index(of[1]), of[2] or ""))
    return [(of[0], newest[of]) for of in order]


def ceilings_table(runs: list[Run]) -> Table:
    """Return the table of the newest ceilings, with the backend that reached each."""
    rows = [[device, *ceiling_words(each), each.backend] for device, each in newest_ceilings(runs)]
    return Table("Ceilings", ["device", "ceiling", "best measured", "through"], rows)


def _backends(findings: Findings) -> Table:
    rows = []
    for name, seconds in startups(findings).items():
        used = [p.cores_used for key, p in findings.points.items() if key.backend == name]
        if cores := [each for each in used if each is not None]:
            rows.append([name, units.seconds(seconds), f"{min(cores):.1f} to {max(cores):.1f}"])
    return Table("Start-up and cores", ["backend", "import and device", "cores used"], rows)
