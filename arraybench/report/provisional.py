"""Word the provisional answer that a run shows once every point has had a round."""

from collections import defaultdict

from arraybench.analysis.advice import Advice, advise
from arraybench.analysis.baselines import Verdict, verdicts_of
from arraybench.analysis.effort import library_of
from arraybench.printable import printable
from arraybench.report import labels
from arraybench.report.script.headline import bound_sentence, headline
from arraybench.results.model import Run

_MOST_VERDICTS = 12
_TITLE = "Provisional answer, which the remaining rounds may change:"


def provisional_lines(run: Run) -> list[str]:
    """Return a title and the answer so far, or no lines if there is none."""
    lines = _advice_lines(advise(run)) if run.script else _verdict_lines(run)
    return [_TITLE, *map(printable, lines)] if lines else []


def _advice_lines(advice: Advice) -> list[str]:
    return [f"  {line}" for line in (f"{headline(advice)}.", bound_sentence(advice)) if line]


def _verdict_lines(run: Run) -> list[str]:
    """Return each library's leading verdict on each kernel in its first dtype, fastest first."""
    verdicts, by_kernel = list(verdicts_of(run)), defaultdict(list)
    first = min(map(_case, verdicts), default=None)
    for verdict in (each for each in verdicts if _case(each) == first):
        by_kernel[verdict.series.kernel].append(verdict)
    lines = []
    for kernel, found in by_kernel.items():
        dtype = found[0].series.dtype
        own = [verdict for verdict in found if verdict.series.dtype == dtype]
        own.sort(key=lambda verdict: -verdict.comparison.last.speedup)
        lines.append(f"  {kernel}, {dtype}, {own[0].series.mode}, against {own[0].baseline}")
        best: dict[str, Verdict] = {}
        for verdict in own:
            best.setdefault(library_of(run.backends[verdict.series.backend]), verdict)
        for verdict in list(best.values())[: max(1, _MOST_VERDICTS // len(by_kernel))]:
            name = labels.backend_name(verdict.series.backend, run.backends)
            lines.append(f"    {name}: {labels.verdict_words(verdict)}")
    return lines


def _case(verdict: Verdict) -> tuple[tuple[bool, ...], str, str]:
    return verdict.priority, verdict.baseline, verdict.series.mode
