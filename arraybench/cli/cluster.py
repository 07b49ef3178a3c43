"""Measure commits on the partitions of a Slurm cluster."""

import os
import re
import shlex
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from arraybench.asv.project import read_project
from arraybench.cluster import slurm, submission
from arraybench.cluster.monitor import Job, follow
from arraybench.cluster.task import Task
from arraybench.errors import InputError
from arraybench.printable import note, printable
from arraybench.results.disk_space import check_disk_space
from arraybench.results.writer import new_run_id
from arraybench.runner.plan import check_timeout
from arraybench.selection import parse_names, split_words

_MOST_JOBS = 200


@dataclass(frozen=True)
class JobOptions:
    """The options that every job has."""

    bench: list[str]
    rounds: int | None
    timeout: float | None
    sbatch: list[str]
    config: Path | None

    def for_asv(self) -> list[str]:
        """Check the options, and turn them into those of `asv run`."""
        for pattern in self.bench:
            try:
                re.compile(pattern)
            except re.error as error:
                raise InputError(
                    f"--bench {pattern!r} is no regular expression ({error}); write ( as \\("
                ) from error
        timeout = None if self.timeout is None else check_timeout(self.timeout, "--timeout")
        attributes = {"repeat": self.rounds, "timeout": timeout}
        return [
            *(f"--bench={pattern}" for pattern in self.bench),
            *(f"--attribute={name}={value}" for name, value in attributes.items() if value),
        ]

    def as_typed(self) -> list[str]:
        """Turn the options back into words, for a command that resubmits a job."""
        return [
            f"--{name}={value}"
            for name, given in vars(self).items()
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]


def cluster(commits: list[str], partitions: list[str], job_options: JobOptions) -> int:
    """Submit a job for each commit and partition, follow them, and return the exit code."""
    asked, options = submission.parse_parameters(job_options.sbatch), job_options.for_asv()
    project = read_project(job_options.config)
    hashes = project.commits(split_words("COMMIT", commits) or ["HEAD"])
    logs = project.config.parent / ".asv" / "cluster" / new_run_id()
    for path in (logs, project.results / logs.name):
        check_disk_space(path)
    chosen, executor = _chosen(partitions), submission.open_executor(logs)
    if (count := len(hashes) * len(chosen)) > _MOST_JOBS:
        raise InputError(f"that is {count:,} jobs; ask for up to {_MOST_JOBS} at a time")

    jobs: list[Job] = []
    try:
        for partition, commit in product(chosen, hashes):
            job = Job(Task(project, partition.name, commit, options))
            try:
                job.handle = submission.submit(
                    executor, job.task, submission.parameters_for(partition, asked)
                )
            except submission.Refused as refusal:
                job.failure = f"not submitted: {refusal}"
            jobs.append(job)
            note(f"{job.name}: {job.failure or 'submitted'}")
        follow(jobs, note)
    finally:
        _sum_up(jobs, job_options)
    return int(any(job.measured is None or job.measured.faults for job in jobs))


def _chosen(typed: list[str]) -> list[slurm.Partition]:
    known = slurm.partitions()
    # sinfo marks the default one with a star.
    words = [word.rstrip("*") for word in split_words("--partition", typed)]
    if not words:
        raise InputError(f"name the partitions with --partition; choose from {', '.join(known)}")
    names = [w if w in known else parse_names("--partition", [w], known)[0] for w in words]
    chosen = [known[name] for name in dict.fromkeys(names)]
    for partition in chosen:
        if partition.forces_sharing:
            note(f"Caution: {partition.name} shares its nodes by force, so other jobs may slow it")
    return chosen


def _sum_up(jobs: list[Job], job_options: JobOptions) -> None:
    lines = []
    for job in jobs:
        log = [f"  log: {os.path.relpath(job.handle.paths.stdout)}"] if job.handle else []
        if found := job.measured:
            where = os.path.relpath(found.folder)
            lines.append(f"{job.name}: {found.ranked:,} valid points in {where}")
            if found.faults:
                lines += [f"  {found.faults:,} more are wrong or failed, as its report says", *log]
        elif job.failure:
            again = ["arraybench", "cluster", job.task.commit[:12], "--partition"]
            command = shlex.join([*again, job.task.partition, *job_options.as_typed()])
            lines += [f"FAILED {job.name}: {job.failure}", *log, f"  resubmit: {command}"]
    if going := " ".join(job.handle.job_id for job in jobs if not job.is_over):
        lines.append(f"The other jobs go on, and save their results. To end them: scancel {going}")
    if any(job.measured for job in jobs):
        config = ["--config", str(job_options.config)] if job_options.config else []
        lines.append(f"To build the site: {shlex.join(['asv', 'publish', *config])}")
    for line in lines:
        print(printable(line), flush=True)
