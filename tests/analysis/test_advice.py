"""The advice on a script, from records whose times are exact."""

import pytest
from advised import (
    add_backend,
    add_failure,
    add_gain,
    add_times,
    checked,
    function,
    mostly_io,
    on_a_gpu,
    script_run,
    too_short,
    worth_porting,
)

from arraybench.analysis.advice import Outcome, advise
from arraybench.analysis.call_tree import outermost_seconds, seconds_inside, selections
from arraybench.analysis.ports import port_of
from arraybench.results.model import Status
from arraybench.results.script import Activity, ActivityTime, CallGroup, Ending


def outcomes(advice):
    return {each.profile.name: each.outcome for each in advice.functions}


def ported(advice):
    return {move.port.function: move.port.backend for move in advice.chosen.moves}


def nested(outer_gain, inner_gain, outside_s=0.0):
    """A script of 12 s. `outer` takes 8 s, of which 6 s are in `inner`."""
    paths = {"outer": 8.0, "outer inner": 6.0} | ({"inner": outside_s} if outside_s else {})
    run = script_run(12.0, function("outer", 8.0), function("inner", 6.0 + outside_s), paths=paths)
    add_gain(run, "numba", "outer", outer_gain)
    return add_gain(run, "numba", "inner", inner_gain)


def test_the_prediction_adds_up_its_parts_and_pays_for_start_up_once():
    advice = advise(worth_porting())
    chosen = advice.chosen
    assert ported(advice) == {"advect": "numba", "project": "numba"}
    assert (chosen.unchanged_s, chosen.startup_s, chosen.one_time_s) == pytest.approx((3, 0.25, 1))
    assert (advice.predicted_seconds, advice.predicted_speedup) == pytest.approx((5, 4))
    assert [(each.library, each.seconds) for each in advice.predictions] == [
        ("numba", pytest.approx(5)),
        ("jax-cpu", pytest.approx(14)),
    ]
    assert outcomes(advice)["main"] is Outcome.CALLS_PORTED
    assert outcomes(advice)["smooth"] is Outcome.NOT_FASTER


def test_the_upper_bound_is_amdahls():
    assert advise(worth_porting()).upper_bound == pytest.approx(1 / (1 - 0.9))
    assert advise(mostly_io()).upper_bound == 1


def test_a_compilers_set_up_is_paid_once_for_all_functions():
    run = script_run(20.0, function("a", 10.0), function("b", 8.0))
    add_backend(run, "numba", 0.5, set_up_s=1.0)
    add_gain(run, "numba", "a", 10, compile_s=1.25)
    add_gain(run, "numba", "b", 8, compile_s=1.5)
    chosen = advise(run).chosen
    assert chosen.startup_s == pytest.approx(1.5)
    assert [move.compile_s for move in chosen.moves] == pytest.approx([0.25, 0.5])


def test_a_caller_is_ported_with_its_callee_and_no_time_counts_twice():
    advice = advise(nested(outer_gain=8, inner_gain=6))
    assert outcomes(advice) == {"outer": Outcome.PORT, "inner": Outcome.IN_PORTED_CALLER}
    assert (advice.measured_s, advice.upper_bound, advice.predicted_seconds) == pytest.approx(
        (8, 3, 5)
    )


def test_a_callee_is_ported_alone_if_its_caller_gains_less():
    advice = advise(nested(outer_gain=2, inner_gain=6))
    assert outcomes(advice) == {"outer": Outcome.CALLS_PORTED, "inner": Outcome.PORT}
    assert advice.predicted_seconds == pytest.approx(7)


def test_a_callee_that_is_also_called_from_outside_counts_only_those_calls():
    advice = advise(nested(outer_gain=8, inner_gain=6, outside_s=3.0))
    moves = {move.port.function: (move.numpy_s, move.compute_s) for move in advice.chosen.moves}
    assert moves == {"outer": pytest.approx((8, 1)), "inner": pytest.approx((3, 0.5))}
    assert (advice.measured_s, advice.predicted_seconds) == pytest.approx((11, 2.5))


def test_the_call_tree_counts_each_second_once():
    script = script_run(10.0, paths={"a": 8.0, "a b": 6.0, "a b c": 4.0, "a c": 1.0}).script
    assert outermost_seconds(script, ["b", "c"]) == {"b": 6, "c": 1}
    assert seconds_inside(script, "a", ["b", "c"]) == 7
    assert seconds_inside(script, "a", ["c"]) == 5
    assert list(selections(script, ["a", "b"])) == [{"a": 8}, {"b": 6}]


@pytest.mark.parametrize(
    ("traits", "again_s", "expected"),
    [
        ({"compiles_each_shape": True}, 0.25, (1 + 9 * 0.25, 10)),
        ({"replays_calls": True}, 0.25, (1 + 39 * 0.25, 40)),
        # Its later first calls show that it compiles again, although it does not say so.
        ({}, 0.25, (1 + 9 * 0.25, 10)),
        ({}, 0.0, (1, 1)),
    ],
)
def test_compilation_is_counted_for_each_signature_that_needs_it(traits, again_s, expected):
    profile = function("f", 8.0, sizes=(10, 20), signature_count=10, signature_changes=39)
    run = add_backend(script_run(10.0, profile), "lib", **traits)
    add_times(run, "numpy", "f", 0.04, 0.08)
    add_times(run, "lib", "f", 0.004, 0.008, compile_s=1.0, again_s=again_s)
    port = port_of(run, profile, "lib")
    assert (port.compile_s, port.compilations) == pytest.approx(expected)


