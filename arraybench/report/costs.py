"""Show from what size the GPU is also cheaper, as tables and as rows of the JSON export."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from arraybench import units
from arraybench.analysis.cost import CostComparison, Prices, compare_costs
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels
from arraybench.report.queueing import calls_words, queue_fields, queue_note
from arraybench.report.tables import Table

_CALLS = 10**6


def cost_tables(findings: Findings, prices: Prices) -> dict[tuple[str, str], Table]:
    """Return a table of the verdicts in time and in cost, for each kernel and dtype."""
    found = list(compare_costs(findings, prices))
    order = labels.in_order({priced.verdict.series for priced in found}, findings)
    groups = defaultdict(list)
    for priced in sorted(found, key=lambda priced: order.index(priced.verdict.series)):
        groups[priced.verdict.series.kernel, priced.verdict.series.dtype].append(priced)
    return {case: _cost_table(group, findings, prices) for case, group in groups.items()}


def _cost_table(group: list[CostComparison], findings: Findings, prices: Prices) -> Table:
    rows, verdicts = [], [priced.verdict for priced in group]
    for priced, verdict in zip(group, verdicts, strict=True):
        costs = (units.significant(_CALLS * cost) for cost in (priced.gpu_cost, priced.cpu_cost))
        gpu, cpu = (_money(cost, prices) for cost in costs)
        subject = labels.label(verdict.series, findings), verdict.baseline
        cells = labels.verdict_words(verdict), cost_words(priced), f"{gpu} against {cpu}"
        rows.append([*subject, *cells])
    _, kernel, dtype, _ = verdicts[0].series
    cpu, gpu = (_money(_hourly(price), prices) for price in (prices.cpu, prices.gpu))
    title = f"{kernel}, {dtype}: cost, at CPU {cpu} and GPU {gpu} an hour"
    calls = f"a million {calls_words(findings)}" + " there" * (not verdicts[0].has_one_size)
    note = "Both machines are taken to be always busy, and the CPU's to have the measured cores."
    note = f"{note} {queue_note(verdicts, findings)}".rstrip()
    return Table(title, ["backend", "against", "in time", "in cost", calls], rows, note=note)


def cost_words(priced: CostComparison) -> str:
    """Describe a cost comparison in the form of a verdict, with "cheaper" for "faster"."""
    return labels.verdict_words(
        replace(priced.verdict, comparison=priced.comparison), labels.IN_COST
    )


def _hourly(price: float) -> str:
    return f"{price:,.2f}" if round(price, 2) == price else units.significant(price, 6)


def _money(figure: str, prices: Prices) -> str:
    return f"{figure} {prices.currency}" if prices.currency.isalpha() else prices.currency + figure


def cost_rows(findings: Findings, prices: Prices) -> Iterator[dict[str, Any]]:
    """Yield a row of the JSON export for each cost comparison."""
    for priced in compare_costs(findings, prices):
        yield {
            **priced.verdict.series._asdict(),
            "baseline": priced.verdict.baseline,
            **asdict(priced.comparison.crossover),
            "last_size": priced.comparison.last.size,
            "cpu_cost": priced.cpu_cost,
            "gpu_cost": priced.gpu_cost,
            "words": cost_words(priced),
            **queue_fields(priced.verdict, priced.comparison.last.size, findings),
        }
