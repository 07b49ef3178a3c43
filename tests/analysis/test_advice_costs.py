"""The costs that a script pays and a loop of resident calls does not, from exact times."""

from dataclasses import replace

import pytest
from advised import (
    add_backend,
    add_gain,
    add_page_faults,
    add_times,
    checked,
    function,
    script_run,
    with_page_faults,
    worth_porting,
)

from arraybench.analysis.advice import advise
from arraybench.analysis.ports import points_of, port_of
from arraybench.results.gpu import Parts
from arraybench.results.model import Samples
from arraybench.results.script import Check, ColdStart, Ending


def on_numba(run):
    return port_of(run, run.script.functions[0], "numba")


@pytest.mark.parametrize(
    ("size_seconds", "placed_s"),
    [([], 0.02), ([0.025], 0.025), ([0.015], 0.015), ([0.1], 0.03), ([0.001], 0.02 / 1.5)],
)
def test_a_captured_call_has_its_time_in_the_script_unless_that_is_unlike_it(
    size_seconds, placed_s
):
    run = script_run(10.0, function("f", 6.0, size_seconds=size_seconds))
    add_times(add_times(run, "numpy", "f", 0.02), "numba", "f", 0.005)
    assert on_numba(run).compute_s == pytest.approx(6.0 * 0.005 / placed_s)


@pytest.mark.parametrize(
    ("in_script_s", "compute_s", "page_fault_s"),
    [
        (0.015, 0.5, 0),
        (0.02, 0.5, 0),
        (0.03, 0.5 + 0.2, 1),
        (0.06, 0.5 + 0.8, 4),
        # New pages explain only 40 ms of each call.
        (0.09, 0.5 + 0.8, 4),
    ],
)
def test_a_port_has_page_faults_in_proportion_to_numpys(in_script_s, compute_s, page_fault_s):
    run = add_page_faults(with_page_faults(in_script_s, 0.04), "numba", "f", 0.008)
    assert on_numba(run).compute_s == pytest.approx(compute_s)
    assert advise(run).page_fault_s == pytest.approx(page_fault_s)


def test_a_library_with_its_own_arrays_has_page_faults_where_numpy_has_none():
    run = add_page_faults(with_page_faults(0.02, 0.04), "numba", "f", 0.006)
    (point,) = points_of(run, "f", "numba")
    point.parts = replace(point.parts, upload_s=0.0)
    assert on_numba(run).compute_s == pytest.approx(0.5 + 0.2)


def test_a_gpu_pays_for_a_call_after_other_work_and_for_some_new_pages():
    run = with_page_faults(0.02, 0.0)
    (point,) = points_of(run, "f", "numba")
    point.parts = Parts(
        upload_s=0.001, download_s=0.002, after_upload_s=0.008, trimmed_download_s=0.005
    )
    port = on_numba(run)
    assert (port.compute_s, port.upload_s, port.download_s) == pytest.approx((0.8, 0.1, 0.3))


def test_a_slower_call_is_not_put_down_to_page_faults_that_were_not_seen():
    run = add_page_faults(with_page_faults(0.03, 0.0), "numba", "f", 0.008)
    assert (on_numba(run).compute_s, advise(run).page_fault_s) == pytest.approx((0.5, 0))


def test_a_callees_page_faults_are_counted_once():
    outer, inner = (function(n, s, size_seconds=[s / 100]) for n, s in (("a", 8.0), ("b", 4.0)))
    run = script_run(10.0, outer, inner, paths={"a": 8.0, "a b": 3.0, "b": 1.0})
    add_page_faults(add_times(run, "numpy", "a", 0.05), "numpy", "a", 0.04)
    add_page_faults(add_times(run, "numpy", "b", 0.02), "numpy", "b", 0.04)
    assert advise(run).page_fault_s == pytest.approx(3 + 2 / 4)


def test_a_call_takes_the_median_of_its_rounds_means():
    run = add_gain(script_run(10.0, function("f", 8.0)), "numba", "f", 8)
    slowest = enumerate((0.01, 0.04, 0.7), 1)
    points_of(run, "f", "numba")[0].rounds = [Samples(n, 1, [0.01, 0.01, s]) for n, s in slowest]
    assert on_numba(run).compute_s == pytest.approx(100 * 0.02)


