"""A GPU that admits one process is used by one worker at a time, and a refusal has its cause."""

import os

import pytest
from pynvml import NVML_COMPUTEMODE_EXCLUSIVE_PROCESS, NVML_COMPUTEMODE_PROHIBITED

from arraybench.doctor import backends
from arraybench.results.reader import read_run
from arraybench.runner import worker_pool
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep
from arraybench.system.compute_mode import explain_refusal

BOTH = ["needs-context", "needs-context-too"]
EXCLUSIVE = {"ComputeMode": NVML_COMPUTEMODE_EXCLUSIVE_PROCESS}
PROHIBITED = {"ComputeMode": NVML_COMPUTEMODE_PROHIBITED}
HELD = EXCLUSIVE | {"ComputeRunningProcesses": [1]}
BUSY, BROKEN = "the device is busy or unavailable; reinstall", "no libnvrtc; reinstall"


@pytest.mark.slow
def test_a_long_run_never_has_two_workers_on_the_gpu(fake_gpus, monkeypatch, tmp_path):
    fake_gpus(EXCLUSIVE)
    monkeypatch.setattr(worker_pool, "_FEWEST_CORES", 1)
    keys = expand(BOTH, ["dot", "triad", "matmul"], ["float32"], sizes=[16])
    run_sweep(Plan(keys, rounds=2, ceilings=False), tmp_path / "run.jsonl")
    run = read_run(tmp_path / "run.jsonl")
    assert run.header.conditions.side_by_side
    assert [(point.status, len(point.rounds)) for point in run.points.values()] == [("ok", 2)] * 6


def test_doctor_starts_one_backend_at_a_time(fake_gpus):
    fake_gpus(EXCLUSIVE)
    found = backends.check_quickly(BOTH, seconds=60)
    assert [(each.is_done, each.start_failure) for each in found] == [(True, None)] * 2


def test_a_refused_backend_is_not_told_to_reinstall(fake_gpus, sweep):
    fake_gpus(HELD)
    (point,) = sweep(BOTH[:1], [16])
    assert (point.status, "reinstall" in point.reason) == ("skipped", False)
    assert "another process holds it; wait until it is free" in point.reason
    assert not backends.check_fully(BOTH[0]).is_broken


@pytest.mark.parametrize(
    ("gpus", "reason", "cause"),
    [
        ([PROHIBITED], BROKEN, "GPU 0 is in Prohibited mode"),
        ([PROHIBITED], "cupy is not installed; install it", None),
        ([EXCLUSIVE], BROKEN, None),
        # In a container, NVML may not list the holder.
        ([EXCLUSIVE], BUSY, "another process holds it"),
        ([EXCLUSIVE | {"ComputeRunningProcesses": [os.getpid()]}], BUSY, "called arraybench"),
        ([{"ComputeRunningProcesses": [1]}], BUSY, None),
        ([{}, HELD], BROKEN, None),
        ([{}, HELD], BUSY, "GPU 1 is in Exclusive_Process mode"),
        ([EXCLUSIVE, HELD], BUSY, "GPU 1 is in Exclusive_Process mode"),
    ],
)
def test_the_compute_mode_is_blamed_only_where_it_is_the_cause(fake_gpus, gpus, reason, cause):
    fake_gpus(*gpus)
    explained = explain_refusal(reason)
    assert cause in explained if cause else explained is None
