"""From what size the GPU is also cheaper, as tables and as rows of the JSON export."""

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
    """By kernel and dtype."""
    found = list(compare_costs(findings, prices))
    order = labels.in_order({bill.verdict.series for bill in found}, findings)
    cpu, gpu = (_money(_hourly(price), prices) for price in (prices.cpu, prices.gpu))
    hourly = f"CPU {cpu} and GPU {gpu} an hour"
    heads = ["backend", "against", "in time", "in cost", "a million calls there"]
    note = "Both machines are taken to be always busy, and the CPU's to have the measured cores."
    tables: dict[tuple[str, str], Table] = {}
    for bill in sorted(found, key=lambda bill: order.index(bill.verdict.series)):
        verdict, (_, kernel, dtype, _) = bill.verdict, bill.verdict.series
        empty = Table(f"{kernel}, {dtype}: cost, at {hourly}", heads, [], note=note)
        costs = (units.significant(_CALLS * cost) for cost in (bill.gpu_cost, bill.cpu_cost))
        gpu, cpu = (_money(cost, prices) for cost in costs)
        subject = labels.label(verdict.series, findings), verdict.baseline
        cells = labels.verdict_words(verdict), cost_words(bill), f"{gpu} against {cpu}"
        tables.setdefault((kernel, dtype), empty).rows.append([*subject, *cells])
    return tables


def cost_words(bill: CostComparison) -> str:
    return labels.verdict_words(replace(bill.verdict, contest=bill.contest), labels.IN_COST)


def _hourly(price: float) -> str:
    return f"{price:,.2f}" if round(price, 2) == price else units.significant(price, 6)


def _money(figure: str, prices: Prices) -> str:
    return f"{figure} {prices.currency}" if prices.currency.isalpha() else prices.currency + figure


def cost_rows(findings: Findings, prices: Prices) -> Iterator[dict[str, Any]]:
    for bill in compare_costs(findings, prices):
        yield {
            **bill.verdict.series._asdict(),
            "baseline": bill.verdict.baseline,
            **asdict(bill.contest.crossover),
            "last_size": bill.contest.last.size,
            "cpu_cost": bill.cpu_cost,
            "gpu_cost": bill.gpu_cost,
            "words": cost_words(bill),
        }
