"""Describe a run's conditions, and warn of those that may distort its figures."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from arraybench import units
from arraybench.analysis.environment import BUSY_GPU, gpu_load, is_cpu_busy, other_cores
from arraybench.analysis.verdicts import Findings
from arraybench.report.labels import hardware_words, run_words
from arraybench.report.overlaps import overlap_cautions
from arraybench.report.scaling import scaling_cautions
from arraybench.report.telemetry import throttle_cautions
from arraybench.results.model import BackendInfo, Point, Run
from arraybench.results.schedule import LeftOpen

_THREAD_VARIABLES = ("_NUM_THREADS", "_THREAD_LIMIT")


def run_lines(findings: Findings) -> list[str]:
    """Return a line for each run, with its id, length and conditions."""
    return ["; ".join(filter(None, (run_words(run), _conditions(run)))) for run in findings.runs]


def _conditions(run: Run) -> str | None:
    conditions = run.header.conditions
    if conditions is None:
        return None
    parts = [f"threads allowed: {conditions.threads}"]
    if conditions.cpu_quota:
        parts.append(f"CPU quota: {conditions.cpu_quota:g}")
    fewest = min((len(p.rounds) for p in run.points.values() if p.is_ranked), default=None)
    if run.seconds is not None and fewest and fewest < run.header.rounds:
        parts.append(f"rounds of slow calls: {fewest}")
    parts += [f"{name}: {value}" for name, value in load_facts(run).items()]
    parts += [f"{name}={value}" for name, value in conditions.variables.items()]
    return ", ".join(parts)


def setup_facts(run: Run) -> dict[str, str]:
    """Return a run's hardware and settings, which stay the same until somebody changes them."""
    machine, conditions = run.header.machine, run.header.conditions
    facts = {
        "hardware": hardware_words(replace(machine, gpu_driver=None)),
        "system": f"{machine.os} {machine.arch}",
    }
    if conditions:
        cache = conditions.cpu_cache_bytes
        facts |= {
            "CPU cache": units.mebibytes(cache) if cache else "unknown",
            "threads allowed": str(conditions.threads),
            "CPU quota": f"{conditions.cpu_quota:g}" if conditions.cpu_quota else "none",
            "variables": _assignments(conditions.variables),
        }
    started = (info for info in run.backends.values() if info.device_name)
    return facts | {f"{info.name} settings": _assignments(info.settings) for info in started}


def load_facts(run: Run) -> dict[str, str]:
    """Return the load before a run, and other programs' use of the CPU and GPU during it."""
    conditions, others = run.header.conditions, other_cores(run)
    facts = {"load before": f"{conditions.load:g}"} if conditions else {}
    if load := gpu_load(run):
        facts["GPU taken by other programs"] = f"{100 * max(load.values()):.0f} %"
    return facts if others is None else facts | {"cores taken by other programs": f"{others:.2f}"}


