"""A series that changes its meaning is marked, and is called neither slower nor faster."""

import json
from dataclasses import replace
from functools import partial

import pytest
from records import save
from redefined import NEWLY_TUNED, RECORD, SUBSTITUTES, TORCH, before, factor, now

from arraybench.analysis.diff import diff
from arraybench.analysis.history import snapshot
from arraybench.analysis.regressions import MOVED, Change
from arraybench.analysis.verdicts import analyse
from arraybench.report.diff import print_diff, to_json
from arraybench.report.html.history_data import history_data
from arraybench.report.terminal.screen import as_text
from arraybench.results.model import Status
from arraybench.results.reader import read_run


def compared(old, new):
    return diff(*analyse([old]), *analyse([new]))


def having(found, *changes):
    return {key[:2] for key, change in found.changes.items() if change in changes}


def substitutes(run):
    return {key[:2] for key, point in run.points.items() if point.substituted}


def test_only_built_in_kernels_before_format_11_have_substitutes(tmp_path):
    assert substitutes(before()) == SUBSTITUTES | {(name, "softmax_tuned") for name in TORCH}
    path = save(now(), tmp_path / "run.jsonl")
    assert substitutes(read_run(path)) == set()

    header, rest = path.read_text().split("\n", 1)
    older = json.loads(header) | {"format": 10}
    path.write_text(f"{json.dumps(older)}\n{rest}")
    assert substitutes(read_run(path)) == substitutes(before())
    origin = {"file": "mine.py", "args": [], "digest": "a", "ports": {}}
    path.write_text(f"{json.dumps(older | {'origin': origin})}\n{rest}")
    assert substitutes(read_run(path)) == set()


@pytest.mark.parametrize("order", [1, -1])
def test_a_diff_marks_each_kind_of_change_and_finds_no_regression(order):
    found = compared(*[before(), now()][::order])
    assert having(found, Change.REDEFINED) == SUBSTITUTES | NEWLY_TUNED
    assert (having(found, *MOVED), found.moved, found.is_worse) == (set(), [], False)
    listed = {each[:2]: each[2:][::order] for each in found.redefinitions}
    assert listed["torch-gpu", "histogram"] == ("substitute", "plain form")
    assert listed["jax-gpu", "softmax_tuned"] == ("plain form", "tuned form")
    assert listed["best-cpu", "triad"] == ("plain form", "plain form, switch")


def test_the_formats_of_a_diff_name_the_changes():
    found = compared(before(), now())
    text = " ".join(as_text(partial(print_diff, full=True), found).split())
    assert "torch-gpu attention, histogram, softmax substitute plain form" in text
    count = list(found.changes.values()).count(Change.REDEFINED)
    assert "0 slower, 0 faster" in text
    assert f"{count} with a changed meaning" in text
    document = json.loads(to_json(found))
    assert sum(point["change"] == "redefined" for point in document["points"]) == count
    numba = {"backend": "numba", "kernel": "softmax", "old": "substitute", "new": "plain form"}
    assert numba in document["redefined"]


def test_a_real_regression_beside_them_is_still_found():
    # PyTorch ran `torch.softmax` under the tuned name before, too.
    slowed = {("torch-gpu", "softmax_tuned"), ("cupy", "softmax")}
    found = compared(before(), now(lambda key: 4 if key[:2] in slowed else factor(key)))
    assert (having(found, *MOVED), found.is_worse) == (slowed, True)
    assert found.moved
    assert {new.series[:2] for _, new in found.moved} <= slowed


@pytest.mark.parametrize(
    ("status", "is_worse"),
    [(Status.UNSUPPORTED, False), (Status.SKIPPED, False), (Status.WRONG, True)],
)
def test_a_redefined_point_may_lose_its_time_but_not_by_a_fault(status, is_worse):
    new = now()
    for key, point in new.points.items():
        if key[:2] == ("torch-gpu", "histogram"):
            new.points[key] = replace(point, status=status, reason="too slow")
    assert compared(before(), new).is_worse == is_worse


def test_a_backend_that_did_not_start_has_not_changed_its_meaning():
    new = now()
    new.backends["cupy"] = replace(new.backends["cupy"], device_name=None, tuned_forms=[])
    for key, point in new.points.items():
        if key.backend == "cupy":
            new.points[key] = replace(point, status=Status.SKIPPED, reason="not installed")
    assert "cupy" not in {each.backend for each in compared(before(), new).redefinitions}


def test_the_history_holds_the_meanings_that_vary():
    all_series = history_data([snapshot(before()), snapshot(now())])["series"]
    by_name = {(each["backend"], each["kernel"]): each for each in all_series}
    assert {name for name in by_name if "meanings" in by_name[name]} == SUBSTITUTES | NEWLY_TUNED
    assert by_name["numba", "attention"]["meanings"] == ["substitute", "plain form"]
    assert by_name["cupy", "triad"]["bestCpuMeanings"] == ["plain form", "plain form, switch"]


@pytest.mark.slow
def test_a_committed_record_against_a_run_of_todays_code(cli, opened):
    opened("torch-cpu")
    selection = "--backend jax-cpu,torch-cpu --kernel softmax,softmax_tuned --dtype f32 --sizes 64"
    assert cli(f"run {selection} --quick --output new.jsonl").returncode == 0
    points = json.loads(cli("diff --format json", RECORD, "new.jsonl").stdout)["points"]
    redefined = {(p["backend"], p["kernel"]) for p in points if p["change"] == "redefined"}
    assert len(points) == 4
    assert redefined == {("torch-cpu", "softmax"), ("jax-cpu", "softmax_tuned")}
