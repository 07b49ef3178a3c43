"""Describe verdicts, runs and unranked points in words that every format shares."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from arraybench import units
from arraybench.analysis.baselines import Verdict
from arraybench.analysis.crossover import Outcome
from arraybench.analysis.grouping import arguments_of
from arraybench.analysis.stats.size_comparison import SizeComparison
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU, MODES, RESIDENT
from arraybench.results.model import BackendInfo, Key, Machine, Point, Run, Series, Status
from arraybench.results.work import KernelTraits

LEGEND = (
    "Sizes are vector lengths, sides, rows, tokens, points or batches, or the n of your function. "
    "resident: data already on the device; "
    "roundtrip: NumPy arrays in and out; pinned: the same through page-locked buffers. "
    "best-cpu: the fastest valid way to the same result on any other CPU backend, size by size. "
    "(plain): the backend has no tuned form of that kernel, and runs it as written."
)


class Vocabulary(NamedTuple):
    """The words for a comparison's results, which differ between time and cost."""

    better: str
    worse: str
    passes: str


IN_TIME = Vocabulary("faster", "slower", "passes")
IN_COST = Vocabulary("cheaper", "dearer", "undercuts")


def title(findings: Findings) -> str:
    """Return a report's title: the machine, and whatever sets these runs apart from its others."""
    asked, origin = findings.threads_asked, findings.origin
    run = findings.runs[-1]
    split = f"split over {device_kind(run)}" if run.is_split else None
    parts = findings.machine, asked and f"--threads {asked}", origin and origin.file, split
    apart = set_apart_by(findings.runs, findings.apart_from)
    return ", ".join(part for part in (*parts, apart) if part)


def set_apart_by(runs: list[Run], others: list[list[Run]]) -> str:
    """Name the hardware and the `--args` of a set of runs, where those of other sets differ."""
    theirs = zip(*map(_setup, others), strict=True)
    return ", ".join(a for a, b in zip(_setup(runs), theirs, strict=False) if set(b) != {a})


def _setup(runs: list[Run]) -> tuple[str, ...]:
    machine = runs[-1].header.machine
    given = {
        kernel: f"--args {' '.join(args)}" if args else "declared inputs"
        for kernel, args in arguments_of(runs).items()
    }
    distinct = set(given.values())
    args = distinct if len(distinct) < 2 else [f"{name} {words}" for name, words in given.items()]
    hardware = machine.arch, machine.cpu, f"{machine.cores} cores", machine.gpu or "no GPU"
    return *hardware, "; ".join(args)


def device_kind(run: Run) -> str:
    """Name the kind of device that a run was split over."""
    is_virtual = any(info.device == CPU for info in run.backends.values())
    return "virtual CPU devices" if is_virtual else "GPUs"


def label(series: Series, findings: Findings) -> str:
    """Name a series' backend as `label_on` does, with the details looked up in `findings`."""
    return label_on(series, findings.backends[series.backend], findings.kernels[series.kernel])


def label_on(series: Series, info: BackendInfo, traits: KernelTraits) -> str:
    """Name a series' backend, with its mode if it has several."""
    text = series.backend if len(info.modes) == 1 else f"{series.backend} {series.mode}"
    return f"{text} (plain)" if is_plain_form(series, info, traits) else text


def is_plain_form(series: Series, info: BackendInfo, traits: KernelTraits) -> bool:
    """Tell whether a backend ran the plain kernel under a tuned form's name."""
    return bool(traits.form_of) and series.kernel not in info.tuned_forms


def memory_words(point: Point) -> str:
    """Describe a point's peak memory on its device, and on the host too if it transfers data."""
    host, device = (
        n if n is None else units.memory(n) for n in (point.host_bytes, point.device_bytes)
    )
    if device is None:
        return host or ""
    return device if point.key.mode == RESIDENT else f"{device} + {host} on the host"


