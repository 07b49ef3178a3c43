"""Carry out `advise`: profile a script, measure its captured calls, and check the advice."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from arraybench import units
from arraybench.adapter.registry import backend_names, load_backend
from arraybench.analysis.advice import advise
from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.candidates import (
    callees_first,
    chosen_captures,
    transfers_of,
    why_not_measured,
)
from arraybench.analysis.program_time import Prediction
from arraybench.errors import InputError
from arraybench.modes import RESIDENT
from arraybench.printable import note
from arraybench.privacy import one_line
from arraybench.results.disk_space import check_disk_space
from arraybench.results.model import Origin, Run
from arraybench.results.reader import read_run
from arraybench.results.script import Check, Ending, FunctionProfile
from arraybench.results.writer import RecordWriter
from arraybench.runner.kernel_info import KernelSet
from arraybench.runner.plan import Plan, RunOptions, expand
from arraybench.runner.script_process import Input, ScriptRunner
from arraybench.runner.sweep import run_sweep
from arraybench.runner.user_kernels import load_kernels
from arraybench.script_protocol import Observed, RunScript, Swap
from arraybench.selection import RawSelection
from arraybench.session import ProgressDisplay
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.system.lock import machine_lock
from arraybench.user.source import Source
from arraybench.user.targets import Target

# The trial of a function traces its memory, which slows a Python loop severalfold.
_CALLS_IN_A_TIMEOUT = 20
# Up to this many values for each shape, an integer is taken for a setting and not for a counter.
_FEW = 12


@dataclass(frozen=True)
class AdviseOptions:
    """What `advise` does with a script, beside the options of any run."""

    backends: Sequence[str] | None
    checks: bool
    # The file descriptor for the script's own output.
    script_output: int


def advise_on(
    script: RunScript,
    own: AdviseOptions,
    options: RunOptions,
    progress: ProgressDisplay,
    path: Path,
) -> Run:
    """Write and return the record of a script. After Ctrl-C, it has what was learnt until then."""
    named = RawSelection(own.backends).read(backend_names(on_request=True), ()).backends
    backends = list(dict.fromkeys([NUMPY, *(named or backend_names(switches=True))]))
    check_disk_space(path)
    limit = limit_threads(options.threads)
    limit = replace(limit, variables=limit.variables | options.devices)
    with machine_lock(), scratch_folder() as folder:
        runner = ScriptRunner(
            limit, Input(folder / "input" if own.checks else None), own.script_output
        )
        _announce(script, own.checks)
        observed = runner.profile(script, folder / "captures")
        profile, kernels = observed.profile, _kernel_set(observed, [])
        longest_s = max((f.seconds / f.calls for f in profile.functions if not f.reason), default=0)
        if options.limits_to_script:
            options = replace(
                options, timeout_s=max(options.timeout_s, _CALLS_IN_A_TIMEOUT * longest_s)
            )
        options = replace(options, script=profile, ceilings=False, narrows=False)
        is_interrupted = profile.ending is Ending.INTERRUPTED
        try:
            kernels = kernels if is_interrupted else _tried(observed, options)
        except KeyboardInterrupt:
            is_interrupted = True
            for function in profile.functions:
                function.sizes, function.size_seconds = [], []
        profile.transfers = list(transfers_of(profile, observed.calls))
        keys = expand(backends, modes=[RESIDENT], infos=kernels.infos)
        with suppress(KeyboardInterrupt), progress as show:
            run_sweep(Plan(keys, kernels, **vars(options)), path, show if keys else lambda _: None)
        run = read_run(path)
        if (
            own.checks
            and profile.ending is Ending.FINISHED
            and not is_interrupted
            and not _was_stopped(run)
        ):
            check = _check(run, script, runner, observed, kernels, folder / "check")
            RecordWriter(path, resumes=False).add("check", check)
    return read_run(path)


def _was_stopped(run: Run) -> bool:
    return run.seconds is None and run.left_open is None


def _announce(script: RunScript, checks: bool) -> None:
    times = "twice, and so write its files twice, if there is advice to check" if checks else "once"
    note(
        f"arraybench will run {script.label} {times}. It keeps up to "
        f"{units.memory(script.capture_bytes)} of arguments in a private folder until it ends."
    )


def _tried(observed: Observed, options: RunOptions) -> KernelSet:
    """Try the functions that are worth measuring on NumPy, and give every other one a reason."""
    profile, measured, sets = observed.profile, list[FunctionProfile](), []
    for function in callees_first(profile):
        function.reason = why_not_measured(profile, function, measured)
        if function.reason:
            continue
        share = units.percent(function.seconds / profile.seconds)
        note(f"Trying {function.name}, which takes {share} of the time")
        captures = chosen_captures(function, observed.definitions[function.name].captures)
        files = {function.name: [(each.size, each.path) for each in captures]}
        target = Target(profile.label, name=function.name)
        source = Source(
            [target],
            search_path=observed.search_path,
            texts=observed.texts,
            captures=files,
            counting=[function.name]
            * (function.signature_count > _FEW * max(1, function.shape_count)),
        )
        try:
            sets.append(load_kernels(source, options))
        except InputError as error:
            function.reason = one_line(
                f"it cannot be replayed, since {str(error).partition('; ')[0]}"
            )
            continue
        function.sizes = [each.size for each in captures]
        function.size_seconds = [each.seconds for each in captures if each.seconds]
        measured.append(function)
    return _kernel_set(observed, sets)


def _kernel_set(observed: Observed, sets: Sequence[KernelSet]) -> KernelSet:
    """Join the kernels that were tried one by one."""
    infos = {name: info for each in sets for name, info in each.infos.items()}
    sources = [each.source for each in sets if each.source]
    source = Source(
        [target for each in sources for target in each.targets],
        search_path=observed.search_path,
        texts=observed.texts,
        trials={name: trial for each in sources for name, trial in each.trials.items()},
        counting=[name for each in sources for name in each.counting],
        captures={name: files for each in sources for name, files in each.captures.items()},
    )
    digest = hashlib.sha256(repr(sorted(observed.texts.values())).encode()).hexdigest()[:16]
    loops = [name for name, info in infos.items() if info.traits.loops]
    return KernelSet(
        infos, tuple(infos), source, Origin(observed.profile.label, [], digest, {}, loops)
    )


def _check(
    run: Run,
    script: RunScript,
    runner: ScriptRunner,
    observed: Observed,
    kernels: KernelSet,
    folder: Path,
) -> Check:
    """Run the script again with the advice followed, unless that is to change nothing."""
    profile = observed.profile
    if (chosen := advise(run).chosen) is None:
        return Check(NUMPY, profile.seconds, profile.wall_seconds)
    swaps = _swaps(chosen, observed, kernels)
    variables: dict[str, str] = {}
    for name in sorted({swap.backend for swap in swaps}):
        (cache := folder / name).mkdir(parents=True)
        variables |= load_backend(name).environment(cache)
    names = ", ".join(f"{swap.name} on {swap.backend}" for swap in swaps)
    note(f"Running {script.label} a second time, with {names}")
    request = RunScript(
        script.argv, script.is_module, script.label, 0, swaps, chosen.library, run.header.translates
    )
    return runner.check(request, folder, variables)


def _swaps(chosen: Prediction, observed: Observed, kernels: KernelSet) -> list[Swap]:
    assert kernels.source is not None
    functions = {each.name: each for each in observed.profile.functions}
    swaps = []
    for port in (move.port for move in chosen.moves):
        name, function = port.function, functions[port.function]
        place = observed.definitions[name].path, function.line
        dtype, trial = kernels.infos[name].dtypes[0], dict(kernels.source.trials[name])
        swaps.append(
            Swap(name, *place, port.backend, dtype, trial, function.calls, function.type_count)
        )
    return swaps
