"""A run on many cores prepares side by side, and still times one worker at a time."""

from contextlib import closing
from dataclasses import replace
from threading import Event
from types import SimpleNamespace
from unittest.mock import patch

import psutil
import pytest

import arraybench
from arraybench.analysis.payback import one_off_costs
from arraybench.analysis.verdicts import analyse
from arraybench.asv import durations
from arraybench.protocol import Precompile
from arraybench.results.reader import read_run
from arraybench.runner import worker_pool
from arraybench.runner.compile_tasks import compile_tasks
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep
from arraybench.system.cpu import ThreadLimit, visible_cores

KERNELS = ["dot", "loop", "triad", "sort"]


@pytest.fixture
def side_by_side(fake_plugins, monkeypatch, tmp_path):
    monkeypatch.setattr(worker_pool, "_FEWEST_CORES", 1)

    def run(backends, rounds=2, kernels=KERNELS):
        keys = expand(backends, kernels, ["float32"], sizes=[16, 32])
        plan = Plan(keys, rounds=rounds, ceilings=False)
        run_sweep(plan, tmp_path / "run.jsonl")
        return read_run(tmp_path / "run.jsonl")

    return run


@pytest.mark.parametrize(("cores", "expected"), [(8, True), (7, False)])
def test_only_a_run_on_many_cores_does(cores, expected, tmp_path):
    pool = worker_pool.WorkerPool(Plan(()), ThreadLimit(list(range(cores))), tmp_path)
    assert pool.side_by_side is expected


def test_a_short_run_keeps_its_first_calls_undisturbed(side_by_side, fake_plugins):
    run = side_by_side(["compiles-slowly"], kernels=["dot"])
    assert all(point.undisturbed_first_call_s >= 0.1 for point in run.points.values())
    assert not any(entry["sharing"] for entry in fake_plugins())
    assert all(cost.compile_s for cost in one_off_costs(analyse([run])[0]).values())


def test_a_switch_compiles_one_size_alone_and_pays_that_at_every_size(side_by_side, fake_plugins):
    run = side_by_side(["numpy", "switched-slowly"], kernels=["dot"])
    compiled = {e["size"]: e["sharing"] for e in fake_plugins() if "size" in e}
    assert (compiled[16], compiled[32]) == (False, True)
    costs = one_off_costs(analyse([run])[0])
    small, large = (cost for key, cost in costs.items() if key.backend == "switched-slowly")
    assert large.compile_s == small.compile_s >= 0.09


