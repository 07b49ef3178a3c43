"""Describe a run's machine and conditions, and find how two runs differ in them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import median

from arraybench import units
from arraybench.analysis.grouping import hardware_of
from arraybench.results.model import BackendInfo, Point, Run

# From this many cores, other programs noticeably delay the threads of a call.
BUSY_CORES = 0.25
# A desktop keeps a GPU a little busy at all times, so the threshold is well above zero.
BUSY_GPU = 0.2
# Comes before a file's name, in the fact that holds its digest.
DATA = "data: "
# By backend: the versions that an earlier adapter read in another way. CuPy's once gave the CUDA
# that it was built with, and now gives the installed one.
_READ_ANOTHER_WAY = {"cupy": ("cuda",)}


@dataclass(frozen=True)
class Difference:
    """One fact of the environment, with its value in the old run and in the new."""

    what: str
    old: str | None
    new: str | None


def other_cores(run: Run) -> float | None:
    """Return the number of cores that other programs used, averaged over the run."""
    seconds = sum(each.seconds for each in run.passes)
    return sum(t.other_cores * t.seconds for t in run.passes) / seconds if seconds else None


def is_cpu_busy(run: Run) -> bool:
    """Tell whether other programs took enough of a run's cores to delay its threads."""
    return (other_cores(run) or 0.0) > BUSY_CORES


def gpu_load(run: Run) -> dict[int, float]:
    """Return other programs' GPU utilisation by round: the larger of just before and just after."""
    seen = {each.after_round: each.utilisation for each in run.occupancy}
    ends = {n: [seen.get(n - 1), seen.get(n)] for n in {*seen, *(n + 1 for n in seen)}}
    # Added sizes take a run beyond its number of rounds.
    last = max([run.header.rounds, *seen])
    return {
        n: max(known)
        for n in sorted(ends)
        if 1 <= n <= last and (known := [each for each in ends[n] if each is not None])
    }


def gpu_taken(run: Run, point: Point) -> float | None:
    """Return other programs' median GPU utilisation over a point's rounds, or None if it is low."""
    load = gpu_load(run)
    taken = median(load.get(each.round, 0.0) for each in point.rounds) if load else 0.0
    return taken if taken >= BUSY_GPU else None


def is_same_machine(old: Run, new: Run) -> bool:
    """Tell whether two runs have the same machine name and hardware, whatever the driver."""
    same_name = old.header.machine.name == new.header.machine.name
    return same_name and hardware_of(old) == hardware_of(new)


def uncertain_versions(info: BackendInfo) -> tuple[str, ...]:
    """Name a backend's versions that cannot be compared with another run's.

    A record that does not identify its adapter's code may have read them in either way.
    """
    return () if info.code else _READ_ANOTHER_WAY.get(info.name, ())


def changes_for(backend: str, old: Run, new: Run) -> list[Difference]:
    """List what two runs record differently of a backend's code, libraries and settings.

    A fact that only one of them records, such as a commit, is no change.
    """
    before, after = _comparable_facts(old, new, [backend])
    known = before.keys() & after.keys()
    if old.header.conditions and new.header.conditions:
        conditions = _conditions(old), _conditions(new)
        before, after = before | conditions[0], after | conditions[1]
        known.update(*conditions)
    return [each for each in _changed(before, after) if each.what in known]


def differences(old: Run, new: Run) -> list[Difference]:
    """List the versions, settings and conditions that differ between two runs."""
    before, after = _comparable_facts(old, new, old.backends)
    found = []
    if old.header.conditions and new.header.conditions:
        before, after = before | _conditions(old), after | _conditions(new)
        loads = other_cores(old) or 0.0, other_cores(new) or 0.0
        if abs(loads[0] - loads[1]) > BUSY_CORES:
            found.append(Difference("cores taken by other programs", *(f"{n:.2f}" for n in loads)))
    elif old.header.conditions or new.header.conditions:
        known = ("recorded" if run.header.conditions else "not recorded" for run in (old, new))
        found.append(Difference("threads, quota, load and variables", *known))
    gpus = [max(gpu_load(run).values(), default=0.0) for run in (old, new)]
    if old.occupancy and new.occupancy and abs(gpus[0] - gpus[1]) >= BUSY_GPU:
        found.append(Difference("GPU taken by other programs", *map(units.percent, gpus)))
    return [*_changed(before, after), *found]


def _changed(before: dict[str, str], after: dict[str, str]) -> list[Difference]:
    changed = (what for what in before | after if before.get(what) != after.get(what))
    return [Difference(what, before.get(what), after.get(what)) for what in changed]


def _comparable_facts(old: Run, new: Run, backends: Iterable[str]) -> list[dict[str, str]]:
    """Return each run's facts, with those of the backends that both have."""
    both = [name for name in backends if name in old.backends and name in new.backends]
    infos = (run.backends[name] for run in (old, new) for name in both)
    uncertain = {f"{info.name}: {part}" for info in infos for part in uncertain_versions(info)}
    return [
        {what: value for what, value in _facts(run, both).items() if what not in uncertain}
        for run in (old, new)
    ]


def _facts(run: Run, backends: list[str]) -> dict[str, str]:
    header = run.header
    facts = {f"machine {name}": value for name, value in asdict(header.machine).items()}
    facts |= {"commit": header.commit, "python": header.python}
    if origin := header.origin:
        facts |= {"file": origin.file, "--args": " ".join(origin.args), "code": origin.digest}
        facts["translation"] = "on" if header.translates else "off"
        facts |= {f"{DATA}{name}": digest for name, digest in origin.data.items()}
    for name in backends:
        info = run.backends[name]
        parts = {"device": info.device_name, **info.versions, **info.settings}
        facts |= {f"{name}: {part}": value for part, value in parts.items()}
    return {what: str(value) for what, value in facts.items() if value is not None}


def _conditions(run: Run) -> dict[str, str]:
    conditions = run.header.conditions
    assert conditions is not None
    quota = {"CPU quota": f"{conditions.cpu_quota:g}"} if conditions.cpu_quota else {}
    # The cache's size is often the only difference between two virtual machines of one name.
    size = conditions.cpu_cache_bytes
    cache = {"CPU cache": units.mebibytes(size)} if size else {}
    return {"threads allowed": str(conditions.threads), **quota, **cache, **conditions.variables}
