"""What `arraybench run` and `arraybench report` do. Each returns the exit code."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arraybench.adapter.registry import backend_names
from arraybench.analysis.verdicts import Findings, Series, analyse
from arraybench.cli.options import Selection, parse_names, parse_sizes
from arraybench.errors import InputError
from arraybench.kernels import KERNELS
from arraybench.measure.machine import describe_machine
from arraybench.measure.plan import DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S, Plan, check_timeout, expand
from arraybench.measure.sweep import run_sweep
from arraybench.report.exports import to_csv, to_json, to_markdown
from arraybench.report.page import to_html
from arraybench.report.progress import show_progress
from arraybench.report.terminal import print_report, to_text
from arraybench.results.model import MODES
from arraybench.results.reader import is_record, read_run, read_runs
from arraybench.results.writer import RUNS_FOLDER, new_run_id

_RENDERERS = {"json": to_json, "csv": to_csv, "markdown": to_markdown, "html": to_html}


@dataclass(frozen=True)
class Typed:
    """The selection options before they are read."""

    backend: list[str] | None
    kernel: list[str] | None
    dtype: list[str] | None
    mode: list[str] | None
    sizes: list[str] | None

    def read(self, backends: Iterable[str], kernels: Iterable[str]) -> Selection:
        dtypes = sorted({name for kernel in KERNELS.values() for name in kernel.computation.dtypes})
        return Selection(
            parse_names("--backend", self.backend, backends),
            parse_names("--kernel", self.kernel, kernels),
            parse_names("--dtype", self.dtype, dtypes),
            parse_names("--mode", self.mode, MODES),
            parse_sizes(self.sizes),
        )


def run(
    typed: Typed, rounds: int | None, timeout: float | None, output: Path | None, form: str
) -> int:
    plan = _plan(typed, rounds or DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S if timeout is None else timeout)
    machine, run_id = describe_machine(), new_run_id()
    output = output.expanduser() if output else RUNS_FOLDER / f"{run_id}.jsonl"
    try:
        with show_progress(bar=sys.stderr.isatty()) as show:
            run_sweep(plan, output, run_id=run_id, machine=machine, show=show)
    except KeyboardInterrupt:
        _note(f"Interrupted. The finished points are in {output}")
        return 130
    record = read_run(output)
    if not record.points:
        output.unlink()
        raise InputError("no selected backend has that mode; CPU backends have resident only")
    machines = analyse([record])
    _emit(machines, form, None)
    _note(f"Saved {output}")
    return _exit_code(machines)


def _plan(typed: Typed, rounds: int, timeout: float) -> Plan:
    check_timeout(timeout, "--timeout")
    installed = backend_names()
    if not installed:
        raise InputError("no backend is installed; run `pip install -e .` in the checkout")
    chosen = typed.read(installed, KERNELS)
    keys = expand(
        chosen.backends or installed, chosen.kernels, chosen.dtypes, chosen.modes, chosen.sizes
    )
    if not keys:
        raise InputError("no selected kernel has that dtype; float16 is for matmul only")
    return Plan(keys, rounds, timeout, sizes_named=bool(chosen.sizes))


def report(paths: list[Path], typed: Typed, form: str, output: Path | None) -> int:
    defaults = [folder for folder in (Path("results"), RUNS_FOLDER) if folder.is_dir()]
    runs = read_runs([path.expanduser() for path in paths] or defaults, warn=_note)
    if not runs:
        where = ", ".join(map(str, paths)) or f"results/ or {RUNS_FOLDER}/"
        raise InputError(f"no run records in {where}; name one, or make one with `arraybench run`")
    chosen = typed.read(
        dict.fromkeys(name for run in runs for name in run.backends),
        dict.fromkeys(key.kernel for run in runs for key in run.points),
    )
    # Baselines must outlast the selection of backends, kernels and modes.
    comparable = Selection((), (), chosen.dtypes, (), chosen.sizes)
    machines = [_narrow(each, chosen) for each in analyse(map(comparable.of, runs))]
    machines = [findings for findings in machines if findings.points]
    if not machines:
        raise InputError("these runs hold no such point; widen the selection")
    _emit(machines, form, output and output.expanduser())
    return _exit_code(machines)


def _narrow(findings: Findings, chosen: Selection) -> Findings:
    points = {key: point for key, point in findings.points.items() if chosen.holds(key)}
    kept = {Series.of(key) for key in points}
    verdicts = [verdict for verdict in findings.verdicts if verdict.series in kept]
    return replace(findings, points=points, verdicts=verdicts)


def _emit(machines: Sequence[Findings], form: str, output: Path | None) -> None:
    if output is None and form not in _RENDERERS:
        print_report(machines, sys.stdout)
        return
    # An export is UTF-8 whatever the console is, since it is usually redirected to a file.
    content = _RENDERERS.get(form, to_text)(machines).encode("utf-8", "replace")
    if output is None:
        sys.stdout.buffer.write(content)
        return
    try:
        if output.suffix == ".jsonl" or (output.is_file() and is_record(output)):
            raise InputError(f"{output} is or looks like a run record; name another file")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}; name another file") from error
    _note(f"Wrote {output}")


def _exit_code(machines: Sequence[Findings]) -> int:
    points = (point for findings in machines for point in findings.points.values())
    return int(any(point.status.is_fault for point in points))


def _note(message: str) -> None:
    print(message, file=sys.stderr)
