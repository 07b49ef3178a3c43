"""Split a round, so that the switches' slow first calls never delay the libraries' answer."""

import math
from collections.abc import Callable, Iterable

from arraybench.results.model import Key, Run
from arraybench.runner.plan import Plan
from arraybench.runner.rounds import FEWEST_ROUNDS, is_recorded


def is_new_switch(plan: Plan, run: Run, key: Key) -> bool:
    """Tell whether a planned point of a backend with a switch has not had its first round."""
    is_switch = bool(run.backends[key.backend].switch_of)
    return is_switch and key in plan.fixed and not is_recorded(run, key)


def stages_of(
    plan: Plan, run: Run, number: int, due: Iterable[Key], compiles_ahead: Callable[[str], bool]
) -> list[list[Key]]:
    """Return the points of a round in up to three stages, each with workers of its own.

    New points of switches come after all others. Where a switch `compiles_ahead`, its smallest
    size comes before its other ones, which gives the undisturbed first call that payback needs.
    """
    others: list[Key] = []
    new: list[Key] = []
    for key in plan.in_order(due):
        (new if is_new_switch(plan, run, key) else others).append(key)
    # A budget that ends in a compilation must already have bought the libraries their intervals.
    if others and plan.budget_s < math.inf and number <= FEWEST_ROUNDS:
        return [others]
    smallest = {key[:3]: key.size for key in reversed(new)}
    first: list[Key] = []
    larger: list[Key] = []
    for key in new:
        waits = key.size > smallest[key[:3]] and compiles_ahead(key.backend)
        (larger if waits else first).append(key)
    return [stage for stage in (others, first, larger) if stage]
