"""`asv publish` on generated histories, and the version matrix."""

import json
import shutil
import sys
from importlib.metadata import version
from types import SimpleNamespace

import pytest
from sites import ROOT, block, edit, keep_only, project, publish, slow_down, slower_in_diff

from arraybench.asv.environment import check_pins
from arraybench.errors import InputError

AS_IF_LONG = "import arraybench.asv.publishing.long_history as history; history.LONG_FROM = 0"


@pytest.mark.slow
def test_a_long_history_has_the_same_graphs_and_finds_a_regression(tmp_path):
    machine = project(tmp_path, commits=12)
    keep_only(tmp_path, "matmul.track_resident")
    for age in range(6, 12):
        slow_down(machine, age, lambda key: 4 if key[:2] == ("jax-cpu", "matmul") else 1)
    site, graphs = tmp_path / ".asv/html", []
    for before in ("pass", AS_IF_LONG):
        publish(tmp_path, before)
        graphs.append({path: path.read_text() for path in site.glob("graphs/**/matmul.*.json")})
    found = json.loads((site / "regressions.json").read_text())["regressions"]
    assert {name for name, *_ in found} == slower_in_diff(tmp_path, "HEAD~6", "HEAD~5")
    # JAX alone was slowed.
    assert {"jax-cpu" in name for name, *_ in found} == {True}
    assert len(graphs[0]) == 2
    assert graphs[0] == graphs[1]


def test_an_old_library_measured_later_does_not_displace_a_new_one(tmp_path):
    machine = project(tmp_path, commits=1)
    (results,), (record,) = machine.glob("*-current-*.json"), machine.glob("runs/*")
    text = record.read_text().replace(record.stem, "later").replace('"2020-', '"2021-')
    record.with_stem("later").write_text(text.replace('"jax":"1.0"', '"jax":"0.10"'))
    older = shutil.copy(results, results.with_stem("older"))
    edit(older, lambda fields: fields.update(durations={"<run later>": 1}, env_name="older"))
    publish(tmp_path)

    page = (tmp_path / ".asv/html/index.html").read_text("utf-8")
    runs = block(page, "history-0")["runs"]
    assert [run["libraries"]["jax-cpu: jax"] for run in runs] == ["0.10", "1.0"]
    assert record.stem in block(page, "data")["machines"][0]["source"]


def test_a_version_of_the_matrix_that_was_replaced_is_refused():
    def environment(pin):
        return SimpleNamespace(
            name="env",
            requirements={"jax": pin},
            env_vars={},
            find_executable=lambda _: sys.executable,
        )

    check_pins(environment(version("jax")))
    with pytest.raises(InputError, match=f"asks for jax 0.4.1, but env has {version('jax')}"):
        check_pins(environment("0.4.1"))


def test_the_matrix_adds_to_the_same_history():
    usual, matrix = (
        json.loads((ROOT / f"{n}.conf.json").read_text()) for n in ("asv", "asv-matrix")
    )
    assert [name for name in usual if usual[name] != matrix[name]] == ["environment_type"]


def test_a_kernel_that_no_machine_has_run_gets_no_empty_graph(tmp_path):
    project(tmp_path, commits=1)

    def list_two_more(listed):
        dot = listed["dot.track_resident"]
        listed["sort.track_resident"] = {**dot, "name": "sort.track_resident"}
        listed["mine.time_it"] = {**dot, "name": "mine.time_it", "version": "1"}

    edit(tmp_path / "results/benchmarks.json", list_two_more)
    publish(tmp_path)
    site = tmp_path / ".asv/html"
    shown = set(json.loads((site / "index.json").read_text())["benchmarks"])
    drawn = {path.stem for path in site.glob("graphs/summary/*")}
    assert "dot.track_resident" in drawn
    # A project's own benchmarks are asv's business.
    assert shown == drawn | {"mine.time_it"}
    assert "sort.track_resident" in json.loads((tmp_path / "results/benchmarks.json").read_text())
