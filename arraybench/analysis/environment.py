"""What a run was measured on and under, and how two runs differ in that."""

from dataclasses import asdict, dataclass
from statistics import median

from arraybench import units
from arraybench.results.model import Point, Run

# From here on, other programs hold up the threads of a call noticeably.
BUSY_CORES = 0.25
# A desktop keeps a card a little busy at all times.
BUSY_GPU = 0.2


@dataclass(frozen=True)
class Difference:
    what: str
    old: str | None
    new: str | None


def other_cores(run: Run) -> float | None:
    """The cores' worth that other programs took, averaged over the run."""
    seconds = sum(turn.seconds for turn in run.passes)
    return sum(t.other_cores * t.seconds for t in run.passes) / seconds if seconds else None


def gpu_load(run: Run) -> dict[int, float]:
    """By round: how busy other programs kept the card, just before it or just after."""
    seen = {each.after_round: each.utilisation for each in run.occupancy}
    ends = {n: [seen.get(n - 1), seen.get(n)] for n in {*seen, *(n + 1 for n in seen)}}
    return {
        n: max(known)
        for n in sorted(ends)
        if 1 <= n <= run.header.rounds and (known := [each for each in ends[n] if each is not None])
    }


def gpu_taken(run: Run, point: Point) -> float | None:
    """The same for most of a point's rounds, and so for its median. None for a quiet card."""
    load = gpu_load(run)
    taken = median(load.get(each.round, 0.0) for each in point.rounds) if load else 0.0
    return taken if taken >= BUSY_GPU else None


def is_same_machine(old: Run, new: Run) -> bool:
    """A new driver or kernel leaves it the same machine."""
    a, b = old.header.machine, new.header.machine
    return (a.name, a.cpu, a.cores, a.gpu) == (b.name, b.cpu, b.cores, b.gpu)


def differences(old: Run, new: Run) -> list[Difference]:
    both = [name for name in old.backends if name in new.backends]
    before, after = _facts(old, both), _facts(new, both)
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
    changed = (what for what in before | after if before.get(what) != after.get(what))
    return [*(Difference(what, before.get(what), after.get(what)) for what in changed), *found]


def _facts(run: Run, backends: list[str]) -> dict[str, str]:
    header = run.header
    facts = {f"machine {name}": value for name, value in asdict(header.machine).items()}
    facts |= {"commit": header.commit, "python": header.python}
    if origin := header.origin:
        facts |= {"file": origin.file, "--args": " ".join(origin.args), "code": origin.digest}
    for name in backends:
        info = run.backends[name]
        parts = {"device": info.device_name, **info.versions, **info.settings}
        facts |= {f"{name}: {part}": value for part, value in parts.items()}
    return {what: str(value) for what, value in facts.items() if value is not None}


def _conditions(run: Run) -> dict[str, str]:
    conditions = run.header.conditions
    assert conditions is not None
    quota = {"CPU quota": f"{conditions.cpu_quota:g}"} if conditions.cpu_quota else {}
    # Often all that tells two virtual machines of one name apart.
    size = conditions.cpu_cache_bytes
    cache = {"CPU cache": units.mebibytes(size)} if size else {}
    return {"threads allowed": str(conditions.threads), **quota, **cache, **conditions.variables}
