"""Compare each switch with its library as written, and find the switches that an answer lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.curves import points_by_series
from arraybench.analysis.effort import Level, is_tuned_form, level_of
from arraybench.analysis.verdicts import Findings
from arraybench.modes import MODES
from arraybench.results.model import Point, Series

NO_SWITCH = "no switch"
# A record tells a point that ran out of time from any other only by its reason.
_TIMEOUT = re.compile(r"^stopped after |^too slow to compile")
_BUDGET = re.compile(r"\bbudget\b")


@dataclass(frozen=True)
class SwitchResult:
    """What one switch did for one kernel and dtype, in the first mode that it was tried in."""

    series: Series
    points: list[Point]
    # Against its library without it, or None if the two have no ranked size in common.
    verdict: Verdict | None


@dataclass(frozen=True)
class MissingSwitch:
    """A series of a switch that was not measured as far as its library's."""

    series: Series
    # The library's point at its largest ranked size.
    plain: Point
    timed_out: bool


def switch_results(findings: Findings) -> Iterator[SwitchResult]:
    """Yield a result for each switch, kernel and dtype that its library has a time for."""
    every, found = points_by_series(findings.all_points.values()), dict[Series, SwitchResult]()
    for series, points in sorted(
        findings.by_series().items(), key=lambda e: MODES.index(e[0].mode)
    ):
        library = findings.backends[series.backend].switch_of
        if not library or (case := series._replace(mode="")) in found:
            continue
        plain = every.get(series._replace(backend=library), {})
        ours = {size: point for size, point in points.items() if point.is_ranked}
        if theirs := _as_written(plain, findings):
            verdict = findings.verdict_against(NO_SWITCH, series, ours, theirs)
            found[case] = SwitchResult(series, list(points.values()), verdict)
    return iter(found.values())


def missing_switches(findings: Findings, offered: Mapping[str, str]) -> Iterator[MissingSwitch]:
    """Yield the series that were not selected or ran out of time, where their library has a time.

    `offered` gives the library of each switch that could be measured.
    """
    switches, every = defaultdict(list), points_by_series(findings.all_points.values())
    for switch, library in offered.items():
        switches[library].append(switch)
    for series, points in points_by_series(findings.fixed_points.values()).items():
        plain, traits = _as_written(points, findings), findings.kernels[series.kernel]
        if not plain or traits.exact or is_tuned_form(series.kernel, findings.kernels):
            continue
        for own in (series._replace(backend=name) for name in switches[series.backend]):
            info, tried = findings.backends.get(own.backend), every.get(own, {})
            if info and (series.mode not in info.modes or (tried and not info.device_name)):
                continue
            reasons = [p.reason or "" for n, p in tried.items() if n in plain and not p.median_s]
            timed_out = any(map(_TIMEOUT.search, reasons))
            is_cut = max(tried, default=0) < max(plain) or any(map(_BUDGET.search, reasons))
            if timed_out or is_cut:
                yield MissingSwitch(own, plain[max(plain)], timed_out)


def _as_written(points: dict[int, Point], findings: Findings) -> dict[int, Point]:
    """Keep a series' ranked points, unless they are of a port or of other code."""
    return {
        size: point
        for size, point in points.items()
        if point.is_ranked
        and level_of(point, findings.backends, findings.kernels) is Level.AS_WRITTEN
    }
