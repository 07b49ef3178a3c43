"""A worker's memory, output and time are limited, and each limit spares a sound worker."""

import sys

import psutil
import pytest
from failing import GROWTH
from processes import is_gone, wait_until

from arraybench.errors import InputError
from arraybench.protocol import ListKernels, ReferencesStored
from arraybench.runner import memory_cap
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cpu import limit_threads

# Each of its phases is well within a limit of 2 s, and together they are not.
MANY_PHASES = """
import sys, time
print('{"type": "Started", "info": {"name": "a", "device": "cpu", "modes": []}}', flush=True)
sys.stdin.readline()
for _ in range(25):
    print('{"type": "Phase", "name": "a call"}', flush=True)
    time.sleep(0.1)
print('{"type": "ReferencesStored"}', flush=True)
"""


@pytest.mark.parametrize("backend", ["grows", "child-grows"])
def test_memory_over_the_cap_costs_that_size_and_the_larger(
    sweep, fake_plugins, monkeypatch, backend
):
    monkeypatch.setenv("ARRAYBENCH_MEMORY", "300MB")
    points = sweep([backend, "first"], [16, 32, 64])
    assert " ".join(point.status for point in points) == "ok skipped skipped ok ok ok"
    assert "its cap of 300 MB (ARRAYBENCH_MEMORY); choose a smaller size" in points[1].reason
    for pid in fake_plugins()[0].get("pids", ()):
        wait_until(lambda pid=pid: not psutil.pid_exists(pid) or is_gone(psutil.Process(pid)))


def test_the_cap_is_a_share_of_the_free_memory(sweep, monkeypatch):
    monkeypatch.setattr(memory_cap, "available_memory", lambda: 400 * 10**6)
    (point,) = sweep(["grows"], [32])
    assert "its cap of 320 MB (80 % of the free memory)" in point.reason


def test_reserved_and_shared_memory_do_not_count(sweep, monkeypatch):
    # The free memory falls by what the worker really takes, whatever other programs do.
    free = iter([10**10])
    monkeypatch.setattr(memory_cap, "available_memory", lambda: next(free, 10**10 - 3 * 10**8))
    monkeypatch.setenv("ARRAYBENCH_MEMORY", "400MB")
    assert [point.status for point in sweep(["reserves"], [16])] == ["ok"]


def test_the_cap_holds_in_the_first_trial_of_a_function(cli, tmp_path):
    (tmp_path / "mine.py").write_text(f"def f(x):\n    exec({GROWTH!r}, {{}})\n")
    done = cli("compare mine.py:f --args n --backend numpy", ARRAYBENCH_MEMORY="0.3 gb")
    assert done.returncode == 2
    assert "f on NumPy" in done.stderr
    assert "its cap of 300 MB" in done.stderr


@pytest.mark.parametrize("value", ["8", "0GB", "-1G", "lots"])
def test_a_bad_cap_is_refused_before_there_is_a_record(sweep, monkeypatch, tmp_path, value):
    monkeypatch.setenv("ARRAYBENCH_MEMORY", value)
    with pytest.raises(InputError, match="such as 8GB"):
        sweep(["first"], [16])
    assert not (tmp_path / "run.jsonl").exists()


def test_printed_output_is_dropped_but_for_its_last_line(sweep):
    (point,) = sweep(["floods"], [32], timeout_s=20)
    assert point.reason.startswith("the worker ended (exit code 3)")
    assert point.reason.endswith(": the last words")


def test_the_time_limit_starts_again_with_each_phase(tmp_path):
    worker = WorkerProcess("a", tmp_path, tmp_path, limit_threads(None))
    worker._command = [sys.executable, "-c", MANY_PHASES]
    with worker:
        assert worker.ask(ListKernels(), timeout_s=2) == ReferencesStored()
