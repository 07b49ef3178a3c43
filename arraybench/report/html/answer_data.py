"""Build the first screen's data: how each way to run a kernel compares with the reader's own."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.crossover import Outcome
from arraybench.analysis.effort import Level, is_tuned_form
from arraybench.analysis.recommendation import Option, Recommendation, recommendations
from arraybench.analysis.stats.size_comparison import Rounds, SizeComparison
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU, MODES, MODES_IN_RANKING, RESIDENT
from arraybench.report import labels
from arraybench.results.model import Point, Series

# A string has one of these for each timed point: faster, slower, undecided, or not compared.
SIGNS = {1: "+", -1: "-", 0: "=", None: " "}
# Best first.
_OUTCOMES = (
    *(Outcome.ALWAYS, Outcome.CROSSES, Outcome.MIXED),
    *(Outcome.UNKNOWN, Outcome.TIE, Outcome.NEVER),
)


def subjects(findings: Findings) -> dict[str, str]:
    """Map each kernel to the one whose answer covers it, as for a tuned form or a variant."""
    computations = {key.kernel: point.computation for key, point in findings.points.items()}

    def subject(kernel: str) -> str:
        is_other = is_tuned_form(kernel, findings.kernels) or findings.kernels[kernel].variant_of
        return computations[kernel] if is_other and computations[kernel] in computations else kernel

    return {kernel: subject(kernel) for kernel in computations}


def answer_data(findings: Findings, numbers: Mapping[Series, int]) -> list[dict[str, Any]]:
    """Return the options for each kernel, dtype and mode. `numbers` are the page's series."""
    timed = {
        series: [size for size, point in points.items() if point.round_medians]
        for series, points in findings.by_series().items()
    }
    return [
        {"kernel": kernel, "dtype": dtype, "mode": mode, "current": numbers[found.current]}
        | {"options": list(_options(found, findings, numbers, timed))}
        for kernel, dtype, mode, found in _cases(findings)
    ]


def _cases(findings: Findings) -> Iterator[tuple[str, str, str, Recommendation]]:
    subject_of, groups = subjects(findings), defaultdict[tuple[str, str], list[Point]](list)
    for key, point in findings.points.items():
        if point.is_ranked:
            groups[subject_of[key.kernel], key.dtype].append(point)
    # The page cannot draw a baseline that the selection left out.
    on_numpy = {key: point for key, point in findings.points.items() if key.backend == NUMPY}
    for (kernel, dtype), own in groups.items():
        # A tuned form is a rewrite of each kernel of its computation.
        shared = groups.get((own[0].computation, dtype), []) if own[0].computation != kernel else []
        points = own + [p for p in shared if is_tuned_form(p.key.kernel, findings.kernels)]
        on_cpu = [p for p in points if findings.backends[p.key.backend].device == CPU]
        on_gpu = [p for p in points if findings.backends[p.key.backend].device != CPU]
        for mode in [m for m in MODES if any(p.key.mode == m for p in on_gpu)] or [RESIDENT]:
            competing = on_cpu + [p for p in on_gpu if p.key.mode in MODES_IN_RANKING[mode]]
            chosen = {point.key: point for point in competing}
            narrowed = replace(findings, points=chosen, all_points=on_numpy | chosen)
            yield from ((kernel, dtype, mode, each) for each in recommendations(narrowed))


def _options(
    found: Recommendation,
    findings: Findings,
    numbers: Mapping[Series, int],
    timed: Mapping[Series, list[int]],
) -> Iterator[dict[str, Any]]:
    """Yield each option's signs against the current way, and against the fastest easy one."""
    easy = [each for each in found.options if each.level < Level.REWRITTEN]
    fastest: dict[int, Rounds] = {}
    for step in (step for each in easy for step in each.verdict.by_size):
        rivals = step.baseline, step.candidate, fastest.get(step.size, step.baseline)
        fastest[step.size] = min(rivals, key=lambda rounds: rounds.median)
    libraries = defaultdict(list)
    for each in easy:
        libraries[findings.library(each.series.backend)].append(each)
    earliest = {_earliest(own).series for own in libraries.values()}
    for each in found.options:
        verdict, sizes = each.verdict, timed[each.series]
        leads = {
            s.size: SizeComparison(s.size, fastest.get(s.size, s.baseline), s.candidate).sign
            for s in verdict.by_size
            if not verdict.ours[s.size].added
        }
        yield {
            "series": numbers[each.series],
            "effort": [each.level, each.on_gpu, verdict.effort.edit_count],
            "signs": "".join(SIGNS[verdict.comparison.signs.get(size)] for size in sizes),
            "leads": "".join(SIGNS[leads.get(size)] for size in sizes),
            "verdict": asdict(verdict.crossover) | {"words": labels.verdict_words(verdict)},
            **({"isEarliest": True} if each.series in earliest else {}),
            **({"isSlowPath": True} if verdict.slow_path else {}),
            **({"hasOneRound": True} if all(s.rounds < 2 for s in verdict.by_size) else {}),
        }


def _earliest(options: list[Option]) -> Option:
    """Choose the option that wins from the smallest size, or an easier one that may do so."""
    outcome = min((each.verdict.crossover.outcome for each in options), key=_OUTCOMES.index)
    alike = [(o, o.verdict.crossover) for o in options if o.verdict.crossover.outcome is outcome]
    end = min(found.high or found.size or math.inf for _, found in alike)
    # Intervals that overlap do not say which crossover comes first.
    close = [(o, c) for o, c in alike if (c.low < end if c.low else (c.size or 0) <= end)]
    return min(close, key=lambda each: (each[0].level, each[1].size or 0))[0]
