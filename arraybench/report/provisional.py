"""Word the provisional answer that a run shows once every point has had a round."""

from collections import defaultdict

from arraybench.analysis.baselines import NUMPY, Verdict, verdicts_of
from arraybench.modes import RESIDENT
from arraybench.printable import printable
from arraybench.report import labels
from arraybench.results.model import Run

_MOST_VERDICTS = 12


def provisional_lines(run: Run) -> list[str]:
    """Return the leading verdicts of each kernel in its first dtype, largest speed-up first."""
    verdicts, groups = list(verdicts_of(run)), defaultdict(list)
    first = min(map(_case, verdicts), default=None)
    for verdict in (each for each in verdicts if _case(each) == first):
        groups[verdict.series.kernel, verdict.series.dtype].append(verdict)
    kernels = dict(reversed(groups))
    lines = []
    for kernel, dtype in filter(kernels.items().__contains__, groups):
        own = sorted(groups[kernel, dtype], key=lambda verdict: -verdict.comparison.last.speedup)
        lines.append(f"  {kernel}, {dtype}, {own[0].series.mode}, against {own[0].baseline}")
        for verdict in own[: max(1, _MOST_VERDICTS // len(kernels))]:
            lines.append(f"    {verdict.series.backend}: {labels.verdict_words(verdict)}")
    title = "Provisional answer, which the remaining rounds may change:"
    return [title, *map(printable, lines)] if lines else []


def _case(verdict: Verdict) -> tuple[bool, bool, str, str]:
    """Put resident data against NumPy first, as the report does."""
    mode = verdict.series.mode
    return verdict.baseline != NUMPY, mode != RESIDENT, verdict.baseline, mode
