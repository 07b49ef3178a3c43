"""Turn a plan into the schedule that its record holds, and a schedule back into points."""

import hashlib
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from arraybench.results.model import Key
from arraybench.results.schedule import Schedule, grids_of
from arraybench.runner.plan import Plan

# The options of a plan that a record's header does not hold.
OPTIONS = ("sizes_named", "rounds_named", "narrows", "telemetry", "ceilings", "explains")
# These only read a record, or start a run.
_NOT_MEASURING = ("report", "cli", "asv", "cluster", "doctor")


def schedule_of(plan: Plan) -> Schedule:
    """Describe a plan for its record."""
    options = {name: getattr(plan, name) for name in OPTIONS}
    schedule = Schedule(code_digest(), plan.backends(), grids_of(plan.keys), options)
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


def code_digest() -> str:
    """Hash the files of arraybench that take part in measuring."""
    package = Path(__file__).parents[1]
    files = {f for f in package.rglob("*") if f.relative_to(package).parts[0] not in _NOT_MEASURING}
    # In an editable install, the adapters are beside the package.
    spec = find_spec("arraybench.backends")
    for folder in (spec and spec.submodule_search_locations) or ():
        files.update(Path(folder).rglob("*"))
    sources = (file.read_bytes() for file in files if file.suffix in (".py", ".cu", ".cuh"))
    return hashlib.sha256(b"".join(sorted(sources))).hexdigest()[:16]
