"""Show what each switch buys, and say which switches an answer lacks."""

import math

from arraybench.adapter.registry import backend_names, switch_libraries
from arraybench.analysis.switches import (
    MissingSwitch,
    SwitchResult,
    missing_switches,
    switch_results,
)
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU, RESIDENT
from arraybench.report import labels
from arraybench.report.commands import Option, command_for, listed
from arraybench.report.tables import Table
from arraybench.results.model import Status

_HEADS = ["switch", "against the same library as written"]
# A first compilation can take several times the default timeout.
_LONGER_TIMEOUT = 5
# A command names more built-in kernels than this as "all".
_MOST_NAMED = 10


def switch_tables(findings: Findings) -> list[Table]:
    """Return a table for each dtype, of each switch's verdict against its own library."""
    tables: dict[str, Table] = {}
    for (kernel, dtype), results in _by_kernel(findings).items():
        empty = Table(f"What one switch buys, {dtype}", ["kernel", *_HEADS], [])
        tables.setdefault(dtype, empty).rows.extend(
            [kernel * (each is results[0]), _name(each, findings), _words(each, "see Not ranked")]
            for each in results
        )
    return list(tables.values())


def switch_tables_by_kernel(findings: Findings) -> dict[tuple[str, str], Table]:
    """Return such a table for each kernel and dtype, with the reason where a switch has no time."""
    return {
        (kernel, dtype): Table(kernel, _HEADS, [[_name(r, findings), _words(r)] for r in results])
        for (kernel, dtype), results in _by_kernel(findings).items()
    }


def _by_kernel(findings: Findings) -> dict[tuple[str, str], list[SwitchResult]]:
    results = {each.series: each for each in switch_results(findings)}
    groups: dict[tuple[str, str], list[SwitchResult]] = {}
    for series in labels.in_order(results, findings):
        groups.setdefault((series.kernel, series.dtype), []).append(results[series])
    return groups


def _name(result: SwitchResult, findings: Findings) -> str:
    name = labels.backend_name(result.series.backend, findings.backends)
    return name + f", {result.series.mode}" * (result.series.mode != RESIDENT)


def _words(result: SwitchResult, reason: str | None = None) -> str:
    if result.verdict:
        return labels.verdict_words(result.verdict)
    if not (point := next((p for p in result.points if p.status is not Status.OK), None)):
        return "no size in common"
    status = "cannot apply" if point.status is Status.UNSUPPORTED else point.status
    return f"{status}: {reason or point.reason}"


def missing_switch_commands(findings: Findings) -> list[tuple[str, str]]:
    """Return a line on any switches that an answer lacks, with the command that adds them."""
    offered = switch_libraries()
    if not (missing := list(missing_switches(findings, offered))):
        return []
    names = [name for name in offered if any(each.series.backend == name for each in missing)]
    is_partial = any(key.backend in names for key in findings.all_points)
    words = (
        f"This answer lacks {'times of ' * is_partial}{', '.join(names)}, "
        f"which may be faster. To add {'them' if len(names) > 1 or is_partial else 'it'}"
    )
    return [(words, _command_to_add(missing, findings))]


def _command_to_add(missing: list[MissingSwitch], findings: Findings) -> str:
    """Time the switches beside all their competitors, so that one report ranks them together."""
    run = findings.run(missing[-1].plain.key)
    header, chosen = run.header, run.schedule.options if run.schedule else {}
    # Only a run's own record says how to call its functions.
    known = (each.plain for each in missing)
    plain = [p for p in known if not header.origin or p.key.kernel in header.kernels]
    cases = {(point.computation, point.key.dtype) for point in plain}
    keys = [
        key
        for key, point in findings.all_points.items()
        if point.status.is_timed and not point.added and (point.computation, key.dtype) in cases
    ]
    backends = {key.backend for key in keys} | {each.series.backend for each in missing}
    kernels = list(dict.fromkeys(key.kernel for key in keys))
    # Kernels that differ in their modes had their default ones, and the CPU has only one.
    on_gpu = [key for key in keys if findings.backends[key.backend].device != CPU]
    modes = {frozenset(key.mode for key in on_gpu if key.kernel == name) for name in kernels}
    names_modes = len(modes - {frozenset()}) == 1
    sized = (key.size for key in keys if not findings.kernels[key.kernel].has_one_size)
    timeout_s = header.timeout_s * (_LONGER_TIMEOUT if any(e.timed_out for e in missing) else 1)
    options: dict[str, Option] = {
        "backend": listed(name for name in backend_names(on_request=True) if name in backends),
        "kernel": listed(kernels) if len(kernels) <= _MOST_NAMED else "all",
        "dtype": listed(sorted(key.dtype for key in keys)),
        "mode": listed(key.mode for key in keys) if names_modes else None,
        "sizes": sorted(set(sized)) if chosen.get("sizes_named") else None,
        "rounds": header.rounds if chosen.get("rounds_named") else None,
        "timeout": math.ceil(timeout_s),
    }
    return command_for(run, list(dict.fromkeys(point.key.kernel for point in plain)), options)
