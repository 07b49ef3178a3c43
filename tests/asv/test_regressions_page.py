"""asv's Regressions page and its list agree with `arraybench diff`."""

import json
import re

import pytest
from sites import edit, keep_only, project, publish, slow_down, slower_in_diff

from scripts.targets import generated

pytestmark = pytest.mark.slow
NAME = "matmul.track_resident"
COMMITS = 8


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(generated, "_NOISE", 0)
    folder = project(tmp_path, COMMITS)
    keep_only(tmp_path, NAME)
    return folder


def slow(machine, backend, ages):
    for age in ages:
        slow_down(machine, age, lambda key: 3 if key[:2] == (backend, "matmul") else 1)


def rewrite(machine, ages, pattern, new):
    for age in ages:
        record = machine / f"runs/generated-1-{age:04}.jsonl"
        text, count = re.subn(pattern, new, record.read_text("utf-8"))
        assert count
        record.write_text(text, "utf-8")


def rows(folder):
    """Publishes, and returns each row's name and the age of the commit that it blames."""
    publish(folder)
    found = json.loads((folder / ".asv/html/regressions.json").read_text())["regressions"]
    assert all(row[2]["machine"] == "generated-1" for row in found)
    return {(name, jump[1]) for name, *_, jumps in found for jump in jumps}


def blamed(folder):
    return {(re.search(r"'([\w-]+)'\)", name)[1], age) for name, age in rows(folder)}


@pytest.mark.parametrize("age", [4, COMMITS - 1])
def test_the_rows_are_the_points_that_diff_calls_slower(machine, tmp_path, age):
    slow(machine, "numba", range(age, COMMITS))
    slower = slower_in_diff(tmp_path, f"HEAD~{COMMITS - age}", f"HEAD~{COMMITS - age - 1}")
    assert len(slower) > 10
    assert rows(tmp_path) == {(name, age) for name in slower}


def test_a_new_host_is_no_regression_and_hides_no_earlier_one(machine, tmp_path):
    slow(machine, "numba", range(2, COMMITS))
    slow(machine, "numpy", range(5, COMMITS))
    rewrite(machine, range(5, COMMITS), r'"cpu_cache_bytes": ?\d+', '"cpu_cache_bytes":1048576')
    assert blamed(tmp_path) == {("numba", 2)}
    (listed,) = tmp_path.glob(".asv/html/graphs/**/summary.json")
    changed = [row["pretty_name"] for row in json.loads(listed.read_text()) if row["prev_value"]]
    assert {"numba" in name for name in changed} == {True}


def test_a_slower_machine_is_no_regression_unless_the_benchmark_is_asvs_own(machine, tmp_path):
    slow(machine, "numba", range(4, COMMITS))
    rewrite(machine, range(4, COMMITS), r'"yardstick_s":[^,}]+', '"yardstick_s":9')
    assert blamed(tmp_path) == set()

    def as_ordinary(results):
        results["results"][NAME][results["result_columns"].index("version")] = "1"

    edit(tmp_path / "results/benchmarks.json", lambda listed: listed[NAME].update(version="1"))
    for path in machine.glob("*-current-*.json"):
        edit(path, as_ordinary)
    assert blamed(tmp_path) == {("numba", 4)}


def test_a_slowdown_that_was_undone_or_is_configured_away_is_not_listed(machine, tmp_path):
    slow(machine, "numpy", range(2, 5))
    slow(machine, "numba", range(2, COMMITS))
    assert blamed(tmp_path) == {("numba", 2)}
    for setting in (
        {"regressions_thresholds": {"matmul": 5}},
        {"regressions_thresholds": {}, "regressions_first_commits": {"matmul": "HEAD~5"}},
    ):
        edit(tmp_path / "asv.conf.json", lambda conf, setting=setting: conf.update(setting))
        assert blamed(tmp_path) == set()
