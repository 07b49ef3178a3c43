"""Build the command that narrows a wide crossover interval."""

from itertools import pairwise

from arraybench.analysis.added_sizes import NARROW
from arraybench.analysis.baselines import Verdict
from arraybench.analysis.stats.size_comparison import are_neighbours
from arraybench.analysis.verdicts import Findings
from arraybench.report.commands import command_for, listed

_STEPS = 8
_ROUNDS = 9


def narrowing_command(verdict: Verdict, findings: Findings) -> str | None:
    """Return a command that measures across a verdict's interval, or None if it is not wide.

    The command includes both sides and both ends, so that they are timed under equal conditions.
    """
    low, high = verdict.crossover.low, verdict.crossover.high
    if low is None or high is None or are_neighbours(low, high):
        return None
    measured = list(verdict.comparison.signs)
    inside = measured[measured.index(low) : measured.index(high) + 1]
    if all(larger <= NARROW * size for size, larger in pairwise(inside)):
        return None  # the two sides are too close there for more sizes to help
    # One measured size beyond each end, in case the ends come out undecided this time.
    nearby = measured[max(measured.index(low) - 1, 0) : measured.index(high) + 2]
    between = (_rounded(low * (high / low) ** (i / _STEPS)) for i in range(1, _STEPS))
    sizes = sorted({nearby[0], low, *between, high, nearby[-1]})
    keys = [side[size].key for side in (verdict.theirs, verdict.ours) for size in nearby]

    names = ("backend", "kernel", "dtype", "mode")
    chosen = {name: listed(getattr(key, name) for key in keys) for name in names}
    run = findings.run(next(iter(verdict.ours.values())).key)
    return command_for(run, [verdict.series.kernel], {**chosen, "sizes": sizes, "rounds": _ROUNDS})


def _rounded(size: float) -> int:
    """Round a size to four binary digits, since an odd side would slow a matrix product."""
    unit = 1 << max(0, int(size).bit_length() - 4)
    return round(size / unit) * unit
