"""Several runs of one machine, reported together."""

import csv
import io
import math
import random
from dataclasses import replace
from pathlib import Path

import pytest
from records import SIZES, as_users, flat, linear, make_run

from arraybench.analysis.crossover import Outcome
from arraybench.analysis.curves import Outline
from arraybench.analysis.explain.explanation import explain
from arraybench.analysis.history import snapshot
from arraybench.analysis.verdicts import analyse, analyse_outlines
from arraybench.report.advice import gpu_advice
from arraybench.report.conditions import cautions, library_words
from arraybench.report.export.formats import to_csv
from arraybench.report.labels import title, verdict_words
from arraybench.results.model import Key, Origin, Status
from arraybench.results.reader import read_run

BOTH = {"numpy dot": linear, "cupy dot": flat}
SMALL, TOP = SIZES[:3], SIZES[-1]
FULL_VERDICT = "passes it between 4,096 and 8,192; 170× faster at 1,048,576"


def with_version(run, version, backend="cupy"):
    run.backends[backend] = replace(run.backends[backend], versions={backend: version})
    return run


def with_header(run, **fields):
    run.header = replace(run.header, **fields)
    return run


def report(*runs, baseline="numpy"):
    """Return CuPy's verdict in words, and the cautions."""
    (findings,) = analyse(runs)
    words = [
        verdict_words(each)
        for each in findings.verdicts
        if (each.series.backend, each.baseline) == ("cupy", baseline)
    ]
    return "".join(words), " ".join(cautions(findings))


def test_three_small_sizes_leave_the_verdict_of_a_stored_run():
    (path,) = (Path(__file__).parents[2] / "results").glob("*/runs/*-1b41f1.jsonl")
    full = read_run(path)
    points = {key: p for key, p in full.points.items() if key.kernel == "dot" and key.size < 100}
    narrow = with_header(replace(full, points=points), id="later", commit=None)

    def conclusions(*runs):
        (findings,) = analyse(runs)
        verdicts = {(each.series, each.baseline): each.crossover for each in findings.verdicts}
        return (
            verdicts,
            [each.winner_ranges for each in findings.rankings],
            findings.overall[0].sizes,
        )

    assert conclusions(full, narrow) == conclusions(full)


@pytest.mark.parametrize("sizes", [SIZES, SMALL, [5000, 6000, 7000]])
@pytest.mark.parametrize("quick_is_later", [True, False])
def test_one_round_never_displaces_five(sizes, quick_is_later):
    quick = make_run({"numpy dot": linear, "cupy dot": lambda n: 1}, "2", sizes=sizes, rounds=1)
    runs = [make_run(BOTH), quick] if quick_is_later else [quick, make_run(BOTH)]
    words, warned = report(*runs)
    assert words == FULL_VERDICT
    assert ("run 1 stands in place of the later run 2" in warned) == quick_is_later


def test_a_backend_that_was_measured_again_is_judged_by_its_new_times():
    old = with_version(make_run({"numpy dot": linear, "cupy dot": linear}), "1")
    new = with_version(make_run({"cupy dot": lambda n: 10 * linear(n)}, "2"), "2")
    assert report(old, new) == ("never faster; 10× slower at 1,048,576 (across runs)", "")


@pytest.mark.parametrize("rounds", [1, 5])
def test_an_upgrade_that_changes_the_times_outdates_the_other_sizes(rounds):
    slower = make_run({"cupy dot": lambda n: 10 * flat(n)}, "2", sizes=SMALL, rounds=rounds)
    runs = with_version(make_run(BOTH), "1"), with_version(slower, "2")
    words, warned = report(*runs)
    assert "cupy dot is yet to be measured at larger sizes" in words
    assert "run 1 is out of date and left out at 14 points of dot on cupy" in warned
    assert "cupy went from 1 to 2" in warned
    assert [each.answer for each in gpu_advice(*analyse(runs))] == ["Unclear"]


def test_an_upgrade_that_leaves_the_times_alone_keeps_the_other_sizes_and_says_so():
    runs = with_version(make_run(BOTH), "1"), with_version(make_run(BOTH, "2", sizes=SMALL), "2")
    words, warned = report(*runs)
    assert words == f"{FULL_VERDICT} (across runs)"
    assert "come from both run 1 and run 2, though cupy went from 1 to 2" in warned
    assert library_words(*analyse(runs)) == ["cupy: cupy 1 (run 1)", "cupy: cupy 2 (run 2)"]


def test_a_full_run_of_a_new_commit_replaces_all_that_came_before():
    narrowed = with_header(make_run(BOTH, "2", sizes=[4096, 5000, 7000], rounds=9), commit="a")
    runs = with_header(make_run(BOTH), commit="a"), narrowed
    assert report(*runs, with_header(make_run(BOTH, "3"), commit="b")) == (FULL_VERDICT, "")


