"""`compare` shows what a translation cost, and can do without it."""

import csv
import io
import json

import pytest

from arraybench import compare, session

SOURCE = """
import numpy as np

def smooth(x):
    y = x.copy()
    y[1:-1] = (x[2:] + x[:-2]) / 2
    y[0] = 0
    return y
"""
OPTIONS = "mine.py:smooth --args n --dtype float64 --quick --format json"


@pytest.fixture
def points(cli, tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)

    def measure(options):
        done = cli(f"compare {OPTIONS} {options}")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)["points"]

    return measure


def test_jax_runs_item_assignment_after_edits_that_every_format_shows(points, cli):
    plain, translated = points("--backend numpy,jax-cpu --sizes 64 --output run.jsonl")
    assert (plain["edits"], translated["status"], translated["port"]) == ([], "ok", False)
    assert [(edit["file"], edit["line"]) for edit in translated["edits"]] == [
        ("mine.py", 6),
        ("mine.py", 7),
    ]
    text = cli("report run.jsonl --full").stdout
    assert "at 64, after 2 edits" in text
    assert "- y[0] = 0\n    + y = y.at[0].set(0)\n" in text
    rows = csv.DictReader(io.StringIO(cli("report run.jsonl --format csv").stdout))
    assert ["y[0] = 0 → y = y.at[0].set(0)" in row["edits"] for row in rows] == [False, True]


def test_without_translation_every_refused_line_is_listed_and_a_crash_loses_none(
    points, fake_plugins
):
    whole, crashed = points("--backend translates,dies-in-search --sizes 64 --no-translate")
    assert [line["line"] for line in whole["blockers"]] == [6, 7]
    assert ([line["line"] for line in crashed["blockers"]], crashed["edits"]) == ([6], [])
    assert crashed["reason"].startswith("mine.py, line 6")
    assert "the worker ended" in crashed["blockers_unfinished"]


@pytest.mark.slow
def test_a_translation_that_is_wrong_at_one_size_has_no_time_at_any(points, fake_plugins):
    found = points("--backend mistranslates --sizes 64,128,256")
    assert [(each["status"], each["median_s"]) for each in found] == [("unsupported", None)] * 3
    assert all("did not keep the meaning" in each["reason"] for each in found)


def test_the_variable_is_the_default_of_the_option(monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_TRANSLATE", "OFF")
    assert not session.parse_options().translates
    assert session.parse_options(translate=True).translates
    monkeypatch.setenv("ARRAYBENCH_TRANSLATE", "never")
    with pytest.raises(ValueError, match="choose from on, off"):
        session.parse_options()
    with pytest.raises(ValueError, match="give True or False"):
        compare(abs, "n", translate="off")