def verdict_words(verdict: Verdict, vocabulary: Vocabulary = IN_TIME) -> str:
    """Describe a verdict in one line: its outcome, the result at its last size, and any notes."""
    better, worse, passes = vocabulary
    crossover, compared = verdict.crossover, verdict.comparison
    ranges = [size_range(first, last) for first, last in compared.ranges(1)]
    match crossover.outcome:
        case Outcome.CROSSES if crossover.low and crossover.high:
            text = f"{passes} it between {crossover.low:,} and {crossover.high:,}"
        case Outcome.CROSSES:
            text = f"{passes} it near {units.significant(crossover.size or 0, 2)}"
        case Outcome.ALWAYS if all(compared.signs.values()):
            text = f"{better} {ranges[0]}"
        case Outcome.ALWAYS:
            text = f"never {worse}, and {better} {' and '.join(ranges)}"
        case Outcome.NEVER if compared.signs[compared.last.size]:
            text = f"never {better}"
        case Outcome.NEVER:
            text = f"never shown {better}, and {worse} as far as {compared.ranges(-1)[-1][1]:,}"
        case Outcome.MIXED:
            text = f"{better} only {' and '.join(ranges)}"
        case Outcome.TIE:
            text = "level with it"
        case Outcome.UNKNOWN:
            text = "too close or too noisy to call"
    if crossover.outcome is Outcome.CROSSES and len(ranges) > 1:
        earlier = (r for r in compared.ranges(1) if r[1] < (crossover.size or 0))
        text += "".join(f", also {better} {size_range(*each)}" for each in earlier)

    notes = []
    if verdict.slow_path:
        notes.append(f"against a slow path: the baseline emulates {verdict.series.dtype}")
    theirs, ours = (side[compared.last.size] for side in (verdict.theirs, verdict.ours))
    if theirs.computation != ours.computation:
        notes.append(f"against true {theirs.key.dtype}")
    if ends := [size for size in compared.outliers if size > compared.last.size]:
        notes.append(f"a spike at {ends[-1]:,} is set aside")
    if single := [at_size.size for at_size in compared.by_size if at_size.rounds < 2]:
        is_all = len(single) == len(compared.by_size)
        where = f"at {len(single)} of {len(compared.by_size)} sizes"
        notes.append("one round: no interval" if is_all else f"one round {where}")
    if series := verdict.unmeasured:
        notes.append(f"{series.backend} {series.kernel} is yet to be measured at larger sizes")
    if verdict.run is None:
        notes.append("across runs")
    at_top = _size_words(compared.last, compared.signs[compared.last.size], vocabulary)
    return f"{text}; {at_top}" + "".join(f" ({note})" for note in notes)


def _size_words(at_size: SizeComparison, sign: int, vocabulary: Vocabulary) -> str:
    if sign == 0:
        return f"no clear difference at {at_size.size:,}"
    return f"{factor_words(at_size.speedup, sign, vocabulary)} at {at_size.size:,}"


def factor_words(speedup: float, sign: int, vocabulary: Vocabulary = IN_TIME) -> str:
    """Describe a speed-up as in "2.5× faster". `sign` is 1 for a win and -1 for a loss."""
    direction = vocabulary.better if sign > 0 else vocabulary.worse
    return f"{units.significant(speedup**sign, 2)}× {direction}"


def in_order(series: Iterable[Series], findings: Findings) -> list[Series]:
    """Sort series by kernel as measured, then by dtype, backend (CPU before GPU) and mode."""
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
    """Describe the hardware of the newest run in one line."""
    return hardware_words(findings.runs[-1].header.machine)


def hardware_words(machine: Machine) -> str:
    """Describe a machine's CPU, cores, memory and GPU in one line."""
    driver = f" (driver {machine.gpu_driver})" if machine.gpu_driver else ""
    gpu = machine.gpu + driver if machine.gpu else "no GPU"
    return f"{machine.cpu}, {machine.cores} cores, {machine.memory_gb} GB, {gpu}"


def run_words(run: Run) -> str:
    """Describe a run's id, rounds, commit, `--args` and duration in one line."""
    header = run.header
    parts = [f"run {header.id}", f"{header.rounds} round{'s' * (header.rounds > 1)}"]
    if header.commit:
        parts.append(f"commit {header.commit[:8]}")
    if header.origin and header.origin.args:
        parts.append(f"--args {' '.join(header.origin.args)}")
    parts.append("PARTIAL: cut short" if run.seconds is None else units.duration(run.seconds))
    return ", ".join(parts)


def unranked_words(points: Iterable[Point], findings: Findings) -> list[str]:
    """Explain the unranked points, with a line for each series and status.

    A backend that never started, or a kernel that a backend refused entirely, gets a single line.
    """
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
        refused = _refused_outright(own, findings.kernels)
        lines += [f"{p.status}: {backend} {name}: {p.reason}" for name, p in refused.items()]
        for (series, status), group in groups.items():
            if series.kernel not in refused:
                where = _sizes([point.key for point in group])
                subject = f"{label(series, findings)} {series.kernel} {series.dtype}"
                lines.append(f"{status}: {subject} {where}: {group[0].reason}")
    return lines


def _refused_outright(points: list[Point], kernels: dict[str, KernelTraits]) -> dict[str, Point]:
    """Return a point of each untimed kernel whose points all have the same status and reason."""
    by_kernel: dict[str, dict[tuple[Status, str | None], Point]] = defaultdict(dict)
    for point in points:
        by_kernel[point.key.kernel][point.status, point.reason] = point
    alike = (next(iter(each.values())) for each in by_kernel.values() if len(each) == 1)
    return {
        point.key.kernel: point
        for point in alike
        # If the adapters were written for the kernel, a size or a dtype is more often to blame.
        if (kernels[point.key.kernel].takes_ports and not point.status.is_timed)
        or (point.status is Status.UNSUPPORTED and point.key.dtype != "float16")
    }


def _sizes(keys: list[Key]) -> str:
    more = f" and {len(keys) - 1} more up to {keys[-1].size:,}" if len(keys) > 1 else ""
    return f"at {keys[0].size:,}{more}"


def size_range(first: int, last: int) -> str:
    """Describe a range of sizes as "from A to B", or a single size as "at A"."""
    return f"at {first:,}" if first == last else f"from {first:,} to {last:,}"
