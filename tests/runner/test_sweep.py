"""Rounds of real worker processes, on backends installed as plugins."""

import subprocess
import sys
from statistics import median

import pytest

from arraybench.kernels.model import ODD_SIZE
from arraybench.results.model import Status
from arraybench.runner.plan import expand
from arraybench.runner.progress import ProgressEstimator


def statuses(points):
    return " ".join(point.status for point in points)


def test_each_round_is_a_fresh_lone_process_in_rotated_order(sweep, fake_plugins):
    points = sweep(["first", "second"], [16, 32], rounds=3)
    log = fake_plugins()
    assert " ".join(entry["name"] for entry in log) == "first second second first first second"
    assert len({entry["pid"] for entry in log}) == 6
    assert {entry["workers"] for entry in log} == {1}
    assert len({entry["cache"] for entry in log}) == 2
    assert [[samples.round for samples in point.rounds] for point in points] == [[1, 2, 3]] * 4


def test_a_first_call_says_what_the_caches_held(sweep):
    points = sweep(["first"], [16, 32, ODD_SIZE])
    assert [point.first_call_caches for point in points] == ["empty", "other-sizes", "filled"]


def test_autotuning_is_neither_a_slow_kernel_nor_a_hang(sweep):
    points = sweep(["autotunes"], [8, 16, 32], "matmul")
    assert statuses(points) == "ok ok ok"
    assert points[0].first_call_s >= 0.6


def test_sizes_predicted_to_be_too_slow_are_never_called(sweep, fake_plugins):
    points = sweep(["emulates"], [8, 16, 32, 64], "matmul")
    assert statuses(points) == "ok ok skipped skipped"
    assert "too slow: predicted" in points[2].reason
    assert not {32, 64} & {entry["size"] for entry in fake_plugins()}


def test_a_lone_large_size_is_predicted_from_smaller_ones(sweep, fake_plugins):
    (point,) = sweep(["emulates"], [1024], "matmul")
    assert "too slow" in point.reason
    assert 1024 not in {entry["size"] for entry in fake_plugins()}


def test_smaller_sizes_that_are_timed_first_cost_no_second_compilation(sweep, fake_plugins):
    (point,) = sweep(["first"], [2**16])
    assert (len(fake_plugins()), point.first_call_caches) == (1, "empty")


def test_the_compilation_that_a_smaller_size_paid_counts_in_the_first_call(sweep):
    (point,) = sweep(["autotunes"], [64], "matmul")
    assert point.first_call_s >= 0.5


def test_a_size_beyond_memory_is_skipped_unattempted(sweep):
    (point,) = sweep(["first"], [2**40])
    assert point.status is Status.SKIPPED
    assert "too large: needs about" in point.reason


def test_out_of_memory_skips_that_size_and_the_larger_ones(sweep, fake_plugins):
    points = sweep(["small-gpu"], [64, 128, 256], rounds=2)
    assert statuses(points) == "ok skipped skipped"
    assert "out of memory" in points[2].reason
    assert fake_plugins() == [{"size": 128}]


def test_absent_broken_and_noisy_plugins_cost_only_themselves(sweep):
    points = sweep(["absent", "missing", "chatty"], [16])
    assert statuses(points) == "skipped failed ok"
    assert points[0].reason == "no GPU was found; plug one in"
    assert "NoSuchClass" in points[1].reason


@pytest.mark.slow
def test_the_parent_imports_no_library_under_test(tmp_path):
    script = (
        "import sys; from arraybench.cli import commands as c\n"
        "c.run(c.RawSelection(None, 'dot', 'f32', None, 16), c.RunOptions(rounds=1), "
        "None, c.ReportOptions('json'))\n"
        "banned = ('jax', 'cupy', 'numba', 'arraybench.backends')\n"
        "print([name for name in sys.modules if name.startswith(banned)])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert '"backend": "numba"' in output
    assert output.endswith("\n[]\n")


def test_the_estimate_counts_the_passes_left():
    keys = expand(["a", "b"], ["dot"], ["float32"], ["resident"], [16])
    estimator = ProgressEstimator(keys, rounds=3)
    assert estimator.progress(1, "a").remaining_s is None
    estimator.started(1.0)
    estimator.measured(keys[0], 10.0, passes_left=2)
    assert estimator.progress(1, "a").remaining_s == (2 + 3) * 11.0
    estimator.dropped([keys[1]])
    assert estimator.progress(1, "a").remaining_s == 2 * 11.0


def test_the_estimate_expects_a_backend_that_compiles_each_shape_to_go_on_doing_so():
    keys = expand(["a"], ["dot"], ["float32"], ["resident"], [16, 32, 64, 128])
    estimator = ProgressEstimator(keys, rounds=1)
    for key, compile_s in zip(keys, (20.0, 2.0), strict=False):
        estimator.first_round_took(key, compile_s)
        estimator.measured(key, 0.5, passes_left=0)
    assert estimator.progress(1, "a").remaining_s == 2 * 2.5


def test_a_kernel_that_writes_to_its_inputs_gets_new_ones_in_every_round(sweep, fake_plugins):
    (point,) = sweep(["scribbles"], [1000], rounds=2)
    assert (point.status, point.mutates, len(point.rounds)) == (Status.OK, True, 2)
    assert {entry["spoilt"] for entry in fake_plugins()} == {False}


def test_temporaries_take_no_new_pages_though_no_larger_point_ran_before(sweep, fake_plugins):
    sweep(["temporaries"], [300], "matmul", dtype="float64", sizes_named=True)
    # Each of its temporaries would otherwise be 176 new pages, in every call.
    assert median(entry["faults"] for entry in fake_plugins()) < 50


@pytest.mark.slow
def test_an_unrolled_loop_is_stopped_with_the_cause(sweep):
    (point,) = sweep(["unrolls"], [4096], "loop", timeout_s=1, sizes_named=True)
    assert point.status is Status.FAILED
    assert "includes compilation; jit unrolls the kernel's Python loop" in point.reason
