"""Follow jobs until each has ended, and say what became of it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any

from arraybench.cluster import slurm
from arraybench.cluster.task import Measured, Task
from arraybench.errors import InputError

# Polling slows down over time, since one controller serves all of a cluster's users.
_FIRST_PAUSE_S, _GROWTH, _LONGEST_PAUSE_S = 0.5, 1.1, 30.0
# A network file system can take this long to show another node's file.
_LATE_FILE_S = 60.0
_SILENCE_S = 900.0
_PROGRESS = re.compile(r"^\[ *\d+%\] .*", re.M)


@dataclass
class Job:
    """A task that was sent to Slurm, with its latest state and its result."""

    task: Task
    # submitit's job, or None if sbatch refused it.
    handle: Any = None
    measured: Measured | None = None
    failure: str | None = None
    words: str = ""
    ended_at: float | None = None

    @property
    def name(self) -> str:
        """Return the job's commit, partition and Slurm id, for messages."""
        number = f" (job {self.handle.job_id})" if self.handle else ""
        return f"{self.task.commit[:8]} on {self.task.partition}{number}"

    @property
    def is_over(self) -> bool:
        """Tell whether the job has a result or has failed."""
        return bool(self.measured or self.failure)

    def update(self, state: slurm.State | None) -> None:
        """Record the job's progress, result or failure. `state` is None if Slurm forgot it."""
        if state and not state.has_ended:
            self.ended_at = None
            progress = _PROGRESS.findall(self._log())[-1:] if state.name == "RUNNING" else []
            reason = [] if state.reason == "None" else [f"({state.reason})"]
            self.words = " ".join([state.name.lower(), *(progress or reason)])
            return
        self.ended_at = self.ended_at or monotonic()
        may_be_late = state is None or state.name == "COMPLETED"
        if self.handle.paths.result_pickle.exists():
            with suppress(RuntimeError):  # the task raised, and the log says what
                self.measured = self.handle.result()
        elif may_be_late and monotonic() - self.ended_at < _LATE_FILE_S:
            return
        if self.measured is None:
            self.failure = f"{state.name if state else 'ended'}: {self._last_log_line()}"
        self.words = "done" if self.measured else "failed"

    def _log(self) -> str:
        with suppress(OSError):
            return str(self.handle.paths.stdout.read_text("utf-8", "replace"))
        return ""

    def _last_log_line(self) -> str:
        lines = filter(None, (line.strip(" ·") for line in self._log().splitlines()))
        said = [line for line in lines if not line.startswith("submitit ")]
        return (
            said[-1] if said else "it wrote nothing; if it started, do the nodes see this folder?"
        )


def follow(jobs: list[Job], say: Callable[[str], None]) -> None:
    """Poll Slurm until every job is over, passing each change of state to `say`."""
    pause_s, heard_at = _FIRST_PAUSE_S, monotonic()
    while active := [job for job in jobs if not job.is_over]:
        sleep(pause_s)
        pause_s = min(_GROWTH * pause_s, _LONGEST_PAUSE_S)
        try:
            states, heard_at = slurm.states(), monotonic()
        except InputError as error:
            if monotonic() - heard_at > _SILENCE_S:
                raise
            say(f"Still waiting: {error}")
            continue
        for job in active:
            before = job.words
            job.update(states.get(job.handle.job_id))
            if job.words != before:
                say(f"[{sum(each.is_over for each in jobs)}/{len(jobs)}] {job.name}: {job.words}")
