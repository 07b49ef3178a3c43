"""What the targets share: a row of the table, and a fair way to time alternatives."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

from arraybench.worker.breakdown import steady_seconds
from arraybench.worker.timing import Call

ROUNDS = 9
ASV = [sys.executable, "-P", "-m", "asv"]
ARRAYBENCH = [sys.executable, "-P", "-c", "from arraybench.cli.app import main; main()"]


@dataclass(frozen=True)
class Row:
    """One row of the targets table: a measurement, its baseline, and the bounds it must meet."""

    what: str
    measured: str
    baseline: str
    # Usually the ratio of the two. It must lie from `least` to `most`.
    figure: float
    least: float = -math.inf
    most: float = math.inf
    unit: str = "×"

    @property
    def holds(self) -> bool:
        """Tell whether the figure lies within its bounds."""
        return self.least <= self.figure <= self.most

    def __str__(self) -> str:
        bounds = (("≥", self.least), ("≤", self.most))
        target = ", ".join(f"{sign} {n:g}{self.unit}" for sign, n in bounds if math.isfinite(n))
        cells = (self.what, self.measured, self.baseline, f"{self.figure:.3g}{self.unit}", target)
        verdict = "" if not target else "holds" if self.holds else "MISSED"
        return f"| {' | '.join(cells)} | {verdict} |"


def by_arraybench(call: Call) -> float:
    """Time a call for one round with the workers' timing loop, leaving its threads unbound."""
    return steady_seconds(call)


def interleaved(timers: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Return each timer's median seconds. They take turns, so that drift affects all alike."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: median(each[name] for each in rounds) for name in timers}
