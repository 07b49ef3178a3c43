"""The benchmark of `advise`: how it times a command, and how it judges the answers."""

import argparse
import json
import sys

import pytest

from arraybench.adapter.base import Unavailable
from scripts.targets.advise import part
from scripts.targets.advise.part import EXAMPLE, PROGRAMS, Outcome, Script

STAND_IN = """
import pathlib, sys, time
if sys.argv[-1].endswith("refused.py"):
    sys.exit("it cannot be profiled")
pathlib.Path(sys.argv[sys.argv.index("--output") + 1]).write_text("a record")
print("Provisional: Numba", file=sys.stderr, flush=True)
time.sleep(1)
print("Provisional: JAX", file=sys.stderr, flush=True)
print('''{"functions": [], "script": {"wall_seconds": 1, "library": "numba",
    "predicted_speedup": 2, "measured_speedup": 2.1, "measured_seconds": 0.001}}''')
"""


def ported(predicted=2.0, measured=2.0, *, plain_s=10.0, wall_s=10.0, agree=True):
    script = Script(wall_s, "numba", predicted, measured, measured and 10 / measured, agree)
    return Outcome(script, plain_s, 60, 200)


def left_alone(plain_s=10.0):
    return Outcome(Script(10, None, 1, 1, 10), plain_s, 60, 200)


def row(outcomes, words):
    (found,) = (each for each in part.rows(outcomes) if words in each.what)
    return found


@pytest.mark.parametrize(("misses", "holds"), [(2, True), (3, False)])
def test_eight_of_the_ten_predictions_must_be_close(misses, holds):
    missed = [None, ported(2.6), ported(1.4)][:misses]
    outcomes = dict(zip(PROGRAMS, missed + [ported(2.4)] * (10 - misses), strict=True))
    assert row(outcomes, "measured, all").holds == holds


def test_advice_to_change_nothing_is_left_out_of_the_second_count():
    outcomes = {"a": left_alone(), "b": ported(), "c": ported(4)}
    assert row(outcomes, "measured, all").measured == "2 of 3"
    assert row(outcomes, "advised to port").measured == "1 of 2"


def test_a_slowdown_counts_by_either_clock_but_only_after_a_change():
    outcomes = {
        "by_check": ported(measured=0.9, plain_s=12),
        "by_plain": ported(measured=1.1, plain_s=8),
        "slightly": ported(measured=0.97),
        "unchanged": left_alone(plain_s=8),
    }
    assert row(outcomes, "slower").measured == "by_check, by_plain"


def test_a_failed_check_is_a_miss():
    outcomes = {"a": ported(agree=False), "b": ported(measured=None), "c": None, "d": ported()}
    found = row(outcomes, "failed check")
    assert (found.measured, found.holds) == ("a, b, c", False)


def test_the_cost_of_capture_is_the_highest_among_array_bound_programs():
    walls = {"sensor_logs": 30, "clusters": 30, "weather": 12, "cavity": 11}
    outcomes = {name: ported(wall_s=wall) for name, wall in walls.items()}
    assert row(outcomes, "capture").figure == pytest.approx(1.2)


def test_failures_do_not_lose_a_later_program(tmp_path, monkeypatch, capsys):
    sources = {"broken": "raise SystemExit('no input')", "refused": "", EXAMPLE: ""}
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.setattr(part, "PROGRAMS", {name: tmp_path / f"{name}.py" for name in sources})
    monkeypatch.setattr(part, "ARRAYBENCH", [sys.executable, "-c", STAND_IN])
    keep = tmp_path / "kept"

    found = list(
        part.measure(argparse.Namespace(no_plain_run=False, programs=",".join(sources), keep=keep))
    )

    broken, refused, example = capsys.readouterr().err.splitlines()[2:]
    assert "the plain run ended with code 1: no input" in broken
    assert "advise ended with code 1: it cannot be profiled" in refused
    assert "| numba | 2.00× | 2.10× |" in example
    total_s = float(example.split("|")[-3])
    assert found[-1].figure < total_s - 0.4
    assert json.loads((keep / f"{EXAMPLE}.json").read_text())["script"]["library"] == "numba"
    assert (keep / f"{EXAMPLE}.jsonl").read_text() == "a record"
    assert (keep / f"{EXAMPLE}.stderr").read_text().startswith("Provisional: Numba")


def test_an_unknown_program_is_named():
    with pytest.raises(Unavailable, match="there is no program nbody"):
        list(part.measure(argparse.Namespace(no_plain_run=False, programs="nbody", keep=None)))
