"""Rebuild the selection, options and code of a run from its record, so that it can be resumed."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from arraybench.adapter.registry import backend_names
from arraybench.dtypes import DTYPES, OTHER_DTYPES, dtypes_meant
from arraybench.errors import InputError
from arraybench.modes import RESIDENT
from arraybench.results.model import Key, Run
from arraybench.results.reader import read_run
from arraybench.results.schedule import Schedule
from arraybench.runner.kernel_info import BUILT_IN
from arraybench.runner.plan import RunOptions
from arraybench.runner.resume_checks import CannotResume
from arraybench.runner.schedule import OPTIONS, planned_points
from arraybench.selection import RawSelection
from arraybench.user.source import Source, from_targets

# How each option that a record fixes is typed.
_FLAGS = {
    "rounds": "--rounds",
    "timeout_s": "--timeout",
    "threads": "--threads",
    "telemetry": "--telemetry",
    "translates": "--no-translate",
}


def recorded_source(path: Path) -> Source:
    """Return the functions that a record's `compare` was given, if they are in files."""
    run, schedule = _read(path)
    if (origin := run.header.origin) is None:
        raise InputError(f"{path} is of built-in kernels; resume it with `arraybench run`")
    # A record is data, so it may not choose an installed module to run.
    if not schedule.targets or not all(_is_in_a_file(each) for each in schedule.targets):
        raise InputError(
            f"{path} is of functions that are in no file here; repeat the call or the command "
            "that began it, in the same folder, and add the record to resume"
        )
    source = from_targets(((None, each) for each in schedule.targets), origin.args)
    return replace(source, variants=schedule.variants, parameters=schedule.parameters)


def as_recorded(
    path: Path, typed: RawSelection, options: RunOptions, source: Source | None
) -> tuple[RawSelection, RunOptions]:
    """Return a record's selection and options. Any that were given again must agree with it."""
    run, schedule = _read(path)
    header, keys = run.header, planned_points(schedule)
    if bool(header.origin) != bool(source):
        command = "compare" if header.origin else "run"
        raise InputError(f"{path} was begun by `arraybench {command}`; resume it with that command")
    if source and _variants_and_parameters(source) != _variants_and_parameters(schedule):
        raise CannotResume(path, "it has other variants or --param", "give the same, or ")
    _check_selection(path, run, keys, typed)
    recorded: dict[str, Any] = {name: schedule.options[name] for name in OPTIONS}
    recorded |= {"rounds": header.rounds, "timeout_s": header.timeout_s}
    recorded |= {"threads": header.threads_asked, "translates": header.translates}
    for name, flag in _FLAGS.items():
        is_given = getattr(options, name) != getattr(RunOptions, name)
        is_given |= name == "rounds" and options.rounds_named
        if (
            is_given
            and getattr(options, name) != recorded[name]
            and (source or name != "translates")
        ):
            raise CannotResume(path, f"{flag} differs from its own", f"leave out {flag}, or ")
    sizes = sorted({key.size for key in keys}) if recorded.pop("sizes_named") else None
    selection = RawSelection(dtype=schedule.dtypes or None, sizes=sizes, points=keys)
    return selection, replace(options, **recorded, run_id=header.id, commit=header.commit)


def _read(path: Path) -> tuple[Run, Schedule]:
    run = read_run(path)
    if run.script:
        raise InputError(
            f"{path} is of `arraybench advise`, which keeps no captured data; run that again"
        )
    if run.schedule is None or not run.schedule.options.keys() >= set(OPTIONS):
        raise CannotResume(path, "it does not say what was to be measured, as older records do not")
    return run, run.schedule


def _is_in_a_file(target: str) -> bool:
    file = target.rpartition(":")[0] or target
    return file.endswith(".py") and Path(file).is_file()


def _variants_and_parameters(given: Source | Schedule) -> tuple[object, ...]:
    return given.variants, given.parameters


def _check_selection(path: Path, run: Run, keys: tuple[Key, ...], typed: RawSelection) -> None:
    if typed.points is not None:
        if set(typed.points) != set(keys):
            raise CannotResume(path, "it is of other points")
        return
    kernels = run.header.kernels if run.header.origin else BUILT_IN.infos
    chosen = typed.read(backend_names(on_request=True), kernels, {**DTYPES, **OTHER_DTYPES})
    sized = [key for key in keys if not run.traits(key.kernel).has_one_size]
    dtypes = {key.dtype for key in keys}
    parts: dict[str, tuple[Any, set[Any]]] = {
        "--backend": (chosen.backends, {key.backend for key in keys}),
        "--kernel": (chosen.kernels, {key.kernel for key in keys}),
        "--dtype": (chosen.dtypes and dtypes_meant(chosen.dtypes, dtypes), dtypes),
        # --explain adds the resident mode.
        "--mode": (chosen.modes and {RESIDENT, *chosen.modes}, {RESIDENT, *(k.mode for k in keys)}),
        "--sizes": (sized and chosen.sizes, {key.size for key in sized}),
    }
    for flag, (given, own) in parts.items():
        if given not in ((), []) and set(given) != own:
            raise CannotResume(path, f"{flag} differs from its own", f"leave out {flag}, or ")
