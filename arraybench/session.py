"""From options to a saved run, of the built-in kernels or of a user's."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from arraybench.adapter.nvidia import read_driver
from arraybench.adapter.registry import backend_names
from arraybench.cli.output import note
from arraybench.errors import InputError
from arraybench.kernels import GROUPS
from arraybench.modes import RESIDENT
from arraybench.results.disk_space import check_disk_space
from arraybench.results.model import Run
from arraybench.results.reader import read_run
from arraybench.results.writer import RUNS_FOLDER, new_run_id, where_saved
from arraybench.runner.kernel_info import BUILT_IN
from arraybench.runner.plan import (
    DEFAULT_ROUNDS,
    DEFAULT_TIMEOUT_S,
    Plan,
    check_timeout,
    expand,
    telemetry_level,
)
from arraybench.runner.progress import Progress
from arraybench.runner.sweep import run_sweep
from arraybench.runner.user_kernels import brief
from arraybench.selection import RawSelection, parse_names, split_words
from arraybench.system.gpu_selection import choose_devices, names_several
from arraybench.system.lock import machine_lock
from arraybench.system.metadata import describe_machine
from arraybench.user.source import Source

_REPORT_SUFFIXES = (".html", ".htm", ".csv", ".md")


ProgressDisplay = AbstractContextManager[Callable[[Progress], None]]


@dataclass(frozen=True)
class RunOptions:
    rounds: int
    timeout_s: float
    threads: int | None
    output: Path | None
    # The variables that choose the cards.
    devices: dict[str, str]
    telemetry: str
    explains: bool


def rounds_of(rounds: int | None, quick: bool) -> int | None:
    if quick and rounds not in (None, 1):
        raise InputError("--quick means one round; give either it or --rounds")
    return 1 if quick else rounds


def how_of(
    rounds: int | None,
    timeout: float | None,
    threads: int | None,
    output: Path | None,
    device: list[str] | None,
    telemetry: str | None = None,
    explains: bool = False,
) -> RunOptions:
    return RunOptions(
        rounds or DEFAULT_ROUNDS,
        check_timeout(DEFAULT_TIMEOUT_S if timeout is None else timeout, "--timeout"),
        threads,
        output,
        choose_devices(split_words("--device", device)),
        telemetry_level(telemetry),
        explains,
    )


def measure(
    typed: RawSelection, how: RunOptions, source: Source | None, progress: ProgressDisplay
) -> tuple[Run, Path]:
    if names_several(how.devices):
        raise InputError("--device names several cards; give one, or use `arraybench scaling`")
    if source and how.output and how.output.suffix.lower() in _REPORT_SUFFIXES:
        raise InputError(
            f"--output names the run record, and {how.output.name} looks like a report; "
            "end it in .jsonl, or redirect the report with --format html > page.html"
        )
    check_disk_space(_record_path(how, new_run_id()))
    return carry_out(_plan(typed, how, source), how, progress)


def _record_path(how: RunOptions, run_id: str) -> Path:
    return how.output.expanduser() if how.output else RUNS_FOLDER / f"{run_id}.jsonl"


def carry_out(plan: Plan, how: RunOptions, progress: ProgressDisplay) -> tuple[Run, Path]:
    plan = replace(
        plan,
        rounds=how.rounds,
        timeout_s=how.timeout_s,
        threads=how.threads,
        devices=how.devices,
        telemetry=how.telemetry,
        explains=how.explains,
    )
    machine, run_id = describe_machine(devices=how.devices), new_run_id()
    output = _record_path(how, run_id)
    # Here too, so that nobody waits for their turn only to be refused.
    check_disk_space(output, len(plan.keys), plan.rounds)
    try:
        with machine_lock(), progress as show:
            run_sweep(plan, output, run_id=run_id, machine=machine, show=show)
    except KeyboardInterrupt:
        note(f"Interrupted. {where_saved(output)}")
        raise
    record = read_run(output)
    if not record.points:
        output.unlink()
        raise InputError("no selected backend has that mode; CPU backends have resident only")
    return record, output


def _plan(typed: RawSelection, how: RunOptions, source: Source | None) -> Plan:
    installed = backend_names(on_request=True)
    if not installed:
        raise InputError("no backend is installed; run `pip install -e .` in the checkout")
    # A user's kernels are known only once their file has been run.
    chosen = replace(typed, kernel=None if source else typed.kernel).read(installed, BUILT_IN)
    briefing = None
    if source:
        # The survey times the functions too.
        with machine_lock():
            briefing = brief(
                source,
                lambda names: parse_names("--kernel", typed.kernel, names) or names,
                chosen.sizes,
                has_gpu=bool((driver := read_driver()) and driver.gpus),
                timeout_s=how.timeout_s,
                threads=how.threads,
            )
    kernel_infos = briefing.kernel_infos if briefing else BUILT_IN
    backends = chosen.backends or backend_names()
    kernels = chosen.kernels or (() if source else GROUPS["core"])
    # Only a resident call tells a round trip's work from its transfers.
    modes = (
        dict.fromkeys((RESIDENT, *chosen.modes)) if how.explains and chosen.modes else chosen.modes
    )
    keys = expand(backends, kernels, chosen.dtypes, modes, chosen.sizes, kernel_infos)
    if not keys:
        offered = ", ".join(
            sorted({dtype for each in kernel_infos.values() for dtype in each.dtypes})
        )
        halves = "float16 is for --kernel matmul only, and bfloat16 for matmul_bf16"
        remedy = f"choose from {offered}" if source else halves
        raise InputError(f"no selected kernel has that dtype; {remedy}")
    return Plan(keys, sizes_named=bool(chosen.sizes), briefing=briefing)