def test_every_function_pays_for_the_set_up_of_a_switchs_compiler(side_by_side, fake_plugins):
    run = side_by_side(["sets-up"], kernels=["dot", "triad"])
    assert sum("set_up" in entry for entry in fake_plugins()) == 1
    costs = one_off_costs(analyse([run])[0])
    assert [cost.compile_s // 100 for cost in costs.values()] == [1] * 4
    # The run itself spent that time only once, and on no benchmark.
    results = SimpleNamespace(duration={})
    with patch.object(durations, "keys_of", lambda benchmark: run.points):
        durations.note_durations(results, [{"name": "all"}], run)
    assert 0.2 < results.duration["all"] < 100


def test_each_shape_is_compiled_once_and_that_time_is_not_used(side_by_side, fake_plugins):
    run = side_by_side(["compiles-slowly"])
    assert run.header.conditions.side_by_side
    for point in run.points.values():
        assert (point.status, len(point.rounds)) == ("ok", 2)
        assert point.first_call_s >= 0.1 > point.median_s
    for key, cost in one_off_costs(analyse([run])[0]).items():
        assert (cost.compile_s, run.points[key].first_call_disturbed) == (None, True)
    compiled = [(e["kernel"], e["size"], e["sharing"]) for e in fake_plugins() if "size" in e]
    expected = [(kernel, size, True) for kernel in KERNELS for size in (16, 32, 67)]
    assert sorted(compiled) == sorted(expected)


@pytest.mark.parametrize(
    ("kernel", "tunes", "sizes"),
    [("dot", True, {16, 67}), ("dot", False, {16, 67, 2**26}), ("loop", False, {16, 67})],
)
def test_long_loops_and_a_tuners_large_shapes_compile_in_their_turn(kernel, tunes, sizes):
    plan = Plan(expand(["gpu"], [kernel], ["float32"], ["resident"], [16, 2**26]))
    tasks = compile_tasks(plan, list(plan.keys), [], each_shape=True, every=True, tunes=tunes)
    assert {key.size for task in tasks for key in task} == sizes


def test_a_resumed_run_compiles_ahead_what_it_had_measured(side_by_side, fake_plugins, tmp_path):
    def interrupt(progress):
        if progress.round == 2:
            raise KeyboardInterrupt

    keys = expand(["compiles-slowly"], ["dot"], ["float32"], sizes=[16, 32])
    plan, path = Plan(keys, rounds=3, ceilings=False), tmp_path / "run.jsonl"
    with pytest.raises(KeyboardInterrupt):
        run_sweep(plan, path, interrupt)
    earlier = len(fake_plugins())
    run_sweep(replace(plan, resumes=True), path)
    compiled = [(e["size"], e["sharing"]) for e in fake_plugins()[earlier:] if "size" in e]
    assert sorted(compiled) == [(16, True), (32, True)]
    for point in read_run(path).points.values():
        assert (len(point.rounds), point.first_call_disturbed) == (3, False)


def test_after_a_crash_while_compiling_ahead_no_warm_first_call_is_used(side_by_side):
    points = side_by_side(["crashes-ahead"], rounds=1).points.values()
    assert [point.status for point in points] == ["ok"] * 8
    assert all(point.first_call_disturbed or point.first_call_s >= 0.1 for point in points)


@pytest.mark.slow
def test_a_plugin_that_makes_no_promise_starts_only_at_its_turn(side_by_side, fake_plugins):
    side_by_side(["compiles-slowly", "first"])
    # First beside nobody, as the other has had its turn; then first in the round, so beside it.
    beside = {e["pid"]: e["workers"] - 1 for e in fake_plugins() if e.get("name") == "first"}
    assert list(beside.values()) == [0, 1]


def test_a_worker_that_is_killed_while_it_waits_is_replaced(tmp_path):
    pool = worker_pool.WorkerPool(Plan(()), ThreadLimit(visible_cores()), tmp_path)
    with closing(pool.worker("numpy")) as worker:
        worker.launch()
        worker._process.kill()
        worker._process.wait()
        worker.start()
        assert (worker.start_failure, worker.is_running) == (None, True)


def test_references_are_worked_out_ahead_once_each(side_by_side, tmp_path):
    plan = Plan(expand(["numpy"], KERNELS, ["float32"], ["resident"], [16, 32]))
    team = worker_pool.WorkerPool(plan, ThreadLimit(visible_cores()), tmp_path)
    team.describe_backends(["numpy"])
    with team.for_round({"numpy": plan.keys_of("numpy")}, plan.fixed, {"numpy": 1}):
        assert len(list((tmp_path / "references").iterdir())) == 3 * 2
    assert team.precompiled_s == {}


def test_a_worker_loads_its_old_sizes_while_new_ones_compile(side_by_side, tmp_path, monkeypatch):
    name = "compiles-slowly"
    plan = Plan(expand([name], ["dot"], ["float32"], ["resident"], [16]))
    (old,), prepare, loads = plan.keys, worker_pool.WorkerPool._prepare, []
    added, has_loaded = old._replace(size=24), Event()

    def noting(pool, worker, keys):
        if worker._purpose == "compile":
            assert has_loaded.wait(60)
        else:
            loads.append([key.size for key in keys])
            has_loaded.set()
        return prepare(pool, worker, keys)

    with closing(worker_pool.WorkerPool(plan, ThreadLimit(visible_cores()), tmp_path)) as pool:
        pool.describe_backends([name])
        with pool.for_round({name: [old]}, {old}, {name: 1}):
            monkeypatch.setattr(worker_pool.WorkerPool, "_prepare", noting)
        with pool.for_round({name: [old, added]}, {added}, {name: 1}):
            assert loads == [[16], [24]]


@pytest.mark.parametrize(("size", "shares"), [(16, True), (2**26, False)])
def test_only_later_rounds_of_small_points_share_the_device(
    side_by_side, fake_plugins, tmp_path, size, shares
):
    name = "compiles-slowly"
    plan = Plan(expand([name], ["loop"], ["float64"], ["resident"], [16]))
    keys = [*plan.keys, plan.keys[0]._replace(size=size)]
    with closing(worker_pool.WorkerPool(plan, ThreadLimit(visible_cores()), tmp_path)) as pool:
        pool.describe_backends([name])
        for new in (17, 18):
            with pool.for_round({name: keys}, keys, {name: 1}) as workers:
                workers[name].ask(Precompile([keys[0]._replace(size=new)]), 60)
    assert [(e["size"], e["sharing"]) for e in fake_plugins()] == [(17, False), (18, shares)]


@pytest.mark.parametrize(("abilities", "most"), [(["TunesOnDevice"], 5), ([], 14)])
def test_only_a_compiler_that_tunes_is_kept_from_free_cores(tmp_path, monkeypatch, abilities, most):
    monkeypatch.setattr(worker_pool, "available_memory", lambda: 1e12)
    plan = Plan(expand(["gpu"], ["dot"], ["float32"], ["resident"]))
    pool = worker_pool.WorkerPool(plan, ThreadLimit(list(range(16))), tmp_path)
    info = SimpleNamespace(device="gpu")
    pool._described["gpu"] = SimpleNamespace(info=info, abilities=["CompilesEachShape", *abilities])
    assert len(pool._compilers({"gpu": [[key] for key in plan.keys]})) == most


@pytest.mark.slow
def test_a_users_three_functions_compile_ahead(side_by_side, fake_plugins, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "plugins")
    functions = {name: lambda x: x + 1 for name in "abc"}
    options = {"backend": "compiles-slowly", "dtype": "float32", "sizes": [16], "rounds": 2}
    points = arraybench.compare(functions, "n", output=tmp_path / "run.jsonl", **options).points
    assert [(p["status"], p["first_call_disturbed"]) for p in points] == [("ok", True)] * 3
    compiled = [(e["kernel"], e["sharing"]) for e in fake_plugins() if e["size"] == 16]
    assert sorted(compiled) == [(f"user:{name}", True) for name in "abc"]


@pytest.mark.slow
def test_an_interruption_ends_the_workers_that_wait(side_by_side, tmp_path):
    def workers():
        return [each for each in psutil.Process().children() if "wait" in each.cmdline()]

    def interrupt(progress):
        if (progress.round, progress.backend) == (2, "numpy"):
            seen.extend(workers())
            raise KeyboardInterrupt

    seen, plan = [], Plan(expand(["numpy"], ["dot"], ["float32"], sizes=[16]), ceilings=False)
    with pytest.raises(KeyboardInterrupt):
        run_sweep(plan, tmp_path / "run.jsonl", interrupt)
    assert len(seen) > 1
    assert not workers()
