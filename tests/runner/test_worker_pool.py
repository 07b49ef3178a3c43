"""A long run on many cores prepares side by side, and still times one worker at a time."""

import pytest

from arraybench.results.reader import read_run
from arraybench.runner import worker_pool
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep
from arraybench.system.cpu import ThreadLimit, visible_cores

KERNELS = ["dot", "loop", "triad", "sort"]


@pytest.fixture
def side_by_side(fake_plugins, monkeypatch, tmp_path):
    monkeypatch.setattr(worker_pool, "_FEWEST_CORES", 1)

    def run(backends, rounds=2):
        keys = expand(backends, KERNELS, ["float32"], sizes=[16, 32])
        plan = Plan(keys, rounds=rounds, ceilings=False)
        run_sweep(plan, tmp_path / "run.jsonl")
        return read_run(tmp_path / "run.jsonl")

    return run


@pytest.mark.parametrize(
    ("kernels", "cores", "expected"),
    [(KERNELS, 8, True), (KERNELS, 7, False), (["loop", "dot", "tuned", "matmul"], 64, False)],
)
def test_only_a_long_run_on_many_cores_does(kernels, cores, expected, tmp_path):
    plan = Plan(expand(["numpy"], kernels))
    assert (
        worker_pool.WorkerPool(plan, ThreadLimit(list(range(cores))), tmp_path).side_by_side
        is expected
    )


def test_each_shape_is_compiled_once_and_counts_in_its_first_call(side_by_side, fake_plugins):
    run = side_by_side(["compiles-slowly"])
    assert run.header.conditions.side_by_side
    for point in run.points.values():
        assert (point.status, len(point.rounds)) == ("ok", 2)
        assert point.first_call_s >= 0.1 > point.median_s
    compiled = [(e["kernel"], e["size"], e["sharing"]) for e in fake_plugins() if "size" in e]
    # A loop is not compiled ahead, so that its size range can end before a size takes too long.
    expected = [(kernel, size, kernel != "loop") for kernel in KERNELS for size in (16, 32, 67)]
    assert sorted(compiled) == sorted(expected)


def test_a_crash_while_compiling_ahead_leaves_the_first_calls_cold(side_by_side):
    points = side_by_side(["crashes-ahead"], rounds=1).points.values()
    assert [(point.status, point.first_call_s >= 0.1) for point in points] == [("ok", True)] * 8


@pytest.mark.slow
def test_a_plugin_that_makes_no_promise_starts_only_at_its_turn(side_by_side, fake_plugins):
    side_by_side(["compiles-slowly", "first"])
    # First beside nobody, as the other has had its turn; then first in the round, so beside it.
    beside = {e["pid"]: e["workers"] - 1 for e in fake_plugins() if e.get("name") == "first"}
    assert list(beside.values()) == [0, 1]


def test_references_are_worked_out_ahead_once_each(side_by_side, tmp_path):
    plan = Plan(expand(["numpy"], KERNELS, ["float32"], ["resident"], [16, 32]))
    team = worker_pool.WorkerPool(plan, ThreadLimit(visible_cores()), tmp_path)
    team.describe_backends(["numpy"])
    team.compile_ahead({"numpy": plan.keys_of("numpy")})
    assert len(list((tmp_path / "references").iterdir())) == 3 * 2
    assert team.precompiled_s == {}
