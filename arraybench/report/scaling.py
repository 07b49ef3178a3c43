"""Show a run that was split over devices, as tables and as rows of the JSON export."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from arraybench import units
from arraybench.analysis.scaling import scalings
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU
from arraybench.report import labels
from arraybench.report.tables import Table

VIRTUAL = (
    "virtual CPU devices share this machine's cores and memory; "
    "they try out the splitting, and say nothing of how GPUs scale"
)


def scaling_tables(findings: Findings) -> list[Table]:
    """Return the tables of a split run: the copies between devices, and each kernel's scaling."""
    run = findings.runs[-1]
    if not run.is_split:
        return []
    kind, tables = labels.device_kind(run), dict[str, Table]()
    for each in sorted(scalings(findings), key=lambda each: each.devices):
        verdict, last = each.verdict, each.verdict.comparison.last
        title = f"{verdict.series.kernel}, {verdict.series.dtype}: split over {kind}"
        empty = Table(title, [kind, "against one", "efficiency there"], [])
        cells = labels.verdict_words(verdict), units.percent(each.efficiency(last))
        tables.setdefault(title, empty).rows.append([str(each.devices), *cells])
    rows = [
        [str(link.source), str(link.target), link.kind, _rate(link.bytes_per_s, link.reason)]
        for link in run.links
    ]
    links = Table(f"Copies between {kind}", ["from", "to", "link", "rate"], rows)
    return [links] * bool(rows) + list(tables.values())


def _rate(bytes_per_s: float | None, reason: str | None) -> str:
    return units.bandwidth(bytes_per_s) if bytes_per_s else f"not measured: {reason}"


def scaling_cautions(findings: Findings) -> list[str]:
    """Return a warning if a split run used virtual CPU devices, or had only one GPU."""
    infos = [info for info in findings.backends.values() if info.devices]
    if any(info.device == CPU for info in infos):
        return [VIRTUAL]
    alone = "there is one GPU, so nothing was split; `--virtual 2` tries it on virtual CPU devices"
    return [alone] * (len(infos) == 1)


def scaling_rows(findings: Findings) -> Iterator[dict[str, Any]]:
    """Yield a row for each split series, with its speed-up and efficiency at each size."""
    for each in scalings(findings):
        verdict = each.verdict
        yield {
            **verdict.series._asdict(),
            "devices": each.devices,
            "virtual": each.is_virtual,
            **asdict(verdict.crossover),
            "sizes": [at_size.size for at_size in verdict.by_size],
            "speedups": [at_size.speedup for at_size in verdict.by_size],
            "efficiencies": list(map(each.efficiency, verdict.by_size)),
            "run": verdict.run,
            "words": labels.verdict_words(verdict),
        }


def link_rows(findings: Findings) -> Iterator[dict[str, Any]]:
    """Return a row for each link between two devices in each run."""
    return (asdict(link) | {"run": run.header.id} for run in findings.runs for link in run.links)
