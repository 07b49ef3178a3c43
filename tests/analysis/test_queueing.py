"""Paybacks and costs for queued calls, and for backends with a switch."""

import csv
import json
from dataclasses import replace
from itertools import count

import pytest
from records import make_run, save, with_queue

from arraybench.analysis.payback import one_off_costs
from arraybench.analysis.verdicts import analyse
from arraybench.results.model import Key, Status

SIZES = [16, 32]
US = 1e-6
CURVES = {
    "numpy dot": lambda n: 100 * US,
    "jax-cpu dot": lambda n: 130 * US,
    "jax-gpu dot": lambda n: 175 * US,
    "jax-gpu dot roundtrip": lambda n: 1175 * US,
}
PRICES = "--cpu-price 3.6 --gpu-price 3.6"


def queued_run():
    run = with_queue(make_run(CURVES, sizes=SIZES), "jax-gpu", lambda n: 74 * US)
    return with_queue(run, "jax-cpu", lambda n: 90 * US)


@pytest.fixture
def report(cli, tmp_path):
    def of(run, options):
        if not (tmp_path / "run.jsonl").exists():
            save(run, tmp_path / "run.jsonl")
        done = cli(f"report run.jsonl --full {options}")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "json" in options else done.stdout

    return of


def row(rows, baseline, mode="resident"):
    wanted = {"backend": "jax-gpu", "baseline": baseline, "mode": mode}
    return next(each for each in rows if wanted.items() <= each.items())


def first_lead(cost, ours, theirs):
    """Count calls until our total is the smaller. Each side is a single time and a queued one."""
    return next(
        n for n in count(1) if cost + ours[0] + (n - 1) * ours[1] <= theirs[0] + (n - 1) * theirs[1]
    )


@pytest.mark.parametrize("selection", ["", "--backend jax-gpu --mode resident --sizes 32"])
def test_a_queue_repays_what_awaited_calls_never_do_and_pays_for_its_wait(report, selection):
    awaited, queued = (
        report(queued_run(), f"--format json {selection} {flag}") for flag in ("", "--queued")
    )
    found = row(awaited["paybacks"], "numpy")
    assert (found["transfer_calls"], found["queued"]) == ("never", False)
    found = row(queued["paybacks"], "numpy")
    assert found["transfer_calls"] == first_lead(1000, (175, 74), (100, 100)) == 43
    assert (found["queued"], found["baseline_queued"]) == (True, False)
    # NumPy is the fastest on the CPU for one call, and JAX in a queue.
    found = row(queued["paybacks"], "best-cpu")
    assert found["transfer_calls"] == first_lead(1000, (175, 74), (130, 90)) == 67
    assert found["baseline_queued"]
    assert {name for name in awaited if awaited[name] != queued[name]} == {"paybacks"}


def test_costs_follow_the_choice_and_a_round_trip_stays_awaited(report):
    awaited, queued = (
        report(queued_run(), f"--format json {PRICES} {flag}")["costs"] for flag in ("", "--queued")
    )
    for rows, seconds, outcome in ((awaited, 175, "never"), (queued, 74, "always")):
        found = row(rows, "numpy")
        assert (found["gpu_cost"], found["outcome"]) == (pytest.approx(seconds * 1e-9), outcome)
    assert row(queued, "numpy", "roundtrip") == row(awaited, "numpy", "roundtrip")


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_the_tables_say_which_calls_they_count(report, form):
    for flag, calls in (("", "awaited calls"), ("--queued", "queued calls")):
        text = report(queued_run(), f"--format {form} {PRICES} {flag}")
        assert f"{calls} on resident data that repay" in text
        assert f"a million {calls}" in text
        assert text.count("where there is no queued time: jax-gpu roundtrip.") == bool(flag)


@pytest.mark.parametrize(("single", "is_named"), [(175 * US, True), (0.01, False)])
def test_a_missing_queued_time_is_named_where_a_queue_could_have_helped(report, single, is_named):
    run = make_run(CURVES | {"cupy dot": lambda n: single}, sizes=SIZES)
    text = report(with_queue(run, "jax-gpu", lambda n: 74 * US), "--queued")
    assert ("there is no queued time: cupy resident." in text) == is_named


def test_a_record_without_queued_times_gives_the_awaited_totals_and_says_so(report):
    run = make_run(CURVES | {"jax-gpu dot": lambda n: 9 * US}, sizes=SIZES)
    assert report(run, f"--format json {PRICES} --queued") == report(run, f"--format json {PRICES}")
    assert "Nothing here has a queued time" in report(run, "--queued")


def test_the_exports_have_the_queued_time_and_the_csv_has_it_last(report):
    points = report(queued_run(), "--format json --sizes 16")["points"]
    assert [each["queued_s"] for each in points] == [None, 90e-6, 74e-6, None]
    rows = csv.reader(report(None, "--format csv --sizes 16").splitlines())
    assert [each[-1] for each in rows] == ["queued_s", "", "9e-05", "7.4e-05", ""]


def with_a_switch():
    curves = {"cupy dot": 50, "cupy dot roundtrip": 1050, "cupy-fuse dot": 20, "numpy dot": 100}
    run = make_run({name: lambda n, t=t: t * US for name, t in curves.items()}, sizes=SIZES)
    info = replace(run.backends["cupy"], name="cupy-fuse")
    run.backends["cupy-fuse"] = replace(info, switch_of="cupy", switch="cupy.fuse")
    small, large = (run.points[Key("cupy-fuse", "dot", "float32", n, "resident")] for n in SIZES)
    small.first_call_s = 20 + small.median_s
    return run, small, large


def test_a_switch_pays_for_its_own_compilation_and_for_its_librarys_transfer(report):
    rows = report(with_a_switch()[0], "--format json --backend cupy-fuse")["paybacks"]
    found = next(each for each in rows if (each["baseline"], each["size"]) == ("numpy", 32))
    assert (found["compile_s"], found["transfer_s"]) == pytest.approx((20, 1000 * US), rel=1e-4)
    assert (found["compile_calls"], found["transfer_calls"]) == pytest.approx(
        (250_000, 13), abs=0.5
    )


@pytest.mark.parametrize("caches", ["empty", "other-sizes", "filled", None])
@pytest.mark.parametrize(("which", "compile_s"), [(1, None), (2, 20.0)])
def test_a_size_compiled_ahead_costs_what_the_smallest_did_alone(which, compile_s, caches):
    run, _, large = points = with_a_switch()
    ahead = points[which]
    ahead.first_call_disturbed, ahead.first_call_caches = True, caches
    ahead.first_call_s = caches and ahead.median_s
    assert one_off_costs(analyse([run])[0])[large.key].compile_s == compile_s


def test_a_compilation_still_counts_if_a_later_round_lost_the_point_that_paid_for_it():
    run, small, large = with_a_switch()
    run.points[small.key] = replace(small, status=Status.FAILED)
    assert one_off_costs(analyse([run])[0])[large.key].compile_s == pytest.approx(20)
