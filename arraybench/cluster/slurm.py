"""Ask Slurm about its partitions and jobs. submitit would ask sacct, which needs a database."""

import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass

from arraybench.errors import InputError

JOB_NAME = "arraybench"
_ANSWER_WITHIN_S = 120
_ENDED = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"),
)


@dataclass(frozen=True)
class Partition:
    name: str
    # On each of its nodes.
    has_gpus: bool
    longest_minutes: int | None
    # It overrides a job's wish to be exclusive.
    forces_sharing: bool


@dataclass(frozen=True)
class State:
    name: str
    reason: str

    @property
    def has_ended(self) -> bool:
        return self.name in _ENDED


def partitions() -> dict[str, Partition]:
    return partitions_in(_ask("sinfo", "--all", "--format=%R|%G|%l|%h"))


def partitions_in(rows: list[list[str]]) -> dict[str, Partition]:
    """A partition has a row for each kind of node."""
    kinds = defaultdict(list)
    for name, *facts in rows:
        kinds[name].append(facts)
    return {
        name: Partition(
            name,
            all(re.search(r"(^|,)gpu\b", resources) for resources, _, _ in facts),
            _minutes(facts[0][1]),
            facts[0][2].startswith("FORCE") and facts[0][2] != "FORCE:1",
        )
        for name, facts in kinds.items()
    }


def states() -> dict[str, State]:
    """By job id. Slurm forgets a job a few minutes after its end."""
    which = "--all", "--states=all", f"--user={os.getuid()}", f"--name={JOB_NAME}"
    rows = _ask("squeue", *which, "--format=%i|%T|%r")
    return {job: State(name, "|".join(reason)) for job, name, *reason in rows}


def _minutes(limit: str) -> int | None:
    """Of [[DAYS-]HOURS:]MINUTES:SECONDS, or of a word such as infinite."""
    if found := re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit):
        days, hours, minutes = (int(part or 0) for part in found.groups())
        return max(1, (days * 24 + hours) * 60 + minutes)
    return None


def _ask(program: str, *arguments: str) -> list[list[str]]:
    # A user's own defaults would narrow or reshape the answer.
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("SINFO_", "SQUEUE_"))}
    try:
        done = subprocess.run(
            [program, "--noheader", *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_WITHIN_S,
        )
    except FileNotFoundError as error:
        raise InputError(
            f"Slurm's {program} is not on the PATH; run this on a login node of the cluster"
        ) from error
    except subprocess.TimeoutExpired as error:
        raise InputError(f"{program} did not answer; check that Slurm is up") from error
    if done.returncode:
        said = " ".join(done.stderr.split("\n")[-2:]).strip()
        raise InputError(f"{program} failed ({said}); check that Slurm is up")
    return [line.strip().split("|") for line in done.stdout.splitlines() if "|" in line]