@pytest.mark.parametrize(("shutdown_s", "expected_s"), [(0.3, 0.7), (None, 0.4)])
def test_shutdown_beyond_numpys_is_part_of_start_up(shutdown_s, expected_s):
    run = add_backend(script_run(10.0, function("f", 8.0)), "numpy", shutdown_s=0.1)
    add_backend(run, "numba", 0.5, shutdown_s=shutdown_s)
    assert advise(add_gain(run, "numba", "f", 8)).chosen.startup_s == pytest.approx(expected_s)


@pytest.mark.parametrize(
    ("again_s", "expected"),
    [(0.0, (1, 1)), (0.03, (1, 1)), (0.05, (1 + 99 * 0.05, 100))],
)
def test_values_that_vary_are_compiled_again_only_if_a_later_first_call_shows_it(again_s, expected):
    profile = function("f", 80.0, sizes=(10, 11), signature_count=100, varying=["t"])
    run = add_backend(script_run(100.0, profile), "jax-cpu", compiles_each_shape=True)
    add_times(run, "numpy", "f", 0.8, 0.8)
    add_times(run, "jax-cpu", "f", 0.08, 0.08, compile_s=1.0, again_s=again_s)
    port = port_of(run, profile, "jax-cpu")
    assert (port.compile_s, port.compilations) == pytest.approx(expected)


NUMPYS = ColdStart("numpy", 0.2)
BOTH = ColdStart("numba", 0.6, {"advect": 0.7, "project": 0.1})


@pytest.mark.parametrize(
    ("starts", "expected"),
    [
        ([NUMPYS, BOTH], [0.4, 0.7, 0.1]),
        ([BOTH], [0.25, 0.5, 0.25]),
        ([NUMPYS, ColdStart("numba", 0.6, {"advect": 0.7})], [0.25, 0.5, 0.25]),
        ([NUMPYS, ColdStart("numba", 0.6, BOTH.compile_s | {"smooth": 1})], [0.25, 0.5, 0.25]),
        ([NUMPYS, ColdStart("jax-cpu", 0.6, BOTH.compile_s)], [0.25, 0.5, 0.25]),
    ],
)
def test_a_cold_start_is_used_only_for_the_very_functions_that_it_timed(starts, expected):
    run = worth_porting()
    run.cold_starts = starts
    chosen = advise(run).chosen
    assert [chosen.startup_s, *(m.compile_s for m in chosen.moves)] == pytest.approx(expected)


@pytest.mark.parametrize(("count", "expected"), [(3, [0.7, 0.3, 0.4]), (2, [0, 0.1, 0.1])])
def test_two_backends_need_a_cold_start_each_and_share_the_longer_start_up(count, expected):
    run = script_run(20.0, function("a", 9.0), function("b", 9.0))
    add_gain(run, "numba", "a", 9, compile_s=0.1)
    add_gain(run, "numba-parallel", "b", 9, compile_s=0.1)
    starts = [ColdStart("numba", 0.6, {"a": 0.3}), ColdStart("numba-parallel", 0.9, {"b": 0.4})]
    run.cold_starts = [NUMPYS, *starts][:count]
    chosen = advise(run).chosen
    assert [chosen.startup_s, *(m.compile_s for m in chosen.moves)] == pytest.approx(expected)


def test_a_cold_start_replaces_only_the_first_compilation():
    run = script_run(20.0, function("f", 18.0, shape_count=4, signature_count=4))
    add_backend(run, "jax-cpu", compiles_each_shape=True)
    add_gain(run, "jax-cpu", "f", 9, compile_s=0.5)
    run.cold_starts = [NUMPYS, ColdStart("jax-cpu", 0.2, {"f": 0.8})]
    assert advise(run).chosen.one_time_s == pytest.approx(0.8 + 3 * 0.5)


def verdict(run):
    advice = advise(run)
    return advice.results_agree, advice.measured_speedup


def test_results_agree_only_if_every_function_was_compared_and_matched():
    assert verdict(worth_porting()) == (None, None)
    assert verdict(checked(worth_porting(), 40.0)) == (True, 0.5)
    assert verdict(checked(worth_porting(), ending=Ending.INTERRUPTED)) == (True, None)
    assert verdict(checked(worth_porting(), problem="it differs")) == (False, None)
    run = checked(worth_porting())
    run.check.functions[0].compared = 0
    assert verdict(run) == (False, None)
    run.check = Check("numpy", 20.0, 20.0)
    assert verdict(run) == (None, 1)
