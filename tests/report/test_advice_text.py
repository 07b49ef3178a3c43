"""The advice on a script, in the terminal."""

from dataclasses import replace
from functools import partial

import pytest
from advised import (
    EDIT,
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
    with_page_faults,
    worth_porting,
)

from arraybench.analysis.advice import advise
from arraybench.report.provisional import provisional_lines
from arraybench.report.terminal.advice import print_advice
from arraybench.report.terminal.screen import as_text
from arraybench.results.model import Conditions, Status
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
        "The predicted time includes 1 s of start-up and compilation.",
        "advect 60 % numba 24× 1 port",
        "main.py, line 12 becomes: u = u.at[0].set(0)",
        "smooth: no library is clearly faster",
        "4.0 % is in top-level code (main.py, line 51): move it into a function",
        "Predicted with the other libraries: jax-cpu 1.4×.",
        "Not available here: cupy",
    )


def test_a_check_is_shown_beside_the_prediction():
    run = checked(worth_porting(), spared_seconds=1.0)
    run.check.functions[1].draws = True
    assert_in_order(
        words(run),
        "Port main.py to numba: measured 3.6× faster, from 20 s to 5.5 s",
        "The prediction was 5 s (4×), with 1 s of start-up and compilation.",
        "Results agreed with NumPy in 5 compared calls (only in shape for project",
        "The measured time leaves out 1 s of downloads",
    )


@pytest.mark.parametrize(
    ("check", "start", "detail"),
    [
        ({"problem": "it differs"}, "Do not port main.py yet", "went back to NumPy: it differs."),
        ({"seconds": 21.0}, "Do not port main.py: the check", "no faster, from 20 s to 21 s"),
        ({"seconds": 19.0}, "Do not port main.py: the check", "gained too little, from 20 s to"),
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
    assert ("24× 1 not confirmed" in text) == start.startswith("Do not")


def test_a_short_script_is_told_from_how_many_calls_a_port_would_pay():
    run = too_short()
    run.check = Check("numpy", 1.0, 1.0)
    assert_in_order(
        words(run),
        "Do not port main.py: at 1 s it is too short",
        "The best case is a port of step",
        "take 4.2 s on numba, and its calls save 600 ms; it would pay from about 7 times as many",
        "There was nothing to check",
        "step 80 % numba 4× 0 not worth it",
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
        "load (main.py, line 10) was not measured: it reads or writes files; move",
        "load 90 % not measured",
        "80 % is in I/O and sleeping (main.py, line 12): no array library shortens this",
    )


def test_the_innermost_unmeasured_function_with_most_of_the_time_leads_the_answer():
    functions = function("main", 9.5, reason="it prints"), function("solve", 7.0, reason="why")
    paths = {"main": 9.5, "main solve": 7.0, "main f": 1.0}
    own = [ActivityTime(Activity.CODE, 7.0, ["main", "solve"])]
    own += [ActivityTime(Activity.CODE, 1.5, ["main"], file="main.py", line=30)]
    run = script_run(10.0, *functions, function("f", 1.0), paths=paths, activities=own)
    text = words(add_gain(run, "numba", "f", 2))
    assert_in_order(
        text,
        "Do not port main.py as it is: most of its 10 s is in solve, which was not measured",
        "solve (main.py, line 10) was not measured: why.",
        "solve 70 % not measured f 10 % numba",
        "15 % is in main itself (main.py, line 30), which was not measured: it prints.",
    )
    assert text.count("why") == 1


@pytest.mark.parametrize(("gain", "is_noted"), [(2, False), (40, True)])
def test_a_remainder_is_noted_only_if_it_matters_after_the_port(gain, is_noted):
    run = script_run(10.0, function("f", 9.0), activities=[ActivityTime(Activity.CODE, 0.35)])
    assert ("3.5 % is in top-level code" in words(add_gain(run, "numba", "f", gain))) == is_noted


def test_a_main_function_that_no_library_speeds_up_is_the_cause():
    run = add_backend(script_run(10.0, function("f", 8.0), function("g", 1.0)), "numba", 2.0)
    text = words(add_gain(add_gain(run, "numba", "f", 1), "numba", "g", 5))
    assert text.startswith("Do not port main.py: no library clearly speeds up f, which is most of")


@pytest.mark.parametrize("status", [Status.WRONG, Status.UNSUPPORTED])
def test_results_that_differ_are_named_as_the_cause(status):
    run = add_times(script_run(4.0, function("f", 3.5)), "numpy", "f", 0.035)
    add_failure(run, "numba", "f", Status.UNSUPPORTED, "line 4 calls scipy")
    add_failure(run, "jax-cpu", "f", status, "it is off by 9 %")
    list(run.points.values())[-1].error = 0.09
    assert_in_order(
        words(run),
        "Do not port main.py as it is: f gives different results on other libraries",
        "f: its results differ from NumPy's on jax-cpu; on jax-cpu, it is off by 9 %.",
    )


def with_variables(run, **variables):
    run.header = replace(run.header, conditions=Conditions(2, None, None, None, 0.0, variables))
    return run


def test_page_faults_are_noted_from_a_fifth_of_the_time_unless_the_remedy_is_in_use():
    assert (
        "Page faults take about 2.1 s. You may save that with no port by setting "
        "MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=33554432 "
    ) in words(with_page_faults(0.041, 0.03))
    assert "Page faults" not in words(with_page_faults(0.039, 0.03))
    remedied = with_variables(with_page_faults(0.041, 0.03), MALLOC_TRIM_THRESHOLD_="2000000000")
    assert "Page faults" not in words(remedied)


def test_three_edits_outrank_small_notes_general_cautions_and_absent_backends():
    run = with_variables(worth_porting(), OPENBLAS_CORETYPE="Haswell")
    edits = [replace(EDIT, line=n, replacement="u = u + 1; " * 9) for n in (1, 2, 3, 4)]
    text = words(add_gain(run, "numba", "advect", 24, compile_s=0.5, edits=edits))
    assert_in_order(text, "line 3 becomes", "other libraries", "1 more caution, 1 more edit")
    assert not any(part in text for part in ("line 4 becomes", "OPENBLAS", "Not available"))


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


def test_the_full_report_fits_the_width_in_a_file_too():
    text = as_text(partial(print_advice, full=True), advise(checked(worth_porting())))
    assert max(map(len, text.splitlines())) <= 80


def test_the_full_report_has_every_table(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert_in_order(
        full(checked(worth_porting())),
        "numba advect, project 4× 5 s 3 s 1 s 250 ms 750 ms",
        "advect numba 100 1 s 1.1 s 3 agrees",
        "advect 12 s 60 %, in main port: numba",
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
