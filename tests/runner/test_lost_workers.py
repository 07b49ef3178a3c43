"""A worker that dies, hangs or runs out of memory costs its point and no more."""

import psutil
import pytest
from processes import is_gone, wait_until

from arraybench.report.conditions import cautions_of
from arraybench.results.reader import read_run


@pytest.mark.parametrize(
    ("backend", "status", "cause"),
    [
        ("segfaults", "failed", "the worker ended (Segmentation fault) in its first call"),
        ("quits", "failed", "compilation: the licence has expired"),
        ("is-killed", "failed", "Killed, as when memory runs out"),
        ("starves", "skipped", "out of memory at size 32"),
    ],
)
def test_smaller_sizes_and_other_backends_keep_their_rounds(sweep, backend, status, cause):
    points = sweep([backend, "first"], [16, 32, 64], rounds=2)
    assert [point.status for point in points] == ["ok", status, "skipped", "ok", "ok", "ok"]
    assert cause in points[1].reason
    assert [len(point.rounds) for point in points] == [2, 0, 0, 2, 2, 2]


def test_a_hang_is_ended_with_what_it_started(sweep, fake_plugins):
    points = sweep(["hangs", "first"], [16, 32, 64], timeout_s=2)
    assert " ".join(point.status for point in points) == "ok failed skipped ok ok ok"
    assert "stopped after 2 s" in points[1].reason
    for pid in fake_plugins()[0]["pids"]:
        wait_until(lambda pid=pid: not psutil.pid_exists(pid) or is_gone(psutil.Process(pid)))


def test_a_worker_that_does_not_start_costs_its_round_alone(sweep, tmp_path):
    points = sweep(["falters"], [16, 32], rounds=3)
    assert [[each.round for each in point.rounds] for point in points] == [[1, 3]] * 2
    assert all(point.is_ranked for point in points)
    caution = "falters missed round 2 of run test: the worker ended (exit code 3) in start-up"
    assert caution in cautions_of(read_run(tmp_path / "run.jsonl"))
