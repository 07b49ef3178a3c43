"""Show the GPU's telemetry in words, as a table and as fields of the JSON export."""

from typing import Any

from arraybench import units
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels
from arraybench.report.tables import Table
from arraybench.results.gpu import GpuState
from arraybench.results.model import Point

FIELDS = ("throttle", "sm_mhz", "memory_mhz", "card_used_mib", "utilisation", "joules_per_call")
_HEADS = ["point", "one call", "utilisation", "memory in use", "power", "energy a call", "card"]
_NOTE = (
    "Each point was called for over 2 s, after all timing. Power is the whole card's, idle draw "
    "included. There is no figure where the card has none, or shared its time with another program."
)


def telemetry_fields(point: Point) -> dict[str, Any]:
    """Return a point's value for each of `FIELDS`, with None for any that was not read."""
    state, window = point.gpu_state or GpuState(), point.window
    instant = ", ".join(point.throttle) or None, state.sm_mhz, state.memory_mhz, state.used_mib
    sustained = (window.utilisation, window.joules_per_call) if window else (None, None)
    return dict(zip(FIELDS, (*instant, *sustained), strict=True))


def state_words(state: GpuState | None) -> str:
    """Describe a GPU's clocks, used memory and throttling in one line."""
    if state is None:
        return ""
    figures = (
        state.sm_mhz and f"{state.sm_mhz:,} MHz",
        state.memory_mhz and f"memory at {state.memory_mhz:,} MHz",
        state.used_mib and f"{state.used_mib:,} MiB used",
        state.throttle and f"throttled: {', '.join(state.throttle)}",
    )
    return ", ".join(str(each) for each in figures if each)


def window_cells(point: Point) -> list[str]:
    """Return the cells of a point's figures under sustained calls, or none if it has no figures."""
    if (window := point.window) is None:
        return []
    shares = (window.utilisation, window.memory_utilisation)
    return [
        units.seconds(window.seconds / window.calls),
        *("" if share is None else f"{100 * share:.0f} %" for share in shares),
        f"{units.significant(window.watts)} W" if window.watts else "",
        units.joules(window.joules_per_call) if window.joules_per_call else "",
        state_words(window.state),
    ]


def window_tables(findings: Findings) -> list[Table]:
    """Return the table of the GPU under sustained calls, or no table if it has no rows."""
    by_series = findings.by_series()
    rows = [
        [
            f"{labels.label(series, findings)} {series.kernel} {series.dtype}"
            + labels.at_size(size, findings.kernels[series.kernel]),
            *cells,
        ]
        for series in labels.in_order(by_series, findings)
        for size, point in by_series[series].items()
        if (cells := window_cells(point))
    ]
    return [Table("The card under sustained calls", _HEADS, rows, note=_NOTE)] * bool(rows)


def throttle_cautions(findings: Findings) -> list[str]:
    """Return a warning if the GPU was throttled at any point."""
    marked = [point for point in findings.points.values() if point.throttle]
    if not marked:
        return []
    reasons = ", ".join(sorted({why for point in marked for why in point.throttle}))
    return [
        f"the card was throttled ({reasons}) at {len(marked):,} of the points, which are marked "
        "and still ranked; `arraybench doctor` shows its limits"
    ]