def test_a_version_that_crashes_does_not_inherit_the_old_times():
    def crashes(size):
        return Status.FAILED if size == SIZES[0] else Status.SKIPPED

    broken = with_version(make_run({"cupy dot": crashes}, "2"), "2")
    assert report(with_version(make_run(BOTH), "1"), broken)[0] == ""


@pytest.mark.parametrize("status", [Status.WRONG, Status.UNSUPPORTED])
def test_a_refusal_at_a_few_sizes_withdraws_the_earlier_times(status):
    words, warned = report(
        make_run(BOTH), make_run({"cupy dot": lambda n: status}, "2", sizes=SMALL)
    )
    assert (words, "run 1 is out of date" in warned) == ("", True)


def test_a_skipped_point_does_not_displace_a_time():
    absent = make_run({"cupy dot": lambda n: Status.SKIPPED}, "2")
    hurried = make_run({"numpy dot": lambda n: linear(n) if n < 99 else Status.SKIPPED}, "3")
    runs = make_run(BOTH), absent, with_header(hurried, timeout_s=1.0)
    assert report(*runs)[0] == f"{FULL_VERDICT} (across runs)"


def test_runs_that_disagree_for_no_recorded_reason_draw_a_caution():
    later = make_run({"cupy dot": lambda n: 5 * flat(n)}, "2", sizes=SMALL)
    assert "though the times changed by over 2×" in report(make_run(BOTH), later)[1]


def test_larger_sizes_without_the_best_cpu_library_do_not_flatter_the_gpu():
    full = make_run(BOTH | {"numba tuned": lambda n: linear(n) / 8})
    larger = make_run(BOTH, "2", sizes=[2 * TOP, 4 * TOP])
    assert report(full, larger, baseline="best-cpu")[0] == report(full, baseline="best-cpu")[0]
    assert "700× faster at 4,194,304" in report(full, larger)[0]


def test_a_few_sizes_of_a_new_library_do_not_end_the_verdict_there():
    new = make_run({"numba tuned": lambda n: linear(n) / 8}, "2", sizes=SMALL)
    words, _ = report(make_run(BOTH), new, baseline="best-cpu")
    assert words.startswith(f"{FULL_VERDICT} (numba tuned is yet to be measured at larger sizes)")


def test_a_few_sizes_of_a_new_library_do_not_set_the_sizes_of_the_overall_ranking():
    def run(backends, name, sizes):
        curves = {f"{b} {k}": linear for b in backends for k in ("dot", "triad", "sort")}
        return make_run(curves, name, sizes=sizes)

    (findings,) = analyse([run(["numpy", "cupy"], "1", SIZES), run(["numba"], "2", SMALL)])
    assert set(findings.overall[0].sizes.values()) == {TOP}


def test_an_explanation_has_the_verdict_of_the_report():
    (findings,) = analyse([make_run(BOTH), make_run(BOTH, "2", sizes=SMALL)])
    explained = {each.point.key: each for each in explain(findings)}
    verdict = explained[Key("cupy", "dot", "float32", 16, "resident")].verdicts["numpy"]
    assert verdict.crossover.outcome is Outcome.CROSSES


@pytest.mark.parametrize(
    ("change", "titles"),
    [
        ({"cores": 64}, ["box, 64 cores", "box, 4 cores"]),
        ({"gpu": "Other GPU"}, ["box, Other GPU", "box, Some GPU"]),
        ({"cpu": "Other CPU"}, ["box, Other CPU", "box, Some CPU"]),
    ],
)
def test_other_hardware_under_one_name_is_reported_separately(change, titles):
    other = make_run({"cupy dot": flat}, "2")
    with_header(other, machine=replace(other.header.machine, **change))
    machines = analyse([make_run({"numpy dot": linear}), other])
    assert list(map(title, machines)) == titles
    assert [(each.verdicts, each.rankings) for each in machines] == [([], [])] * 2


def own(curves, name, args, digest, **options):
    return as_users(make_run(curves, name, **options), Origin("mine.py", [args], digest, {}))


def test_each_args_of_a_function_is_reported():
    machines = analyse([own(BOTH, "1", "n,3", "a"), own(BOTH, "2", "n,300", "b")])
    titles = ["box, mine.py, --args n,300", "box, mine.py, --args n,3"]
    assert [(title(each), len(each.verdicts)) for each in machines] == [(t, 2) for t in titles]
    assert {row["title"] for row in csv.DictReader(io.StringIO(to_csv(machines)))} == set(titles)


