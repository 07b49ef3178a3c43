"""What the package imports, and what it asks of the system."""

import ast
import re

import pytest
from sites import ROOT

from arraybench.results.reader import read_run

LIBRARIES = {"numpy", "scipy", "numba", "jax", "cupy", "torch", "ml_dtypes", "asv", "submitit"}
NOT_ON_WINDOWS = {"fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty"}
# psutil has its own ways on each system, and does not use pathlib.
WITHOUT_LINUX = """
import os, pathlib
del os.sched_getaffinity, os.sched_setaffinity

def hiding(stock):
    def method(path, *more, **named):
        hidden = str(path).startswith(("/proc", "/sys"))
        return stock(pathlib.Path("/no/such/folder") if hidden else path, *more, **named)
    return method

for name in ("open", "iterdir", "glob", "stat", "is_dir", "exists"):
    setattr(pathlib.Path, name, hiding(getattr(pathlib.Path, name)))
"""
WITH_WINDOWS_FLAGS = """
import os, re, subprocess
subprocess.CREATE_NEW_PROCESS_GROUP, stock = 512, subprocess.Popen.__init__

def start(self, command, *more, creationflags=0, **named):
    if kind := re.search(r"(worker|reaper)(\\.py)?'", str(command)):
        with open(os.environ["FLAGS"], "a") as file:
            print(kind[1], creationflags, file=file)
    stock(self, command, *more, **named)

subprocess.Popen.__init__ = start
"""


@pytest.mark.parametrize("words", ["--help", "run --help", "cluster --help"])
def test_help_imports_no_array_library(cli, words):
    done = cli(words, PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.M))
    assert "Usage:" in done.stdout
    assert "typer" in imported
    assert not imported & LIBRARIES


def test_no_module_is_imported_that_a_system_may_lack():
    imported = set()
    for path in (*ROOT.glob("arraybench/**/*.py"), *ROOT.glob("backends/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    assert "subprocess" in imported
    assert not imported & NOT_ON_WINDOWS


def test_a_run_needs_neither_proc_nor_affinity(measured, cli, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_LINUX)
    selection = "--backend numpy --kernel matmul --dtype f32 --sizes 300"
    (point,) = measured(selection, PYTHONPATH=str(tmp_path))
    assert point["share"] > 0
    # The exported status also depends on two timings, which unbound threads make erratic.
    (record,) = tmp_path.glob("arraybench-runs/*.jsonl")
    assert [each.status for each in read_run(record).points.values()] == ["ok"]
    assert "numpy: ok" in cli("doctor --backend numpy", PYTHONPATH=str(tmp_path)).stdout


def test_on_windows_ctrl_c_is_kept_from_the_workers_and_the_reaper(measured, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITH_WINDOWS_FLAGS)
    flags = tmp_path / "flags.txt"
    selection = "--backend numpy --kernel dot --dtype f32 --sizes 16"
    measured(selection, PYTHONPATH=str(tmp_path), FLAGS=str(flags))
    assert set(flags.read_text().splitlines()) == {"worker 512", "reaper 512"}
