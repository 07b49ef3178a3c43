import re

from records import flat, linear, make_run

from arraybench.analysis.verdicts import analyse
from arraybench.report.labels import verdict_words
from arraybench.report.narrowing import narrowing_command
from arraybench.results.model import Status
from arraybench.selection import parse_sizes


def verdicts(*runs):
    (findings,) = analyse(runs)
    return {
        (each.series.backend, each.series.mode, each.baseline): verdict_words(each)
        for each in findings.verdicts
    }


def test_each_mode_has_its_own_verdict():
    curves = {"numpy dot": linear, "cupy dot": flat, "cupy dot roundtrip": lambda n: 2 * linear(n)}
    found = verdicts(make_run(curves))
    assert found["cupy", "resident", "numpy"].startswith("passes it between 4,096 and 8,192; 170×")
    assert found["cupy", "roundtrip", "numpy"] == "never faster; 2× slower at 1,048,576"


def test_a_gain_inside_the_margin_is_not_claimed():
    found = verdicts(make_run({"numpy dot": linear, "numba dot": lambda n: linear(n) / 1.06}))
    assert found["numba", "resident", "numpy"] == "level with it; no clear difference at 1,048,576"


def test_best_cpu_is_the_fastest_valid_kernel_of_the_same_result():
    run = make_run(
        {
            "numpy dot": linear,
            "numba tuned": lambda n: linear(n) / 8,
            "numba loop": lambda n: Status.INACCURATE,
            "cupy dot": flat,
        }
    )
    found = verdicts(run)
    assert "between 32,768 and 65,536" in found["cupy", "resident", "best-cpu"]
    assert "; 8× faster at" in found["numba", "resident", "best-cpu"]


def test_unranked_points_never_win():
    for status in (Status.INACCURATE, Status.WRONG):
        run = make_run({"numpy dot": linear, "cupy dot": lambda n, s=status: 1 if n < 999 else s})
        assert verdicts(run)["cupy", "resident", "numpy"].startswith("never faster")


def test_a_speed_up_over_emulated_float16_says_so():
    curves = {"numpy matmul": linear, "cupy matmul": flat}
    key = ("cupy", "resident", "numpy")
    assert "slow path" in verdicts(make_run(curves, dtype="float16"))[key]
    assert "slow path" not in verdicts(make_run(curves))[key]


def test_a_narrow_run_does_not_replace_best_cpu_without_its_best_rival():
    curves = {"numpy dot": linear, "cupy dot": flat}
    full = make_run(curves | {"numba tuned": lambda n: linear(n) / 8})
    found = verdicts(full, make_run(curves, "2", sizes=[4096, 5000, 7000, 8192]))
    assert "between 5,000 and 7,000" in found["cupy", "resident", "numpy"]
    assert "between 32,768 and 65,536" in found["cupy", "resident", "best-cpu"]


def test_a_comparison_across_runs_says_so():
    found = verdicts(make_run({"numpy dot": linear}, "1"), make_run({"cupy dot": flat}, "2"))
    assert "(across runs)" in found["cupy", "resident", "numpy"]


def test_a_kernel_that_has_gone_wrong_loses_its_old_verdict():
    old = make_run({"numpy dot": linear, "cupy dot": flat}, "1")
    assert verdicts(old, make_run({"cupy dot": lambda n: Status.WRONG}, "2")) == {}


def test_machines_are_never_compared():
    runs = [make_run({"numpy dot": linear}, "1", "a"), make_run({"cupy dot": flat}, "2", "b")]
    assert [(each.machine, each.verdicts) for each in analyse(runs)] == [("a", []), ("b", [])]


def test_an_outlier_at_the_last_size_is_named():
    curves = {"numpy dot": linear, "cupy dot": lambda n: 1 if n == 2**20 else flat(n)}
    assert verdicts(make_run(curves))["cupy", "resident", "numpy"].endswith(
        "8,192; 87× faster at 524,288 (a spike at 1,048,576 is set aside)"
    )


def commands(run):
    (findings,) = analyse([run])
    return {
        each.baseline: narrowing_command(each, findings)
        for each in findings.verdicts
        if each.series.backend == "cupy"
    }


def test_a_bracket_of_one_step_needs_no_command():
    assert set(commands(make_run({"numpy dot": linear, "cupy dot": flat})).values()) == {None}


def test_the_command_for_a_wide_bracket_narrows_it():
    curves = {
        "numpy dot": lambda n: 9 * linear(n),
        "numba tuned": linear,
        "cupy dot roundtrip": flat,
    }
    command = commands(make_run(curves, sizes=[10, 100, 1000, 10**5, 10**6], threads_asked=2))[
        "best-cpu"
    ]
    start, sizes, end = re.fullmatch(r"(.*) --sizes (\S+) (.*)", command).groups()
    assert start.startswith("arraybench run --backend numba,cupy --kernel tuned,dot")
    assert start.endswith("--dtype float32 --mode resident,roundtrip")
    assert end == "--rounds 9 --threads 2"
    (findings,) = analyse([make_run(curves, sizes=parse_sizes([sizes]))])
    found = findings.verdicts[-1].crossover
    assert found.high / 4 < found.low <= 6000 <= found.high
