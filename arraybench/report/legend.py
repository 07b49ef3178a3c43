"""Explain the terms that a report uses."""

from collections.abc import Sequence

from arraybench.analysis.baselines import BEST_CPU, FIRST_VARIANT
from arraybench.analysis.effort import effort_of
from arraybench.analysis.verdicts import Findings
from arraybench.modes import PINNED, RESIDENT, ROUNDTRIP
from arraybench.report.labels import is_plain_form
from arraybench.results.model import Series

_SIZES = (
    "Sizes are vector lengths, sides, rows, tokens, points or batches, or the n of your function."
)
_MODES = {
    RESIDENT: "data already on the device",
    ROUNDTRIP: "NumPy arrays in and out",
    PINNED: "in and out through page-locked buffers",
}
_BEST_CPU = (
    f"{BEST_CPU}: the fastest valid way to the same result on any other CPU library, size by size, "
    "with any switch or rewrite."
)
_PLAIN = "(plain): the backend has no tuned form of that kernel, and runs it as written."
_VARIANTS = (
    f"{FIRST_VARIANT}: the function that was named first, on the same backend. "
    "best-cpu chooses among all the variants."
)
_LEVELS = (
    "Levels of effort, each including those before it: as written (the import swapped, with any "
    "listed edits), one switch (one decorator or flag more), rewritten (new code)."
)
_EDITS = (
    "after N edits: arraybench translated N statements of the function for that library; "
    "you would have to make those edits to get that time."
)
_PORTS = "with a port: the time is of the function's hand-written version for that backend."


def legend(machines: Sequence[Findings]) -> str:
    """Return the legend that ends a report of these machines, with only the terms that it has."""
    kernels = [traits for findings in machines for traits in findings.kernels.values()]
    has_sizes = not all(traits.has_one_size for traits in kernels)
    has_variants = any(traits.variant_of for traits in kernels)
    effort = effort_of(point for findings in machines for point in findings.points.values())
    has_levels = any(each.level for findings in machines for each in findings.rankings)
    timed = [(f, Series.of(k)) for f in machines for k, p in f.points.items() if p.status.is_timed]
    used = {series.mode for _, series in timed}
    modes = "; ".join(f"{mode}: {words}" for mode, words in _MODES.items() if mode in used)
    has_best = any(each.baseline == BEST_CPU for findings in machines for each in findings.verdicts)
    has_plain = any(is_plain_form(s, f.backends[s.backend], f.kernels[s.kernel]) for f, s in timed)
    parts = [*[_SIZES] * has_sizes, *[f"{modes}."] * bool(modes), *[_BEST_CPU] * has_best]
    parts += [*[_PLAIN] * has_plain, *[_LEVELS] * has_levels, *[_VARIANTS] * has_variants]
    return " ".join(parts + [_EDITS] * bool(effort.edits) + [_PORTS] * effort.port)
