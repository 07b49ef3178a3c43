"""What `compare` makes of functions that are slow, endless, stored or beyond validation."""

import json

import numpy as np
import pytest

from arraybench.runner.plan import RunOptions
from arraybench.runner.user_kernels import load_kernels
from arraybench.user.source import from_file

SEVERAL = """import itertools
from arraybench import kernel

declared = kernel(args="n", sizes=[16, 32], dtypes=["float64"])
calls = itertools.count()

@declared
def noisy(x): return x + next(calls)

@declared
def fine(x): return x + 1

@declared
def broken(x): return x.nothing

@declared
def endless(x):
    while True: pass
"""
SLEEPS = "import time\ndef f(x):\n    time.sleep(0.5)\n    return x + 1\n"
STORES = """import numpy as np
seen = {}
def f(x):
    if x.shape not in seen: seen[x.shape] = np.exp(np.outer(x, x))
    return seen[x.shape]
"""
ONE_POINT = "--args n --sizes 16 --quick --dtype f64 --backend numpy"


@pytest.fixture
def compare(cli, tmp_path):
    def run(text, words, status=0, first="mine.py"):
        (tmp_path / "mine.py").write_text(text)
        done = cli(f"compare {first} {words} --format json")
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout) if status < 2 else done.stderr

    return run


def test_functions_that_fail_their_trial_do_not_refuse_the_rest(compare):
    points = compare(SEVERAL, "--quick --backend numpy --timeout 3", status=1)["points"]
    found = {(point["kernel"], point["status"]): point["reason"] for point in points}
    assert (len(points), len(found), found["fine", "ok"]) == (8, 4, None)
    assert "returns different results" in found["noisy", "failed"]
    assert "fails on NumPy itself" in found["broken", "failed"]
    assert "stopped after 3 s in trying endless on NumPy" in found["endless", "failed"]


def test_the_timeout_holds_in_the_first_trial(compare):
    assert "stopped after 1 s" in compare(SEVERAL, "--kernel endless --timeout 1", status=2)


@pytest.mark.slow
def test_a_call_of_a_large_share_of_the_timeout_is_measured(compare):
    words = "--args n --sizes 1000,2000 --quick --dtype f64 --backend numpy --timeout 1.5"
    points = compare(SLEEPS, words)["points"]
    assert [(point["status"], point["median_s"] >= 0.5) for point in points] == [("ok", True)] * 2


@pytest.mark.slow
def test_a_stored_result_gives_a_caution_and_no_verdict(compare):
    found = compare(STORES, "--args n --sizes 512 --quick --dtype f64 --backend numpy,jax-cpu")
    assert {point["status"] for point in found["points"]} == {"inaccurate"}
    assert found["crossovers"] == found["winners"] == []
    words = found["cautions"][0]["words"]
    assert words.startswith("f on numpy, jax-cpu: later calls return a stored result")


@pytest.mark.parametrize(
    ("body", "file", "versions"),
    [
        ("import helper; return x + helper.K", "helper.py", ["K = 1", "K = 22"]),
        ("return x + __import__('helper').K", "helper.py", ["K = 1", "K = 22"]),
        ("\n    if x is None: from lab import k\n    return x", "lab/k.py", ["K = 1", "K = 22"]),
        ("return x + float(open('k.txt').read())", "k.txt", ["1", "22"]),
    ],
)
def test_an_edit_to_anything_that_it_needs_changes_the_digest(
    tmp_path, monkeypatch, body, file, versions
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(f"def f(x): {body}")
    (tmp_path / file).parent.mkdir(exist_ok=True)

    def digest(text):
        (tmp_path / file).write_text(text)
        return load_kernels(from_file("mine.py", ["n"]), RunOptions(), sizes=[16]).origin.digest

    first, edited, restored = map(digest, [*versions, versions[0]])
    assert first == restored != edited


def test_an_edit_during_the_run_does_not_reach_a_helper_that_is_imported_late(compare, tmp_path):
    (tmp_path / "helper.py").write_text("K = 1")
    text = (
        "import pathlib\n"
        "def f(x):\n"
        "    import helper\n"
        "    if pathlib.Path('arraybench-runs').exists():\n"
        "        pathlib.Path('helper.py').write_text('1 / 0')\n"
        "    return x + helper.K\n"
    )
    (point,) = compare(text, ONE_POINT.replace("--quick", "--rounds 2"))["points"]
    assert len(point["rounds_s"]) == 2


WITH_STATE = """import functools, time
import numpy as np

@functools.cache
def table(count):
    time.sleep(0.01)
    return np.arange(count)

def plain(x): return x * table(len(x))

class Buffered:
    def __init__(self): self.scratch = np.zeros(16)
    def run(self, x): return np.multiply(x, table(len(x)), out=self.scratch).copy()
"""


def test_a_table_is_no_stored_result_for_real_data_and_a_variant_may_use_scratch(compare, tmp_path):
    np.save(tmp_path / "x.npy", np.linspace(1, 2, 16))
    words = "mine.py:Buffered.run --args x.npy --quick --backend numpy"
    points = compare(WITH_STATE, words, first="mine.py:plain")["points"]
    assert [point["status"] for point in points] == ["ok", "ok"]
