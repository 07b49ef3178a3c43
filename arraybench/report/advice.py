"""Answer whether a GPU is worth using, for each computation, dtype and mode."""

import math
from collections import defaultdict
from dataclasses import dataclass

from arraybench.analysis.baselines import BEST_CPU, Verdict
from arraybench.analysis.crossover import Outcome
from arraybench.analysis.verdicts import Findings
from arraybench.modes import MODES
from arraybench.report import labels

# Best first.
_ANSWERS = {
    Outcome.ALWAYS: "Yes",
    Outcome.CROSSES: "Yes, once large enough",
    Outcome.MIXED: "At some sizes",
    Outcome.UNKNOWN: "Unclear",
    Outcome.TIE: "No",
    Outcome.NEVER: "No",
}


@dataclass(frozen=True)
class Advice:
    """The answer to whether a GPU is faster for one case, and the GPU series that it rests on."""

    computation: str
    dtype: str
    mode: str
    # The library, with any switch.
    backend: str
    kernel: str
    answer: str
    words: str


def gpu_advice(findings: Findings) -> list[Advice]:
    """Return advice for each case, from the GPU series that does best against best-cpu."""
    groups = defaultdict(list)
    for verdict in findings.gpu_verdicts:
        series = verdict.series
        if verdict.baseline == BEST_CPU and series not in findings.outdone:
            computation = next(iter(verdict.ours.values())).computation
            groups[computation, series.dtype, series.mode].append(verdict)
    advice = []
    for case in sorted(groups, key=lambda case: MODES.index(case[2])):
        # A series that ends early with no win, as a loop's does, says nothing of large sizes.
        top = max(verdict.by_size[-1].size for verdict in groups[case])
        candidates = (
            verdict
            for verdict in groups[case]
            if verdict.by_size[-1].size == top or 1 in verdict.comparison.signs.values()
        )
        best = min(candidates, key=_best_first)
        backend = labels.backend_name(best.series.backend, findings.backends)
        kernel = best.series.kernel
        answer = _ANSWERS[Outcome.UNKNOWN if best.unmeasured else best.crossover.outcome]
        advice.append(Advice(*case, backend, kernel, answer, labels.verdict_words(best)))
    return advice


def _best_first(verdict: Verdict) -> tuple[int, float, float]:
    crossover = verdict.crossover
    from_size = crossover.high or crossover.size or math.inf
    return list(_ANSWERS).index(crossover.outcome), from_size, -verdict.comparison.last.lead
