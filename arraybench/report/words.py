"""Verdicts, runs and unranked points in words. Every format shares these."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from arraybench import units
from arraybench.analysis.crossover import Outcome, Step, winning_ranges
from arraybench.analysis.verdicts import BASELINES, Findings, Series, Verdict
from arraybench.results.model import MODES, Key, Point, Run, Status

LEGEND = (
    "Sizes are vector lengths, or a matrix's side. resident: data already on the device; "
    "roundtrip: NumPy arrays in and out; pinned: the same through page-locked buffers. "
    "best-cpu: the fastest valid way to the same result on any other CPU backend, size by size."
)


@dataclass(frozen=True)
class VerdictTable:
    kernel: str
    dtype: str
    # A series' label, then its verdict against each baseline.
    rows: list[list[str]]


def label(series: Series, findings: Findings) -> str:
    has_one_mode = len(findings.backends[series.backend].modes) == 1
    return series.backend if has_one_mode else f"{series.backend} {series.mode}"


def verdict_words(verdict: Verdict) -> str:
    crossover, steps = verdict.crossover, verdict.steps
    ranges = [_range(first, last) for first, last in winning_ranges(steps)]
    match crossover.outcome:
        case Outcome.CROSSES if crossover.low and crossover.high:
            text = f"passes it between {crossover.low:,} and {crossover.high:,}"
        case Outcome.CROSSES:
            text = f"passes it near {units.significant(crossover.size or 0, 2)}"
        case Outcome.ALWAYS if ranges == [_range(steps[0].size, steps[-1].size)]:
            text = f"faster {ranges[0]}"
        case Outcome.ALWAYS:
            text = f"never slower, and faster {' and '.join(ranges)}"
        case Outcome.NEVER:
            text = "never faster"
        case Outcome.MIXED:
            text = f"faster only {' and '.join(ranges)}"
        case Outcome.TIE:
            text = "level with it"
        case Outcome.UNKNOWN:
            text = "too close or too noisy to call"
    if crossover.outcome is Outcome.CROSSES and len(ranges) > 1:
        earlier = (r for r in winning_ranges(steps) if r[1] < (crossover.size or 0))
        text += "".join(f", also faster {_range(*each)}" for each in earlier)

    notes = []
    if verdict.slow_path:
        notes.append(f"against a slow path: the baseline emulates {verdict.series.dtype}")
    if min(step.rounds for step in steps) < 2:
        notes.append("one round: no interval")
    if verdict.run is None:
        notes.append("across runs")
    return f"{text}; {_step_words(steps[-1])}" + "".join(f" ({note})" for note in notes)


def _step_words(step: Step) -> str:
    if step.sign == 0:
        return f"no clear difference at {step.size:,}"
    factor = units.significant(step.speedup**step.sign, 2)
    return f"{factor}× {'faster' if step.sign > 0 else 'slower'} at {step.size:,}"


def verdict_tables(findings: Findings) -> list[VerdictTable]:
    words = {(v.series, v.baseline): verdict_words(v) for v in findings.verdicts}
    tables: dict[tuple[str, str], VerdictTable] = {}
    for series in in_order({series for series, _ in words}, findings):
        table = tables.setdefault(series[1:3], VerdictTable(series.kernel, series.dtype, []))
        cells = [words.get((series, baseline), "not measured") for baseline in BASELINES]
        table.rows.append([label(series, findings), *cells])
    return list(tables.values())


def in_order(series: Iterable[Series], findings: Findings) -> list[Series]:
    """Kernels as they were measured; in each, CPU backends and then GPU ones."""
    kernels = list(dict.fromkeys(key.kernel for key in findings.points))
    backends = sorted(findings.backends, key=lambda name: findings.backends[name].device)
    return sorted(
        series,
        key=lambda each: (
            kernels.index(each.kernel),
            each.dtype,
            backends.index(each.backend),
            MODES.index(each.mode),
        ),
    )


def machine_words(findings: Findings) -> str:
    machine = findings.runs[-1].header.machine
    gpu = f"{machine.gpu} (driver {machine.gpu_driver})" if machine.gpu else "no GPU"
    return f"{machine.cpu}, {machine.cores} cores, {machine.memory_gb} GB, {gpu}"


def run_words(run: Run) -> str:
    header = run.header
    parts = [f"run {header.id}", f"{header.rounds} round{'s' * (header.rounds > 1)}"]
    if header.commit:
        parts.append(f"commit {header.commit[:8]}")
    parts.append("PARTIAL: cut short" if run.seconds is None else units.duration(run.seconds))
    return ", ".join(parts)


def library_words(findings: Findings) -> list[str]:
    return [
        f"{name}: {', '.join(f'{part} {version}' for part, version in info.versions.items())}"
        for name, info in findings.backends.items()
        if info.versions
    ]


def unranked_words(points: Iterable[Point], findings: Findings) -> list[str]:
    """One line for each series and status, or one for a backend that has a single reason."""
    by_backend = defaultdict(list)
    for point in points:
        by_backend[point.key.backend].append(point)
    lines = []
    for backend, own in by_backend.items():
        never_started = findings.backends[backend].device_name is None
        if never_started and len({(point.status, point.reason) for point in own}) == 1:
            lines.append(f"{own[0].status}: {backend}: {own[0].reason}")
            continue
        groups: dict[tuple[Series, Status], list[Point]] = defaultdict(list)
        for point in sorted(own, key=lambda point: point.key):
            if point.status is not Status.OK:
                groups[Series.of(point.key), point.status].append(point)
        for (series, status), group in groups.items():
            where = _sizes([point.key for point in group])
            subject = f"{label(series, findings)} {series.kernel} {series.dtype}"
            lines.append(f"{status}: {subject} {where}: {group[0].reason}")
    return lines


def _sizes(keys: list[Key]) -> str:
    more = f" and {len(keys) - 1} more up to {keys[-1].size:,}" if len(keys) > 1 else ""
    return f"at {keys[0].size:,}{more}"


def _range(first: int, last: int) -> str:
    return f"at {first:,}" if first == last else f"from {first:,} to {last:,}"
