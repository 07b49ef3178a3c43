"""The work of a job on its node: one `asv run` of one commit, with every backend."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from arraybench.asv.environment import ENV_DIR_VARIABLE
from arraybench.asv.project import Project
from arraybench.asv.record_links import RECORDS
from arraybench.results.reader import read_runs
from arraybench.signals import exit_on_signals
from arraybench.system.cleanup import scratch_folder
from arraybench.system.metadata import describe_machine

_LONGEST_NAME = 100
# asv's code for a benchmark that failed, which may be a single wrong point.
_SOME_FAILED = 2


@dataclass(frozen=True)
class Measured:
    """A finished task's results folder, with its numbers of ranked and of faulty points."""

    folder: Path
    ranked: int
    faults: int


@dataclass(frozen=True)
class Task:
    """The measurement of one commit on one partition, which submitit calls on the node."""

    project: Project
    partition: str
    commit: str
    asv_options: list[str]

    def __call__(self) -> Measured:
        """Run asv and count the new points, or exit with an error if the run is incomplete."""
        machine = self._machine_name()
        folder = self.project.results / machine
        before = set((folder / RECORDS).glob("*.jsonl"))
        status = self._asv(machine)
        new = read_runs(set((folder / RECORDS).glob("*.jsonl")) - before, print)
        # Other commits' jobs write to this folder too.
        runs = [run for run in new if run.header.commit == self.commit]
        is_whole = bool(runs) and all(run.seconds is not None for run in runs)
        if status not in (0, _SOME_FAILED) or not is_whole:
            # Exit without a traceback, so that asv's own message ends the log.
            raise SystemExit(status or 1)
        points = [point for run in runs for point in run.points.values()]
        return Measured(
            folder, sum(p.is_ranked for p in points), sum(p.status.is_fault for p in points)
        )

    def _machine_name(self) -> str:
        """Name the machine after its hardware and partition, so that no two jobs write one file."""
        # An inherited name is the login node's, not this node's.
        os.environ.pop("ARRAYBENCH_MACHINE", None)
        ending = "-" + re.sub(r"[^\w.+-]", "-", self.partition)[: _LONGEST_NAME // 2]
        return describe_machine().name[: _LONGEST_NAME - len(ending)] + ending

    def _asv(self, machine: str) -> int:
        command = [sys.executable, "-P", "-m", "asv", "run", f"{self.commit}^!"]
        command += ["--config", str(self.project.config), "--machine", machine, *self.asv_options]
        with exit_on_signals(), scratch_folder() as scratch:
            variables = {**os.environ, ENV_DIR_VARIABLE: str(scratch), "PYTHONUNBUFFERED": "1"}
            return subprocess.call(command, env=variables, stdin=subprocess.DEVNULL)
