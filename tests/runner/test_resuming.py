"""A run that was cut short, by anything and anywhere, measures only what it lacks."""

from collections import Counter

import pytest
from planted import CROSSING, planted_sweep

from arraybench.analysis.baselines import verdicts_of
from arraybench.errors import InputError
from arraybench.protocol import Failure
from arraybench.report.conditions import cautions_of
from arraybench.results.model import Status
from arraybench.results.reader import read_run
from arraybench.runner.budget import BudgetSpent


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "run.jsonl"
    planted_sweep(path)
    return path.read_bytes()


def samples(run):
    return Counter({key: len(point.rounds) for key, point in run.points.items()})


def cut(whole, tmp_path, change=lambda data: data, share=0.5):
    (path := tmp_path / "run.jsonl").write_bytes(change(whole[: int(share * len(whole))]))
    return path


def spent_after(requests):
    def answer(key, count):
        if count == requests:
            raise BudgetSpent

    return answer


@pytest.mark.parametrize("share", [0.08, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.99, 0.9999])
def test_a_record_cut_anywhere_is_finished_and_keeps_its_lines(whole, tmp_path, share):
    path = cut(whole, tmp_path, share=share)
    finished, before = path.read_bytes().rpartition(b"\n")[0], samples(read_run(path))
    run, asked = planted_sweep(path, resumes=True)
    assert path.read_bytes().startswith(finished)
    assert samples(run) == before + Counter(each.key for each in asked)
    assert not any(before[each.key] for each in asked if each.validate)
    assert samples(run) == samples(read_run(cut(whole, tmp_path, share=1)))
    for point in run.points.values():
        assert len({each.round for each in point.rounds}) == len(point.rounds)
    found = next(verdicts_of(run)).crossover
    assert found.low <= CROSSING <= found.high <= 1.5 * found.low
    assert run.seconds


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rpartition(b"\n")[0],
        lambda data: data.rpartition(b"\n")[0] + b"\n" + bytes(4096),
    ],
    ids=["CRLF", "BOM", "no last newline", "zeros"],
)
def test_a_record_as_an_editor_or_a_power_cut_left_it(whole, tmp_path, change):
    path = cut(whole, tmp_path, change)
    before = samples(read_run(path))
    run, asked = planted_sweep(path, resumes=True)
    assert samples(run) == before + Counter(each.key for each in asked)
    assert run.seconds


def test_a_finished_record_stays_as_it_is(whole, tmp_path):
    path = cut(whole, tmp_path, share=1)
    assert (planted_sweep(path, resumes=True)[1], path.read_bytes()) == ([], whole)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data.replace(b'"cpu":"', b'"cpu":"Old ', 1), "machine cpu was Old"),
        (lambda data: data.replace(b'"python":"3', b'"python":"2'), "python was 2"),
        (lambda data: data.replace(b'"code":"', b'"code":"0', 1), "own code has changed"),
        (lambda data: data.replace(b'"versions":{}', b'"versions":{"a":"1"}'), "a was 1"),
        (lambda data: data.replace(b'"code":null', b'"code":"0"'), "numpy's adapter has changed"),
        (lambda data: data.decode().encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_changed_setup_is_refused_and_the_record_is_untouched(whole, tmp_path, change, words):
    path = cut(whole, tmp_path, change)
    before = path.read_bytes()
    with pytest.raises(InputError, match=words):
        planted_sweep(path, resumes=True)
    assert path.read_bytes() == before


def test_a_spent_budget_says_what_is_open_until_the_run_is_resumed(tmp_path):
    path = tmp_path / "run.jsonl"
    run, _ = planted_sweep(path, answer=spent_after(40), budget_s=600)
    assert (run.seconds, run.left_open.untried) == (None, {"flat": 6})
    assert (run.left_open.short_of_rounds, run.left_open.intervals) == (40, 2)
    assert (
        "budget of 600 s was spent, which left 6 points of flat untried, 40" in cautions_of(run)[0]
    )
    run, _ = planted_sweep(path, resumes=True)
    assert (run.left_open, run.seconds > 0) == (None, True)
    assert not any("partial" in line for line in cautions_of(run))


def test_a_size_that_failed_is_not_tried_again_nor_any_larger(tmp_path):
    def answer(key, count):
        return key[::3] == ("flat", 1024) and Failure(Status.FAILED, "it crashed")

    path = tmp_path / "run.jsonl"
    planted_sweep(path, answer=answer)
    path.write_bytes(path.read_bytes().partition(b"not tried, because")[0])
    run, asked = planted_sweep(path, resumes=True)
    assert max(each.key.size for each in asked if each.key.backend == "flat") == 512
    assert Counter(p.status for p in run.points.values()) == {"ok": 29, "failed": 1, "skipped": 16}
