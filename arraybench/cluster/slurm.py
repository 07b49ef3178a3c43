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
    """A Slurm partition, with the facts that decide a job's parameters."""

    name: str
    # True if every one of its nodes has a GPU.
    has_gpus: bool
    longest_minutes: int | None
    # True if it overrides a job's request to have the node to itself.
    forces_sharing: bool


@dataclass(frozen=True)
class State:
    """A job's state as squeue reports it, with the reason for that state."""

    name: str
    reason: str

    @property
    def has_ended(self) -> bool:
        """Tell whether the state is final, whether the job succeeded or not."""
        return self.name in _ENDED


def partitions() -> dict[str, Partition]:
    """Ask sinfo for the cluster's partitions, by name."""
    return partitions_in(_ask("sinfo", "--all", "--format=%R|%G|%l|%h"))


def partitions_in(rows: list[list[str]]) -> dict[str, Partition]:
    """Parse sinfo's rows into partitions. A partition has a row for each kind of node."""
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
    """Ask squeue for the state of this user's arraybench jobs, by job id.

    Slurm forgets a job a few minutes after it ends.
    """
    which = "--all", "--states=all", f"--user={os.getuid()}", f"--name={JOB_NAME}"
    rows = _ask("squeue", *which, "--format=%i|%T|%r")
    return {job: State(name, "|".join(reason)) for job, name, *reason in rows}


def _minutes(limit: str) -> int | None:
    """Parse [[DAYS-]HOURS:]MINUTES:SECONDS into minutes, or return None for "infinite"."""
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
        message = " ".join(done.stderr.split("\n")[-2:]).strip()
        raise InputError(f"{program} failed ({message}); check that Slurm is up")
    return [line.strip().split("|") for line in done.stdout.splitlines() if "|" in line]
