"""A sweep spends its rounds, and adds sizes, where they can change a verdict."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from planted import CROSSING, planted_sweep

from arraybench.analysis.baselines import verdicts_of
from arraybench.analysis.diff import diff
from arraybench.analysis.verdicts import analyse
from arraybench.protocol import Failure, Timing
from arraybench.report.provisional import provisional_lines
from arraybench.results.model import Key, Status
from arraybench.runner import added_points
from arraybench.system.metadata import LoadMeter

LARGEST = 2**26


@pytest.fixture
def record(tmp_path):
    return tmp_path / "run.jsonl"


def crossover(run, backend="flat"):
    return next(v.crossover for v in verdicts_of(run) if v.series.backend == backend)


def rounds_at(run, size, backend="numpy"):
    return len(run.points[Key(backend, "dot", "float32", size, "resident")].rounds)


def added(run):
    return [point for point in run.points.values() if point.added]


@pytest.mark.parametrize(("is_long", "at_the_ends"), [(True, 5), (False, 4)])
def test_added_sizes_narrow_the_interval_with_fresh_rounds_of_their_own(
    record, monkeypatch, is_long, at_the_ends
):
    if is_long:
        monkeypatch.setattr("arraybench.runner.rounds._LONG_ROUND_ONE_S", 0)
    run, asked = planted_sweep(record)
    found = crossover(run)
    assert found.low <= CROSSING <= found.high <= 1.5 * found.low
    assert 2 <= len(added(run)) <= 8
    assert all(point.rounds[0].round > 1 for point in added(run))
    assert [rounds_at(run, size) for size in (found.low, found.high)] == [at_the_ends] * 2
    assert sorted(each.key for each in asked if each.validate) == sorted(run.points)


@pytest.mark.parametrize("options", [{"sizes_named": True}, {"rounds": 1}, {"narrows": False}])
def test_no_size_is_added_to_named_sizes_or_one_round(record, options):
    assert not added(planted_sweep(record, **options)[0])


def test_no_size_is_added_for_a_switch_that_its_library_outdoes(record, monkeypatch):
    wanted = added_points._wanted

    def outdone(plan, run, verdicts):
        return wanted(plan, run, [replace(each, is_outdone=True) for each in verdicts])

    monkeypatch.setattr(added_points, "_wanted", outdone)
    assert not added(planted_sweep(record)[0])


def test_no_size_is_added_without_a_crossover(record):
    assert not added(planted_sweep(record, ["numpy", "close"])[0])


@pytest.mark.parametrize(
    ("backends", "options", "rounds"),
    [
        (["numpy", "flat"], {}, (2, 3)),
        (["numpy"], {}, (3, 4)),
        (["numpy", "close"], {}, (3, 4)),
        (["numpy", "flat"], {"commit": "abc"}, (3, 5)),
        (["numpy", "flat"], {"sizes_named": True}, (5, 5)),
        (["numpy", "flat"], {"rounds_named": True}, (5, 5)),
    ],
)
def test_the_rounds_of_a_slow_and_of_a_quick_call(record, backends, options, rounds):
    run, _ = planted_sweep(record, backends, **options)
    assert (rounds_at(run, LARGEST), rounds_at(run, 16)) == rounds


def test_under_asv_a_switch_has_every_round_only_in_a_close_call(record):
    run, _ = planted_sweep(record, ["numpy", "flat", "flat-switch"], commit="abc", narrows=False)
    assert [rounds_at(run, 16, backend) for backend in ("flat", "flat-switch")] == [5, 3]
    # The switch is 10 % behind at the lower end, and 1.8 times as fast at the upper.
    assert [rounds_at(run, size, "flat-switch") for size in (2**13, 2**14)] == [5, 3]


def test_a_slow_call_whose_rounds_disagree_gets_another(record):
    disturbed = iter([Timing(1, [0.15])])
    run, _ = planted_sweep(
        record, answer=lambda key, _: key[::3] == ("numpy", LARGEST) and next(disturbed, None)
    )
    assert (rounds_at(run, LARGEST), rounds_at(run, LARGEST // 2)) == (3, 2)


def test_a_quick_call_gets_no_round_to_make_up_for_one_disturbed_round(record):
    disturbed = iter([Timing(1, [16e-9 * 3])])
    run, _ = planted_sweep(
        record, answer=lambda key, _: key[::3] == ("numpy", 16) and next(disturbed, None)
    )
    assert (rounds_at(run, 16), rounds_at(run, 32)) == (3, 3)


@pytest.mark.parametrize(("seconds", "rounds"), [(0.012, [2, 3, 3, 2]), (0.01, [2, 5, 3, 2])])
def test_slow_calls_at_a_crossover_get_every_round_if_they_are_close(record, seconds, rounds):
    def slow(key, _):
        return key.backend == "flat" and Timing(1, [seconds + key.size * 1e-13])

    run, _ = planted_sweep(record, answer=slow, narrows=False, timeout_s=600)
    assert (crossover(run).low, crossover(run).high) == (2**23, 2**24)
    assert [rounds_at(run, 2**power) for power in (22, 23, 24, 25)] == rounds


def test_a_function_that_fails_between_its_sizes_loses_nothing(record):
    def powers_only(key, _):
        return key.size.bit_count() > 1 and Failure(Status.FAILED, "ValueError: no power of two")

    run, _ = planted_sweep(record, answer=powers_only)
    assert {point.status for point in added(run)} == {"skipped"}
    assert len(added(run)) <= 8
    assert all(point.is_ranked for point in run.points.values() if not point.added)
    assert (crossover(run).low, crossover(run).high) == (2**15, 2**16)


def test_a_wrong_result_at_an_added_size_is_wrong(record):
    def wrong(key, _):
        is_added = key.backend == "flat" and key.size.bit_count() > 1
        return is_added and Failure(Status.WRONG, "it is off", is_wrong=True)

    run, _ = planted_sweep(record, answer=wrong)
    assert {p.status for p in added(run) if p.key.backend == "flat"} == {"wrong"}


def test_the_allowance_goes_to_the_verdict_against_numpy_first(record, monkeypatch):
    def others(key, _):
        return key.backend == "close" and Timing(1, [key.size * 1e-10])

    # The leading verdict may take twice this, which is a few points' worth.
    monkeypatch.setattr(added_points, "_LEAST_ALLOWANCE_S", 0.2)
    monkeypatch.setattr(added_points, "_SHARE_OF_ROUND_ONE", 0)
    run, _ = planted_sweep(record, ["numpy", "flat", "close"], answer=others)
    assert {point.key.backend for point in added(run)} == {"numpy", "flat"}


@pytest.mark.parametrize(("first_call_s", "adds"), [(10.0, True), (20.0, False)])
def test_no_size_is_added_that_is_very_slow_to_compile(record, monkeypatch, first_call_s, adds):
    def compiles(key, _):
        seconds = CROSSING * 1e-9
        return key.backend == "flat" and Timing(1, [seconds], first_call_s=first_call_s)

    monkeypatch.setattr(added_points, "_LEAST_ALLOWANCE_S", 1000)
    run, _ = planted_sweep(record, answer=compiles)
    assert bool(added(run)) is adds


def test_the_provisional_answer_comes_once_and_after_round_one(record):
    shown = []
    planted_sweep(record, show=shown.append)
    (run,) = [each.provisional for each in shown if each.provisional]
    assert {len(point.rounds) for point in run.points.values()} == {1}
    title, subject, verdict = provisional_lines(run)
    assert (title.startswith("Provisional"), "against numpy" in subject) == (True, True)
    assert "flat: passes it near 4" in verdict


def test_one_round_has_no_provisional_answer(record):
    shown = []
    planted_sweep(record, show=shown.append, rounds=1)
    assert shown
    assert not any(each.provisional for each in shown)


def test_a_second_run_replaces_the_first_with_its_added_sizes(tmp_path):
    def later_crossing(key, _):
        return key.backend == "flat" and Timing(1, [6e-5])

    first = planted_sweep(tmp_path / "a.jsonl", rounds_named=True, run_id="a")[0]
    second = planted_sweep(tmp_path / "b.jsonl", answer=later_crossing, run_id="b")[0]
    assert first.points.keys() - second.points.keys()
    (findings,) = analyse([first, second])
    assert (findings.points, findings.overlaps) == (second.points, [])


def test_added_sizes_enter_no_ranking_and_no_diff(record):
    (findings,) = analyse([planted_sweep(record)[0]])
    assert len(findings.points) > len(diff(findings, findings).changes) == 2 * 23
    ends = [(each.first, each.last) for each in findings.rankings[0].winner_ranges]
    assert ends == [(16, 2**15), (2**16, LARGEST)]


@pytest.mark.parametrize(("others", "rounds"), [(5e-4, 3), (1e-9, 4)])
def test_two_close_backends_get_another_round_only_if_one_of_them_leads(record, others, rounds):
    def level(key, _):
        return key.backend != "numpy" and Timing(1, [others])

    run, _ = planted_sweep(record, ["numpy", "flat", "close"], answer=level, narrows=False)
    assert len(run.points[Key("flat", "dot", "float32", 16, "resident")].rounds) == rounds


@pytest.mark.parametrize(("factor", "rounds"), [(1, 3), (1.1, 4)])
def test_two_kernels_that_share_their_samples_do_not_compete(record, factor, rounds):
    def answer(key, _):
        seconds = 1e-6 if key.backend == "numpy" else 1e-4
        return Timing(1, [seconds * (factor if key.kernel == "tuned" else 1)])

    run, _ = planted_sweep(record, answer=answer, kernels=["dot", "tuned"])
    assert rounds_at(run, 16, "flat") == rounds


@pytest.mark.parametrize(("named", "queued"), [(False, [2, 3]), (True, [1, 2, 3, 4, 5])])
def test_calls_are_queued_in_two_rounds_unless_the_rounds_are_named(record, named, queued):
    def answer(*_):
        return Timing(1, [1e-5], can_queue=True)

    run, _ = planted_sweep(record, answer=answer, sizes_named=True, rounds_named=named)
    point = next(iter(run.points.values()))
    assert [samples.round for samples in point.rounds if samples.queued_s] == queued


@pytest.mark.parametrize(
    ("other_cores", "commit", "times"), [(0.0, None, 1), (1.0, None, 2), (0.0, "abc", 2)]
)
def test_ceilings_are_repeated_on_a_busy_machine_and_under_asv(
    record, monkeypatch, other_cores, commit, times
):
    monkeypatch.setattr(LoadMeter, "read", lambda _: (1.0, other_cores))
    backends = ["numpy", "flat", "flat-switch"]
    run, _ = planted_sweep(record, backends, ceilings=True, sizes_named=True, commit=commit)
    measured = Counter(each.backend for each in run.readings if each.limit == "latency")
    assert measured == {"numpy": times, "flat": times}


@pytest.mark.parametrize(("rounds", "earlier_samples"), [(5, 1), (1, 0)])
def test_memory_is_measured_once_and_not_before_the_provisional_answer(
    record, rounds, earlier_samples
):
    run, _ = planted_sweep(record, rounds=rounds)
    lines = [json.loads(line) for line in record.read_text().splitlines()]
    for number in range(len(run.points)):
        kinds = [each["type"] for each in lines if each.get("point") == number]
        assert kinds.count("inspection") == 1
        assert kinds[: kinds.index("inspection")].count("samples") == earlier_samples