def test_a_library_without_a_compiler_pays_for_no_compilation():
    run = script_run(10.0, function("f", 8.0, signature_count=50))
    assert advise(add_gain(run, "torch-cpu", "f", 4)).chosen.one_time_s == 0


@pytest.mark.parametrize(
    ("call_s", "expected_s"),
    [(0.01, 0.005), (0.02, 0.0055), (0.03, 0.006), (0.005, 0.0025), (0.06, 0.012)],
)
def test_a_call_is_interpolated_between_captured_ones_and_in_proportion_beyond(call_s, expected_s):
    groups = [CallGroup(100, 100 * call_s), CallGroup(10, 0.1)]
    profile = function("f", 100 * call_s + 0.1, 110, sizes=(10, 30), groups=groups)
    run = add_times(script_run(10.0, profile), "numpy", "f", 0.01, 0.03)
    add_times(run, "numba", "f", 0.005, 0.006)
    assert port_of(run, profile, "numba").compute_s == pytest.approx(100 * expected_s + 0.05)


def test_arrays_that_stay_on_the_gpu_spare_their_transfers():
    advice = advise(on_a_gpu())
    assert [(m.transfer_s, m.spared_s) for m in advice.chosen.moves] == [
        pytest.approx((0.1, 0.9))
    ] * 2
    assert advice.predicted_seconds == pytest.approx(2.4)
    (alone,) = advice.functions[0].alone["cupy"].moves
    assert (alone.transfer_s, alone.spared_s) == pytest.approx((1, 0))


def test_a_script_that_is_too_short_to_repay_compilation_stays_as_it_is():
    advice = advise(too_short())
    assert (advice.chosen, advice.predicted_speedup) == (None, 1)
    assert outcomes(advice) == {"step": Outcome.NOT_REPAID}
    assert advice.predictions[0].runs_to_repay == pytest.approx(7)


@pytest.mark.parametrize("status", [Status.INACCURATE, Status.WRONG])
def test_a_backend_with_one_unranked_point_is_never_advised(status):
    run = add_times(script_run(10.0, function("f", 9.0, sizes=(1, 2))), "numpy", "f", 0.09, 0.18)
    add_times(run, "numba", "f", 0.001, 0.002)
    list(run.points.values())[-1].status = status
    advice = advise(run)
    assert (advice.predictions, outcomes(advice)) == ([], {"f": Outcome.NO_LIBRARY})


@pytest.mark.parametrize(("seconds", "is_advised"), [(1.0, False), (1.2, True)])
def test_a_gain_under_the_margin_changes_nothing(seconds, is_advised):
    advice = advise(add_gain(script_run(10.0, function("f", seconds)), "numba", "f", 10))
    assert advice.predictions[0].seconds == pytest.approx(10 - 0.9 * seconds)
    assert (advice.chosen is not None) == is_advised


def test_a_gain_that_a_slightly_wrong_prediction_would_lose_changes_nothing():
    advice = advise(add_gain(script_run(10.0, function("f", 10.0)), "numba", "f", 1.25))
    assert (advice.predictions[0].speedup, advice.chosen) == (pytest.approx(1.25), None)


@pytest.mark.parametrize(("gain", "backend"), [(10.1, "numba"), (20, "numba-parallel")])
def test_a_switch_is_advised_only_if_it_saves_enough(gain, backend):
    run = add_gain(script_run(10.0, function("f", 9.0)), "numba", "f", 10)
    assert ported(advise(add_gain(run, "numba-parallel", "f", gain))) == {"f": backend}


def test_a_function_that_only_a_second_library_gains_on_is_not_ported():
    run = add_gain(script_run(10.0, function("a", 6.0), function("b", 3.0)), "numba", "a", 10)
    add_failure(run, "numba", "b", Status.UNSUPPORTED, "it has no FFT")
    advice = advise(add_gain(run, "jax-cpu", "b", 10))
    assert outcomes(advice) == {"a": Outcome.PORT, "b": Outcome.OTHER_LIBRARY}


def test_the_rest_is_added_up_by_activity_outside_the_measured_functions():
    activities = [
        ActivityTime(Activity.IO, 1.0, ["load"], line=3),
        ActivityTime(Activity.IO, 2.0, ["save"], line=8),
        ActivityTime(Activity.CODE, 1.0, line=20),
        ActivityTime(Activity.PACKAGE, 6.0, ["f"], package="scipy"),
    ]
    rest = advise(script_run(10.0, function("f", 6.0), activities=activities)).rest
    assert [(each.activity, each.seconds, each.line) for each in rest] == [
        (Activity.IO, 3, 8),
        (Activity.CODE, 1, 20),
    ]


def test_only_a_check_that_finished_and_agreed_has_a_speed_up():
    assert advise(checked(worth_porting(), 4.0)).measured_speedup == 5
    assert advise(checked(worth_porting(), problem="it differs")).measured_speedup is None
    assert advise(checked(worth_porting(), ending=Ending.FAILED)).measured_speedup is None
