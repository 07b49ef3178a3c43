"""A temporary git repository in which asv's commands are run."""

import os
import subprocess
import sys

import pytest
from sites import block

from arraybench.results.reader import read_runs

OTHER_MACHINES = '{"version": 1, "laptop": {"machine": "laptop"}}'


class Repository:
    def __init__(self, folder):
        self.path, self.home = folder / "my project", folder / "home"
        self.home.mkdir()
        (self.home / ".asv-machine.json").write_text(OTHER_MACHINES)
        self.path.mkdir()
        self.git("init", "--initial-branch=trunk")

    def _run(self, *command):
        variables = {"HOME": str(self.home), "PIP_NO_INDEX": "1", "ARRAYBENCH_MACHINE": "box"}
        return subprocess.run(
            command,
            cwd=self.path,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def git(self, *arguments):
        done = self._run("git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def commit(self):
        self.git("add", "--all", "--", ".", ":!results")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def asv(self, words, *more, status=0):
        done = self._run(sys.executable, "-P", "-m", "asv", *words.split(), *more)
        assert done.returncode == status, done.stdout
        return done.stdout

    def runs(self, folder="results"):
        return read_runs([self.path / folder], warn=pytest.fail)

    def results(self):
        return {p: p.read_bytes() for p in (self.path / "results").rglob("*") if p.is_file()}

    def published(self):
        self.asv("publish")
        page = (self.path / ".asv/html/crossover.html").read_text(encoding="utf-8")
        return block(page, "data")["machines"][0]
