"""Carry out `advise`: profile a script, measure its captured calls, and check the advice."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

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
from arraybench.runner.budget import BudgetSpent
from arraybench.runner.kernel_info import KernelSet
from arraybench.runner.plan import Plan, RunOptions, expand
from arraybench.runner.script_process import Input, ScriptRunner
from arraybench.runner.sweep import run_sweep
from arraybench.runner.user_kernels import load_kernels
from arraybench.script_protocol import NO_SUCH_MODULE, Observed, RunScript, Swap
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
_INTERRUPTED = "the run was interrupted before it was measured"
# What follows an error's place and type may be the script's data, unless the words are ours.
_ERROR_MESSAGE = re.compile(r"(line \d+(?: \(`.*?`\))?: \w+): (?!it uses a|a replay may).*", re.S)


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
        profile = observed.profile
        if profile.cause == NO_SUCH_MODULE:
            raise InputError(
                f"Python cannot run -m {script.label}; check the name, and start in the folder "
                "that holds its package"
            )
        longest_s = max((f.seconds / f.calls for f in profile.functions if not f.reason), default=0)
        if options.limits_to_script:
            options = replace(
                options, timeout_s=max(options.timeout_s, _CALLS_IN_A_TIMEOUT * longest_s)
            )
        options = replace(options, script=profile, ceilings=False, narrows=False)
        kernels, why_stopped = None, _INTERRUPTED
        try:
            if profile.ending is not Ending.INTERRUPTED:
                kernels = _measure(observed, backends, options, progress, path)
        except KeyboardInterrupt:
            note("Interrupted. The answer has only what was measured until now.")
        except BudgetSpent:
            why_stopped = "the budget was spent before it was measured; raise --budget"
        if not path.exists():
            _save_profile_alone(observed, why_stopped, options, path)
        if own.checks and kernels and profile.ending is Ending.FINISHED:
            check = _check(read_run(path), script, runner, observed, kernels, folder / "check")
            RecordWriter(path, resumes=False).add("check", check)
    return read_run(path)


def _measure(
    observed: Observed,
    backends: list[str],
    options: RunOptions,
    progress: ProgressDisplay,
    path: Path,
) -> KernelSet:
    """Try the functions and then measure them, all within one budget."""
    began = monotonic()
    kernels = _tried(observed, options)
    observed.profile.transfers = list(transfers_of(observed.profile, observed.calls))
    keys = expand(backends, modes=[RESIDENT], infos=kernels.infos)
    plan = Plan(keys, kernels, trial_s=monotonic() - began, **vars(options))
    try:
        with progress as show:
            run_sweep(plan, path, show if keys else lambda _: None)
    except InputError:
        # A sweep keeps no record if its budget ends while the backends start.
        if monotonic() - began > options.budget_s and not path.exists():
            raise BudgetSpent from None
        raise
    return kernels


def _save_profile_alone(observed: Observed, reason: str, options: RunOptions, path: Path) -> None:
    """Write the record of a run that was stopped before it had measured anything."""
    profile = observed.profile
    profile.transfers = []
    for function in profile.functions:
        function.sizes, function.size_seconds = [], []
        function.reason = function.reason or reason
    options = replace(options, budget_s=math.inf)
    run_sweep(Plan((), _kernel_set(observed, []), **vars(options)), path)


def _announce(script: RunScript, checks: bool) -> None:
    times = "twice, and so write its files twice, if there is advice to check" if checks else "once"
    note(
        f"arraybench will run {script.label} {times}. It keeps up to "
        f"{units.memory(script.capture_bytes)} of arguments in a private folder until it ends."
    )


def _tried(observed: Observed, options: RunOptions) -> KernelSet:
    """Try the functions that are worth measuring on NumPy, and give every other one a reason."""
    profile, measured, sets = observed.profile, list[FunctionProfile](), []
    deadline = monotonic() + options.budget_s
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
            sets.append(load_kernels(source, replace(options, budget_s=deadline - monotonic())))
        except InputError as error:
            note(f"It cannot be replayed: {error}")
            cause = _ERROR_MESSAGE.sub(r"\1", str(error))
            # The remedy after the quoted line is meant for users of `compare`.
            cause = re.sub(r"; [^`]*$", "", cause)
            function.reason = one_line(f"it cannot be replayed, since {cause}")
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
        swaps.append(Swap(name, *place, port.backend, dtype, trial, function.calls))
    return swaps
