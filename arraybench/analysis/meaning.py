"""Say what kind of code ran under a series' name. Times of two kinds are never compared."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from arraybench.modes import CPU
from arraybench.results.model import Point, Run, Series


class Meaning(StrEnum):
    """The kinds of code that a backend can run under a kernel's name."""

    PLAIN = "plain form"
    SWITCH = "switch"
    SUBSTITUTE = "substitute"
    TUNED = "tuned form"


def meaning_of(series: Series, run: Run) -> Meaning:
    """Return what a series measured in a run, which need not hold its points."""
    info, traits = run.backends[series.backend], run.traits(series.kernel)
    if info.switch_of and series.kernel not in info.tuned_forms:
        return Meaning.SWITCH
    if series.backend in traits.substituted_on:
        # Under the tuned name, the substitute was already what it is now.
        return Meaning.TUNED if traits.form_of else Meaning.SUBSTITUTE
    return Meaning.TUNED if series.kernel in info.tuned_forms else Meaning.PLAIN


def best_cpu_meanings(points: Iterable[tuple[Point, Run]]) -> dict[tuple[str, str], str]:
    """List, by kernel and dtype, the kinds of code that best-cpu was chosen among.

    Each point comes with the run that measured it.
    """
    # By all but the size, since the sizes of a series have one meaning.
    timed = {(*p.key[:3], p.key.mode): (p, run) for p, run in points if p.is_ranked}
    on_cpu: dict[tuple[str, str], set[Meaning]] = defaultdict(set)
    baselines = {}
    for point, run in timed.values():
        series = Series.of(point.key)
        case = point.computation, series.dtype
        baselines[series.kernel, series.dtype] = run.traits(series.kernel).exact or case
        if run.backends[series.backend].device == CPU:
            on_cpu[case].add(meaning_of(series, run))
    return {
        subject: ", ".join(each for each in Meaning if each in on_cpu[case])
        for subject, case in baselines.items()
        if case in on_cpu
    }
