"""Write down what a run is to measure, and check that a resumed run would measure the same."""

import hashlib
from dataclasses import astuple, replace
from importlib.util import find_spec
from pathlib import Path

from arraybench.analysis.environment import Difference, differences
from arraybench.errors import InputError
from arraybench.results.model import BackendInfo, Header, Key, Run
from arraybench.results.schedule import Schedule, grids_of
from arraybench.runner.plan import Plan

# The options of a plan that a record's header does not hold.
OPTIONS = ("sizes_named", "rounds_named", "narrows", "telemetry", "ceilings", "explains")
# These only read a record, or start a run.
_NOT_MEASURING = ("report", "cli", "asv", "cluster", "doctor")
_MOST_NAMED = 3


class CannotResume(InputError):
    """A record cannot be continued, and a new run is the remedy."""

    def __init__(self, path: Path, cause: str, remedy: str = "") -> None:
        super().__init__(f"{path} cannot be resumed: {cause}; {remedy}start a new run")
        self.cause = cause


def schedule_of(plan: Plan) -> Schedule:
    """Describe a plan for its record."""
    options = {name: getattr(plan, name) for name in OPTIONS}
    schedule = Schedule(_code_digest(), plan.backends(), grids_of(plan.keys), options)
    if (source := plan.kernel_set.source) is None:
        return schedule
    words = (":".join(filter(None, (each.label, each.attribute))) for each in source.targets)
    return replace(
        schedule,
        targets=[] if source.pickled else list(words),
        variants=source.variants,
        parameters=source.parameters,
        dtypes=source.dtypes,
    )


def planned_points(schedule: Schedule) -> tuple[Key, ...]:
    """List the points of a schedule, with the backends in their first order."""
    keys = [
        Key(backend, grid.kernel, dtype, size, mode)
        for grid in schedule.grids
        for backend, dtype, mode in grid.series
        for size in grid.sizes
    ]
    return tuple(key for name in schedule.backends for key in keys if key.backend == name)


def seconds_so_far(run: Run) -> float:
    """Return how long a run has taken, or after an interruption, how long its passes did."""
    return run.left_open.seconds if run.left_open else sum(each.seconds for each in run.passes)


def check_setup(path: Path, earlier: Run, header: Header) -> None:
    """Refuse a record of other hardware, settings or code than `header` describes."""
    if earlier.schedule is None or earlier.schedule.code != _code_digest():
        raise CannotResume(path, "arraybench's own code has changed since", "restore it, or ")
    machine = replace(header.machine, name=earlier.header.machine.name)
    _refuse(path, differences(Run(earlier.header), Run(replace(header, machine=machine))))


def check_backends(path: Path, earlier: Run, described: list[BackendInfo]) -> None:
    """Refuse a record whose backends had other devices, versions, settings or adapters."""
    now = {info.name: info for info in described if info.name in earlier.backends}
    _refuse(path, differences(Run(earlier.header, earlier.backends), Run(earlier.header, now)))
    for name in (name for name, info in now.items() if info.code != earlier.backends[name].code):
        raise CannotResume(path, f"the code of {name}'s adapter has changed", "restore it, or ")


def _refuse(path: Path, changes: list[Difference]) -> None:
    words = [
        "your code or its data has changed"
        if what == "code"
        else f"{what} was {old or 'absent'} and is now {new or 'absent'}"
        for what, old, new in map(astuple, changes[:_MOST_NAMED])
    ]
    if words:
        raise CannotResume(path, ", and ".join(words), "restore that, or ")


def _code_digest() -> str:
    """Hash the files of arraybench that take part in measuring."""
    package = Path(__file__).parents[1]
    files = {f for f in package.rglob("*") if f.relative_to(package).parts[0] not in _NOT_MEASURING}
    # In an editable install, the adapters are beside the package.
    spec = find_spec("arraybench.backends")
    for folder in (spec and spec.submodule_search_locations) or ():
        files.update(Path(folder).rglob("*"))
    sources = (file.read_bytes() for file in files if file.suffix in (".py", ".cu", ".cuh"))
    return hashlib.sha256(b"".join(sorted(sources))).hexdigest()[:16]
