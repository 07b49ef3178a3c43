"""A temporary git repository in which asv's commands are run."""

import os
import shutil
import subprocess

import pytest
from sites import ROOT, block

from arraybench.results.reader import read_runs
from scripts.targets.common import ASV

ADAPTER = "backends/numpy/adapter.py"
OTHER_MACHINES = '{"version": 1, "laptop": {"machine": "laptop"}}'


class Repository:
    def __init__(self, folder):
        self.path, self.home = folder / "my project", folder / "home"
        self.home.mkdir()
        (self.home / ".asv-machine.json").write_text(OTHER_MACHINES)
        self.path.mkdir()
        self.git("init", "--initial-branch=trunk")

    @property
    def variables(self):
        own = {"HOME": str(self.home), "PIP_NO_INDEX": "1", "ARRAYBENCH_MACHINE": "box"}
        return {**os.environ, **own}

    def _run(self, *command):
        return subprocess.run(
            command,
            cwd=self.path,
            env=self.variables,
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
        done = self._run(*ASV, *words.split(), *more)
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


class Project(Repository):
    def __init__(self, folder):
        super().__init__(folder)
        skip = shutil.ignore_patterns("__pycache__")
        for name in ("arraybench", "backends", "benchmarks"):
            shutil.copytree(ROOT / name, self.path / name, ignore=skip)
        for name in ("asv.conf.json", "pyproject.toml", "README.md", ".gitignore"):
            shutil.copy(ROOT / name, self.path)
        self.commit()

    def set_numpy(self, label, call="function(a, b)"):
        """Give the NumPy adapter a label that shows in the record, and a call of its own."""
        source = (ROOT / ADAPTER).read_text().replace('"CPU"', repr(label))
        source = source.replace("return function", f"return lambda a, b: {call}")
        (self.path / ADAPTER).write_text(f"import time\n{source}")
