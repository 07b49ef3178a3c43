"""Run NPBench's kernels in child processes. Prints a table of the kernels to stderr."""

import argparse
import math
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from statistics import geometric_mean

import msgspec
from msgspec.structs import replace

from arraybench.adapter.base import Unavailable

from ..common import Row
from .checkout import kernel_names
from .messages import FEW_STEPS, MANY_STEPS, ONLY_OPEN, TIME_LOOP, Finding, Request

# How many of all the kernels each backend must run.
_MUST_RUN = {
    "numba": 48,
    "jax-cpu": 42,
    "torch-cpu": 49,
    "jax-gpu": 42,
    "torch-gpu": 47,
    "cupy": 53,
}
_MOST_RATIO, _FAR_BEHIND = 1.5, 3
_HEADINGS = (
    *("kernel", "backend", "status", "edits", "compile, s", "port's compile, s", "NumPy, ms"),
    *("time, ms", "port, ms", "time / port", "note"),
)
_Findings = dict[str, Finding]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of this part."""
    group = parser.add_argument_group("npbench, which reads the checkout that NPBENCH names")
    group.add_argument("--kernels", help="names with commas between them (default: all)")
    group.add_argument("--backends", default=",".join(_MUST_RUN), help="default: %(default)s")
    group.add_argument("--size", choices=("S", "M"), default="S", help="one of NPBench's sizes")
    group.add_argument("--jobs", type=int, default=1, help="children that prepare side by side")
    group.add_argument("--limit", type=float, default=120, help="seconds for one child's own work")


def measure(options: argparse.Namespace) -> Iterator[Row]:
    """Yield how many kernels each backend runs, and their times beside NumPy's and the ports'."""
    known = kernel_names()
    kernels = options.kernels.split(",") if options.kernels else known
    if unknown := sorted(set(kernels) - set(known)):
        raise Unavailable(f"the checkout has no kernel {', '.join(unknown)}")
    print("|", " | ".join(_HEADINGS), "|\n" + "| --- " * len(_HEADINGS) + "|", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        usual = Request(ONLY_OPEN, "numpy", options.size, options.limit, folder)
        backends = [name for name in options.backends.split(",") if _opens(usual, name)]
        if not backends:
            return
        on_numpy = _run_all([replace(usual, kernel=name) for name in kernels], options.jobs, {})
        trials = {name: each.trial for name, each in on_numpy.items() if each.status == "ok"}
        for backend in backends:
            own = replace(usual, backend=backend)
            requests = [replace(own, kernel=name, trial=trial) for name, trial in trials.items()]
            found = _run_all(requests, options.jobs, on_numpy)
            least = _MUST_RUN.get(backend, -math.inf) if kernels == known else -math.inf
            yield from _rows(f"NPBench {options.size}, {backend}", found, on_numpy, least)
            if backend.startswith("jax"):
                yield _time_loop_row(backend, _run(replace(own, kernel=TIME_LOOP)))


def _opens(request: Request, backend: str) -> bool:
    opened = _run(replace(request, backend=backend))
    if opened.status != "ok":
        print(f"npbench on {backend}: not measured: {opened.note}", file=sys.stderr)
    return opened.status == "ok"


def _run_all(requests: list[Request], jobs: int, on_numpy: _Findings) -> _Findings:
    found = {}
    pool = ThreadPoolExecutor(jobs)
    try:
        running = {pool.submit(_run, request): request for request in requests}
        for future in as_completed(running):
            request = running[future]
            finding = found[request.kernel] = future.result()
            if request.backend != "numpy" or finding.status != "ok":
                _print_kernel(request, finding, on_numpy.get(request.kernel, finding))
    finally:
        pool.shutdown(cancel_futures=True)
    return dict(sorted(found.items()))


def _run(request: Request) -> Finding:
    """Run one child, and once more without the port if the port is what stopped it."""
    with tempfile.NamedTemporaryFile(dir=request.folder) as file:
        words = "-m", f"{__package__}.child", msgspec.json.encode(request).decode(), file.name
        root = Path(__file__).parents[3]
        done = subprocess.run([sys.executable, *words], cwd=root, capture_output=True, text=True)
        finding = msgspec.json.decode(Path(file.name).read_bytes() or b"{}", type=Finding)
    if not finding.step:
        return finding
    is_late = done.returncode == -signal.SIGALRM
    last_words = (done.stderr.strip().splitlines() or [f"exit code {done.returncode}"])[-1]
    cause = f"over {request.limit_s:g} s" if is_late else last_words
    if finding.step == "port":
        again = _run(replace(request, with_port=False))
        return replace(again, note=again.note or f"the port was stopped: {cause}")
    return replace(
        finding, status="timeout" if is_late else "failed", note=f"{finding.step}: {cause}"
    )


def _print_kernel(request: Request, finding: Finding, on_numpy: Finding) -> None:
    times = (on_numpy.seconds, finding.seconds, finding.port_seconds)
    figures = [finding.compile_s, finding.port_compile_s]
    figures += [*(each and 1000 * each for each in times), _to_port(finding)]
    cells = [request.kernel, request.backend, finding.status, str(finding.edits)]
    cells += [f"{float(f'{each:.3g}'):g}" if each else "" for each in figures]
    print("|", " | ".join([*cells, finding.note[:160]]), "|", file=sys.stderr, flush=True)


def _to_port(finding: Finding) -> float | None:
    return finding.seconds and finding.port_seconds and finding.seconds / finding.port_seconds


def _rows(title: str, found: _Findings, on_numpy: _Findings, least: float) -> Iterator[Row]:
    ran = {name: each for name, each in found.items() if each.status == "ok"}
    edited = sum(each.edits > 0 for each in ran.values())
    faster = sum((each.seconds or 0) < (on_numpy[name].seconds or 0) for name, each in ran.items())
    counts = {"run": len(ran), "run as they are": len(ran) - edited, "run with edits": edited}
    for what, count in (counts | {"beat NumPy": faster}).items():
        bound = least if what == "run" else -math.inf
        yield Row(f"{title}: {what}", f"{count} of {len(on_numpy)}", "", count, bound, unit="")
    ratios = {name: ratio for name, each in ran.items() if (ratio := _to_port(each))}
    if not ratios:
        return
    # Those that run as they are would hide the cost of translation, so the rest also have a row.
    translated = {name: ratio for name, ratio in ratios.items() if ran[name].edits}
    for what, own in (("all", ratios), ("those with edits", translated)):
        if own:
            mean, measured = geometric_mean(own.values()), f"{len(own)} kernels"
            yield Row(f"{title}: time / port's, {what}", measured, "ports", mean, most=_MOST_RATIO)
    behind = [f"{name} {ratio:.1f}×" for name, ratio in ratios.items() if ratio > _FAR_BEHIND]
    what = f"{title}: beyond {_FAR_BEHIND}× of the port"
    yield Row(what, ", ".join(behind) or "none", "", len(behind), unit="")


def _time_loop_row(backend: str, finding: Finding) -> Row:
    what = f"{backend}: compiling a time loop of {MANY_STEPS:,} steps, against {FEW_STEPS}"
    if finding.loop_compile_s is None:
        return Row(what, finding.note, "", math.inf, most=2)
    few, many = finding.loop_compile_s
    return Row(what, f"{many:.3f} s", f"{few:.3f} s", many / few, most=2)
