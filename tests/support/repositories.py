"""A temporary git repository in which asv's commands are run."""

import os
import re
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
        self.more_variables = {}
        self.path, self.home = folder / "my project", folder / "home"
        self.home.mkdir()
        (self.home / ".asv-machine.json").write_text(OTHER_MACHINES)
        self.path.mkdir()
        self.git("init", "--initial-branch=trunk")

    @property
    def variables(self):
        own = {"HOME": str(self.home), "PIP_NO_INDEX": "1", "ARRAYBENCH_MACHINE": "box"}
        return {**os.environ, **own, **self.more_variables}

    def _run(self, *command):
        return subprocess.run(
            command,
            cwd=self.path,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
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
        assert "Traceback" not in done.stdout
        return done.stdout

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def runs(self, folder="results"):
        return read_runs([self.path / folder], warn=pytest.fail)

    def results(self):
        return {p: p.read_bytes() for p in (self.path / "results").rglob("*") if p.is_file()}

    def published(self):
        self.asv("publish")
        return self.on_the_page()

    def on_the_page(self):
        page = (self.path / ".asv/html/index.html").read_text(encoding="utf-8")
        return block(page, "data")["machines"][0]


class OwnRepository(Repository):
    """A user's repository, set up as the documentation says."""

    def __init__(self, folder):
        super().__init__(folder)
        guide = (ROOT / "docs/own-code.md").read_text(encoding="utf-8")
        self.write("asv.conf.json", re.search(r"```json\n(.*?)```", guide, re.S)[1])
        self.write(".gitignore", ".asv/\n__pycache__/\n")
        self.set_kernel("return 2 * x")

    def set_kernel(self, *body, above="", sizes=(16,)):
        declaration = f'@kernel(args="n", sizes={list(sizes)}, dtypes="float64")'
        head = ["import os, sys, time", "import numpy as np", "from arraybench import kernel"]
        function = ["def f(x):", *(f"    {line}" for line in body)]
        self.write("mine.py", "\n".join([*head, above, declaration, *function, ""]))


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