def _assignments(values: dict[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items()) or "none"


def library_words(findings: Findings) -> list[str]:
    """Return a line for each backend with its libraries' versions, or more if its runs differ."""
    used = {(key.backend, findings.run_of[key]) for key in findings.points}
    lines = []
    for name in findings.backends:
        runs = [run for run in findings.runs if (name, run.header.id) in used]
        by_versions = {_versions(name, run.backends): run.header.id for run in runs}
        by_versions.pop("", None)
        if len(by_versions) > 1:
            lines += [f"{name}: {words} (run {run_id})" for words, run_id in by_versions.items()]
        elif words := next(iter(by_versions), _versions(name, findings.backends)):
            lines.append(f"{name}: {words}")
    return lines


def _versions(name: str, backends: Mapping[str, BackendInfo]) -> str:
    """List a backend's versions. A switch lists only those that its library does not."""
    info = backends[name]
    library = backends.get(info.switch_of or "")
    known = library.versions if library else {}
    own = (each for each in info.versions.items() if each not in known.items())
    return ", ".join(f"{part} {version}" for part, version in own)


def cautions(findings: Findings) -> list[str]:
    """Return every warning about these findings, without repeats."""
    lines = [*_point_cautions(findings), *overlap_cautions(findings)]
    lines += [line for run in findings.runs for line in cautions_of(run)]
    lines += [
        f"{name} writes to its inputs, so each call was timed alone on a new copy of them"
        for name in _functions(findings, lambda point: point.mutates)
    ]
    if drawing := _functions(findings, lambda point: findings.kernels[point.key.kernel].draws):
        lines.append(
            f"the times of {', '.join(drawing)} include each library's own random generator; "
            "validation gave all of them the same draws"
        )
    lines += [*_error_cautions(findings), *throttle_cautions(findings), *scaling_cautions(findings)]
    return list(dict.fromkeys([*lines, *_port_cautions(findings)]))


def cautions_on_times(findings: Findings) -> list[str]:
    """Return only the warnings that could change which library is the fastest."""
    of_runs = (line for run in findings.runs for line in cautions_of(run, first_calls=False))
    return list(dict.fromkeys([*of_runs, *_point_cautions(findings), *overlap_cautions(findings)]))


def _functions(findings: Findings, holds: Callable[[Point], bool]) -> list[str]:
    """Name the functions that have a timed point which `holds`, whatever their parameters."""
    found = {key.kernel for key, p in findings.points.items() if p.status.is_timed and holds(p)}
    return sorted({findings.kernels[kernel].function_of(kernel) for kernel in found})


def _point_cautions(findings: Findings) -> Iterator[str]:
    """Yield each caution that points carry, with the function and the backends that it is about."""
    backends: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for key, point in findings.points.items():
        for caution in point.cautions:
            backends[key.kernel, caution][key.backend] = None
    for (kernel, caution), names in backends.items():
        yield f"{kernel} on {', '.join(names)}: {caution}"


def _port_cautions(findings: Findings) -> list[str]:
    """Return the warnings that a time is of a port, or has a backend's caveat."""
    lines = []
    for key in (key for key, point in findings.points.items() if point.status.is_timed):
        traits = findings.run(key).traits(key.kernel)
        if key.backend in traits.ports:
            lines.append(
                f"{key.backend} ran a hand-written port of {traits.function_of(key.kernel)}"
            )
        elif traits.takes_ports and (caveat := findings.backends[key.backend].caveat):
            library = findings.backends.get(findings.library(key.backend))
            name = library.name if library and library.caveat == caveat else key.backend
            lines.append(f"{name} {caveat}")
    return lines


def _error_cautions(findings: Findings) -> Iterator[str]:
    reasons = defaultdict(list)
    for key, point in findings.points.items():
        for measure, reason in point.errors.items():
            reasons[key.backend, measure].append(reason)
    for (backend, measure), found in reasons.items():
        yield (
            f"{backend} has no {measure} figure at {len(found):,} of its points, whose times "
            f"still hold: {found[0]}"
        )


def _missing_round_cautions(run: Run) -> Iterator[str]:
    if run.left_open:
        yield f"run {run.header.id} is partial: {_left_open_words(run.left_open)}"
    elif run.seconds is None:
        remedy = "resume it" if run.schedule else "run it again"
        yield f"run {run.header.id} is partial, so points or rounds may be missing; {remedy}"
    for each in run.passes:
        if each.reason:
            yield f"{each.backend} missed round {each.round} of run {run.header.id}: {each.reason}"


def _left_open_words(left: LeftOpen) -> str:
    counts = [(count, "point", f"of {name} untried") for name, count in left.untried.items()]
    counts += [(left.short_of_rounds, "point", "short of rounds")]
    counts += [(left.intervals, "crossover interval", "still to be narrowed")]
    found = ", ".join(f"{n:,} {noun}{'s' * (n > 1)} {state}" for n, noun, state in counts if n)
    return (
        f"its budget of {left.budget_s:g} s was spent, which left "
        f"{found or 'only measurements beside the times'}; --resume measures the rest"
    )


def cautions_of(run: Run, first_calls: bool = True) -> list[str]:
    """Return the warnings about one run: missing rounds, other programs and harmful variables."""
    conditions, lines = run.header.conditions, list(_missing_round_cautions(run))
    if conditions is None:
        return lines
    if is_cpu_busy(run):
        lines.append(
            f"other programs took {other_cores(run):.1f} of {conditions.threads} cores during run "
            f"{run.header.id}, which slows threaded calls most; stop them and run again"
        )
    if busy := [each for each in gpu_load(run).values() if each >= BUSY_GPU]:
        lines.append(
            f"other programs kept the GPU up to {units.percent(max(busy))} busy around {len(busy)} "
            f"of the rounds of run {run.header.id}; stop them and run again"
        )
    disturbed = (
        p.key.backend for p in run.points.values() if p.first_call_disturbed and not p.added
    )
    if first_calls and (names := ", ".join(dict.fromkeys(disturbed))):
        lines.append(
            f"{names} compiled side by side in run {run.header.id}, so those first calls are not "
            "used; a run of one or two kernels measures them undisturbed"
        )
    if family := conditions.variables.get("OPENBLAS_CORETYPE"):
        lines.append(
            f"OPENBLAS_CORETYPE forces {family} kernels on NumPy and Numba but not on JAX, "
            "which can halve their matmul rate; unset it"
        )
    lines += [
        f"{name}={value} holds some libraries to fewer than {conditions.threads} threads, "
        "but not JAX; unset it, or use --threads"
        for name, value in conditions.variables.items()
        if name.endswith(_THREAD_VARIABLES)
        and value.isdecimal()
        and int(value) < conditions.threads
    ]
    return lines
