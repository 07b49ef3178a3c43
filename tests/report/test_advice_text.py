"""The advice on a script, in the terminal."""

from dataclasses import replace
from functools import partial

import pytest
from advised import (
    EDIT,
    add_backend,
    add_failure,
    add_gain,
    checked,
    function,
    mostly_io,
    on_a_gpu,
    script_run,
    too_short,
    worth_porting,
)

from arraybench.analysis.advice import advise
from arraybench.report.provisional import provisional_lines
from arraybench.report.terminal.advice import print_advice
from arraybench.report.terminal.screen import as_text
from arraybench.results.model import Status
from arraybench.results.schedule import LeftOpen
from arraybench.results.script import Activity, ActivityTime, Check, Ending


@pytest.fixture(autouse=True)
def usual_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def screen(run):
    lines = as_text(print_advice, advise(run)).splitlines()
    assert len(lines) <= 23
    assert max(map(len, lines)) <= 80
    return lines


def words(run):
    return " ".join(" ".join(screen(run)).split())


def full(run):
    return " ".join(as_text(partial(print_advice, full=True), advise(run)).split())


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


def test_the_answer_has_the_speed_up_and_then_the_functions_and_then_what_stays():
    assert_in_order(
        words(worth_porting()),
        "Port main.py to numba: predicted 4× faster, from 20 s to 5 s",
        "The upper bound is 10×",
        "start-up (250 ms) and compilation with empty caches (750 ms)",
        "advect 60 % 100 port numba 24× 1",
        "main.py, line 12: u = u.at[0].set(0)",
        "smooth: no library is clearly faster",
        "4.0 % is in top-level code (main.py, line 51): move it into a function",
        "Other libraries, for the whole script: jax-cpu 1.4×.",
        "Not available here: cupy",
    )


def test_a_check_is_shown_beside_the_prediction():
    run = checked(worth_porting(), spared_seconds=1.0)
    run.check.functions[1].draws = True
    assert_in_order(
        words(run),
        "Port main.py to numba: measured 3.6× faster, from 20 s to 5.5 s",
        "measured 5.5 s (3.6×) against the predicted 5 s, without 1 s of downloads",
        "Results agreed with NumPy in 5 compared calls (only in shape for project",
    )


@pytest.mark.parametrize(
    ("check", "start", "detail"),
    [
        ({"problem": "it differs"}, "Do not port main.py yet", "went back to NumPy: it differs."),
        ({"seconds": 21.0}, "Do not port main.py: the check", "measured 21 s (0.95×)"),
        (
            {"ending": Ending.FAILED, "cause": "exited with code 3"},
            "Do not port main.py yet",
            "In the check the script exited with code 3, so there is no measured time.",
        ),
        ({"ending": Ending.INTERRUPTED}, "Port main.py to numba: predicted", "was interrupted"),
    ],
)
def test_a_check_that_does_not_confirm_the_advice_says_so(check, start, detail):
    text = words(checked(worth_porting(), **check))
    assert text.startswith(start)
    assert detail in text


def test_a_short_script_is_told_from_how_many_calls_a_port_would_pay():
    run = too_short()
    run.check = Check("numpy", 1.0, 1.0)
    assert_in_order(
        words(run),
        "Do not port main.py: at 1 s it is too short",
        "There was nothing to check",
        "take 4.2 s on numba, and its calls save 600 ms; it would pay from about 7 times as many",
    )


@pytest.mark.parametrize(
    ("fields", "cause", "remedy"),
    [
        ({"shape_count": 80}, "each of 80 shapes", "pad its arrays"),
        ({"varying": ["t"]}, "each of 80 values of t", "pass t in an array"),
    ],
)
def test_compiling_again_is_named_with_its_remedy(fields, cause, remedy):
    run = script_run(4.0, function("f", 3.5, signature_count=80, **fields))
    add_backend(run, "jax-cpu", compiles_each_shape=True)
    text = words(add_gain(run, "jax-cpu", "f", 5, compile_s=0.4))
    assert_in_order(text, "Do not port main.py: jax-cpu would compile 80 times", cause, remedy)
    assert "times as many calls" not in text


def test_a_small_gain_is_given_in_seconds():
    run = add_gain(script_run(10.0, function("f", 1.0)), "numba", "f", 2)
    assert_in_order(words(run), "Do not port", "from 10 s to 9.5 s", "save only 500 ms of 10 s")


