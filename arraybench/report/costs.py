"""Show from what size the GPU is also cheaper, as tables and as rows of the JSON export."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from arraybench import units
from arraybench.analysis.cost import CostComparison, Prices, compare_costs
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels
from arraybench.report.tables import Table

_CALLS = 10**6


def cost_tables(findings: Findings, prices: Prices) -> dict[tuple[str, str], Table]:
    """Return a table of the verdicts in time and in cost, for each kernel and dtype."""
    found = list(compare_costs(findings, prices))
    order = labels.in_order({priced.verdict.series for priced in found}, findings)
    cpu, gpu = (_money(_hourly(price), prices) for price in (prices.cpu, prices.gpu))
    hourly = f"CPU {cpu} and GPU {gpu} an hour"
    heads = ["backend", "against", "in time", "in cost"]
    note = "Both machines are taken to be always busy, and the CPU's to have the measured cores."
    tables: dict[tuple[str, str], Table] = {}
    for priced in sorted(found, key=lambda priced: order.index(priced.verdict.series)):
        verdict, (_, kernel, dtype, _) = priced.verdict, priced.verdict.series
        calls = "a million calls" if verdict.has_one_size else "a million calls there"
        empty = Table(f"{kernel}, {dtype}: cost, at {hourly}", [*heads, calls], [], note=note)
        costs = (units.significant(_CALLS * cost) for cost in (priced.gpu_cost, priced.cpu_cost))
        gpu, cpu = (_money(cost, prices) for cost in costs)
        subject = labels.label(verdict.series, findings), verdict.baseline
        cells = labels.verdict_words(verdict), cost_words(priced), f"{gpu} against {cpu}"
        tables.setdefault((kernel, dtype), empty).rows.append([*subject, *cells])
    return tables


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
        }
