"""Say which points are not ranked, and why."""

from collections import defaultdict
from collections.abc import Iterable

from arraybench.analysis.grouping import parameter_order
from arraybench.analysis.verdicts import Findings
from arraybench.report.labels import at_size, label
from arraybench.results.model import ONLY_ON_A_GPU, Key, Point, Series, Status
from arraybench.results.work import KernelTraits


def unranked_words(points: Iterable[Point], findings: Findings) -> list[str]:
    """Explain the unranked points, with a line for each series and status.

    A backend that never started, a kernel that a backend refused entirely, a wrong variant and the
    sizes for GPUs each get a single line. A switch gets none for what already keeps its library
    from a time.
    """
    points = [point for point in points if not repeats_its_library(point, findings)]
    for_gpus = sorted({(p.computation, p.key.size) for p in points if p.reason == ONLY_ON_A_GPU})
    points = [point for point in points if point.reason != ONLY_ON_A_GPU]
    by_backend = defaultdict(list)
    wrong = wrong_variants(points, findings)
    for point in points:
        if point.key.kernel not in wrong or point.status is not Status.WRONG:
            by_backend[point.key.backend].append(point)
    order = {name: parameter_order(name, traits) for name, traits in findings.kernels.items()}
    lines = [
        f"{Status.WRONG}: {name} on {', '.join(dict.fromkeys(p.key.backend for p in own))}: "
        f"{own[0].reason}"
        for name, own in wrong.items()
    ]
    for backend, own in by_backend.items():
        never_started = findings.backends[backend].device_name is None
        if never_started and len({(point.status, point.reason) for point in own}) == 1:
            lines.append(f"{own[0].status}: {backend}: {own[0].reason}")
            continue
        groups: dict[tuple[Series, Status], list[Point]] = defaultdict(list)
        for point in sorted(own, key=lambda point: (order[point.key.kernel], point.key)):
            if point.status is not Status.OK:
                groups[Series.of(point.key), point.status].append(point)
        refused = _refused_outright(own, findings.kernels)
        alike = defaultdict(list)
        is_switch = findings.library(backend) != backend
        for name, point in refused.items():
            function = "" if is_switch else findings.kernels[name].function_of(name)
            alike[function, point.status, point.reason].append(name)
        lines += [
            f"{s}: {backend} {', '.join(names)}: {why}" for (_, s, why), names in alike.items()
        ]
        for (series, status), group in groups.items():
            if series.kernel not in refused:
                where = _sizes([point.key for point in group], findings.kernels[series.kernel])
                subject = f"{label(series, findings)} {series.kernel} {series.dtype}"
                lines.append(f"{status}: {subject}{where}: {group[0].reason}")
    if sizes := ", ".join(f"{name} at {size:,}" for name, size in for_gpus):
        lines.append(f"{Status.SKIPPED} on the CPU and with transfers: {sizes}: {ONLY_ON_A_GPU}")
    return lines


def repeats_its_library(point: Point, findings: Findings) -> bool:
    """Tell whether a switch has no time at a point for a cause that its library shows too."""
    library = findings.backends[point.key.backend].switch_of
    plain = findings.points.get(point.key._replace(backend=library or ""))
    if plain is None or plain.status is not point.status or point.status.is_timed:
        return False
    return point.reason == plain.reason or not point.status.is_fault


def wrong_variants(points: Iterable[Point], findings: Findings) -> dict[str, list[Point]]:
    """Return the wrong points of each of a user's variants that is right at none of `points`."""
    wrong, right = defaultdict(list), set()
    for point in points:
        if point.status.is_timed:
            right.add(point.key.kernel)
        elif point.status is Status.WRONG and findings.kernels[point.key.kernel].variant_of:
            wrong[point.key.kernel].append(point)
    return {name: own for name, own in wrong.items() if name not in right}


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


def _sizes(keys: list[Key], traits: KernelTraits) -> str:
    more = f" and {len(keys) - 1} more up to {keys[-1].size:,}" if len(keys) > 1 else ""
    return at_size(keys[0].size, traits) + more
