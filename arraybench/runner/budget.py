"""Limit the time that a run takes."""

import math
from numbers import Real

from arraybench.errors import InputError


class BudgetSpent(Exception):
    """Raised while waiting for a worker, once the run's deadline has passed."""


def check_budget(seconds: object) -> float:
    """Return the seconds of `--budget`, which are infinite if it was not given."""
    if seconds is None:
        return math.inf
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) > 0:
        raise InputError(f"--budget is {seconds!r}; give a number of seconds above 0, such as 90")
    return float(seconds)


def nothing_measured(budget_s: float, stage: str) -> InputError:
    """Make the error for a budget that was spent before the first point."""
    return InputError(
        f"the budget of {budget_s:g} s was spent while {stage}, so nothing was measured; "
        "raise --budget"
    )