def test_a_function_that_stays_is_not_charged_for_start_up_again():
    run = add_gain(worth_porting(), "numba", "smooth", 2, compile_s=2.0)
    assert "smooth: compilation takes 2 s on numba, and its calls save 500 ms" in words(run)


def test_spared_transfers_are_a_condition():
    assert "Keep the arrays on the GPU between calls, or add 1.8 s." in words(on_a_gpu())


def test_a_script_with_nothing_to_measure_is_told_where_its_time_goes():
    assert_in_order(
        words(mostly_io()),
        "Do not port main.py as it is: 80 % of its 10 s is in I/O and sleeping",
        "10 % is in the lines of load (main.py, line 14): it reads or writes files; move",
        "6.0 % is in the package scipy",
    )


def test_threads_child_processes_and_input_are_reported():
    waits = [ActivityTime(Activity.PROCESSES, 9.0, file="main.py", line=5)]
    run = script_run(10.0, activities=waits, child_seconds=17.0, thread_seconds=2.0)
    run.script.input_seconds = 30.0
    assert_in_order(
        words(run),
        "Child processes used 17 s of CPU time.",
        "waiting for child processes (main.py, line 5): functions that run there are not profiled",
        "Other threads used 2 s of CPU time: functions",
        "30 s of waiting for input are left out",
    )


def test_a_script_that_failed_says_so_first():
    text = words(worth_porting(ending=Ending.FAILED, cause="exited with code 3"))
    assert text.startswith("main.py exited with code 3, so the figures cover only the part that")


@pytest.mark.parametrize("sizes", [(), (1000,)])
def test_a_run_that_measured_no_library_gives_no_advice(sizes):
    run = script_run(4.0, function("f", 3.5, sizes=sizes))
    run.seconds = None
    assert_in_order(words(run), "There is no advice on main.py", "ended before", "cut short")


def test_a_function_that_no_library_runs_has_the_most_useful_reason():
    run = add_gain(script_run(4.0, function("f", 3.5)), "numpy", "f", 1)
    add_failure(run, "torch-cpu", "f", Status.SKIPPED, "it starts too slowly")
    add_failure(run, "numba", "f", Status.UNSUPPORTED, "line 4 calls scipy")
    run.left_open = LeftOpen(60.0, 61.0)
    text = words(run)
    assert_in_order(text, "on numba, line 4 calls scipy.", "the budget of 60 s")
    assert "torch-cpu was skipped: it starts too slowly" in text
    assert "--resume" not in text


@pytest.mark.parametrize(("outside", "share"), [({}, "in"), ({"lap": 1.0}, "partly in")])
def test_a_callees_share_is_marked_as_part_of_its_callers(outside, share):
    paths = {"Grid.step": 8.0, "Grid.step lap": 6.0 - sum(outside.values()), **outside}
    run = script_run(10.0, function("Grid.step", 8.0), function("lap", 6.0), paths=paths)
    assert f"lap 60 %, {share} step" in words(add_gain(run, "numba", "Grid.step", 8))


def test_a_crowded_answer_fits_the_screen_and_the_full_report_has_the_rest():
    names = [f"Simulation.update_field_{n}" for n in range(6)]
    run = script_run(70.0, *(function(name, 10.0) for name in names))
    for number, name in enumerate(names):
        edits = [replace(EDIT, line=10 * number + n + 1) for n in range(5)]
        add_gain(run, "numba-parallel", name, 20, compile_s=0.5, edits=edits)
    assert_in_order(words(run), "numba with", "parallel=True", "more edits")
    assert all(f"main.py, line {n}:" in full(run) for n in (1, 55))


def test_the_full_report_has_every_table():
    assert_in_order(
        full(checked(worth_porting())),
        "numba advect, project 4× 5 s 3 s 1 s 250 ms 750 ms",
        "advect numba 100 1 s 1.1 s 3 agrees",
        "advect 12 s 60 %, in main port to numba",
        "u: float64[512, 512]",
        "imports 200 ms 1.0 %",
        "jax-cpu unsupported: it cannot trace line 14",
        "- u[0] = 0 + u = u.at[0].set(0)",
    )


def test_the_provisional_answer_is_the_advice():
    title, advice, bound = provisional_lines(worth_porting())
    assert title.startswith("Provisional")
    assert advice == "  Port main.py to numba: predicted 4× faster, from 20 s to 5 s."
    assert "10×" in bound
