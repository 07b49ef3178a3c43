"""The Makefile's choices, with stand-ins for pip, asv and the driver."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from arraybench.kernels import GROUPS
from arraybench.system import driver

ROOT = Path(__file__).parents[2]
CORE = rf"asv run -b ^({'|'.join(GROUPS['core'])})\."
STAND_IN = """#!/bin/sh
case "$1" in scripts/*) echo "$EXTRA"; exit;; esac
echo "$(basename "$0") $*" >> calls
[ "$1" != run ] || exit "$STATUS"
"""


@pytest.mark.parametrize(
    ("cuda", "extra"), [(None, ""), (11, ""), (12, "[cuda12]"), (13, "[cuda13]")]
)
def test_the_extra_follows_the_driver(monkeypatch, capsys, cuda, extra):
    monkeypatch.setattr(driver, "read_driver", lambda: cuda and driver.Driver("1", cuda, ()))
    runpy.run_path(str(ROOT / "scripts/gpu_extra.py"), run_name="__main__")
    assert capsys.readouterr().out.strip() == extra


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("words", "extra", "status", "calls"),
    [
        (["bench"], "", 0, [CORE, "asv publish"]),
        (["bench"], "[cuda12]", 0, ["python -m pip install -e .[cuda12]", CORE, "asv publish"]),
        (["bench"], "", 2, [CORE, "asv publish"]),
        (["bench"], "", 130, [CORE]),
        ([], "", 0, [CORE, "asv publish"]),
        (["bench", "ARGS=--quick"], "", 0, [f"{CORE} --quick", "asv publish"]),
        (["bench", "ARGS=-b fft"], "", 0, ["asv run -b fft", "asv publish"]),
        (["bench-all"], "", 0, ["asv run", "asv publish"]),
    ],
)
def test_make_bench(tmp_path, words, extra, status, calls):
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name in ("pyproject.toml", ".venv/.installed"):
        (tmp_path / name).touch()
    for name in ("python", "asv"):
        (tmp_path / ".venv/bin" / name).write_text(STAND_IN)
        (tmp_path / ".venv/bin" / name).chmod(0o755)
    variables = {"PATH": os.environ["PATH"], "EXTRA": extra, "STATUS": str(status)}
    done = subprocess.run(["make", *words], cwd=tmp_path, env=variables, capture_output=True)
    assert (tmp_path / "calls").read_text().splitlines() == calls
    assert bool(done.returncode) == bool(status)