def test_functions_with_args_of_their_own_stay_in_one_report():
    (findings,) = analyse([own(BOTH, "1", "n", "a"), own({"numpy sort": linear}, "2", "n,3", "b")])
    assert title(findings) == "box, mine.py"


def test_a_title_names_each_function_where_their_args_differ():
    other = own({"numpy sort": linear}, "3", "n,3", "c")
    machines = analyse([own(BOTH, "1", "n,3", "a"), own(BOTH, "2", "n,300", "b"), other])
    titles = ["box, mine.py, dot --args n,300; sort --args n,3", "box, mine.py, --args n,3"]
    assert list(map(title, machines)) == titles


def test_an_edit_outdates_the_earlier_times_and_says_so():
    edited = own({"numpy dot": linear}, "2", "n", "b", sizes=SMALL)
    words, warned = report(own(BOTH, "1", "n", "a"), edited)
    assert (words, "the code was edited before run 2" in warned) == ("", True)


CPU_S = {"numpy dot": 1e-9, "numba dot": 2e-10, "jax-cpu dot": 5e-10}


def random_runs(rng):
    """Return the true curves, and a full run followed by narrow, short and partial ones."""
    launch_s = 10 ** rng.uniform(-6.3, -4.7)
    truth = {name: lambda n, s=seconds: s * n for name, seconds in CPU_S.items()}
    truth["cupy dot"] = lambda n: launch_s + 1e-12 * n
    runs = [make_run(truth)]
    for number in range(2, rng.randint(3, 7)):
        pool = rng.choice([SIZES, [round(2 ** rng.uniform(3, 23)) for _ in range(8)]])
        sizes = sorted(set(rng.sample(pool, rng.randint(1, len(pool)))))
        names = rng.sample(list(truth), rng.randint(1, 4))
        rounds = rng.choice([1, 1, 2, 5, 9])
        run = make_run({n: truth[n] for n in names}, str(number), sizes=sizes, rounds=rounds)
        runs.append(with_header(run, commit=rng.choice([None, "a", "b"])))
    for samples in (each for run in runs for p in run.points.values() for each in p.rounds):
        samples.seconds[0] *= math.exp(rng.gauss(0, 0.02))
    return truth, runs


@pytest.mark.parametrize("seed", range(100))
def test_more_data_never_makes_a_verdict_less_true(seed):
    truth, runs = random_runs(random.Random(seed))
    for count in range(1, len(runs) + 1):
        (findings,) = analyse(runs[:count])
        ours = {each.baseline: each for each in findings.verdicts if each.series.backend == "cupy"}
        for baseline, name in (("numpy", "numpy dot"), ("best-cpu", "numba dot")):
            crossover, last = ours[baseline].crossover, ours[baseline].comparison.last
            true_size = truth["cupy dot"](0) / (CPU_S[name] - 1e-12)
            assert crossover.outcome is Outcome.CROSSES
            assert crossover.low <= true_size <= crossover.high
            assert last.size >= TOP
            true_speedup = truth[name](last.size) / truth["cupy dot"](last.size)
            assert last.speedup == pytest.approx(true_speedup, rel=0.15)
        for each in findings.rankings[0].winner_ranges:
            for size in (each.first, each.last):
                best_s = min(curve(size) for curve in truth.values())
                assert min(truth[f"{name} dot"](size) for name in each.winners) < 1.3 * best_s


@pytest.mark.parametrize("seed", range(100))
def test_a_verdict_never_contradicts_the_times_beside_it(seed):
    rng = random.Random(seed)
    _, runs = random_runs(rng)
    # Whether or not the record shows why, any backend's speed may change between runs.
    for run in runs:
        for backend in run.backends:
            with_version(run, rng.choice("12"), backend)
            factor = rng.choice([1, 1, 0.1, 10])
            for key in (key for key in run.points if key.backend == backend):
                for samples in run.points[key].rounds:
                    samples.seconds[0] *= factor
    (findings,) = analyse(runs)
    for verdict in findings.verdicts:
        for step in verdict.by_size:
            ours = findings.points[verdict.series.at(step.size)]
            theirs = findings.points[verdict.theirs[step.size].key]
            shown = theirs.median_s / ours.median_s
            assert step.speedup == pytest.approx(shown, rel=0.01)
            assert verdict.comparison.signs.get(step.size, 0) * math.log(shown) >= 0
    # Stored runs are combined without their points, and must come to the same.
    reduced = [(snapshot(run), run) for run in runs]
    outlines = [Outline(each.run, each.curves, lambda run=run: run) for each, run in reduced]
    (stored,) = analyse_outlines(outlines)
    assert (stored.run_of, cautions(stored)) == (findings.run_of, cautions(findings))
