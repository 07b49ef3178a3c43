"""A broken plugin costs only itself, and the example plugin works."""

import json
from importlib.metadata import entry_points

import pytest
from sites import ROOT, block

from arraybench.adapter.registry import GROUP

SMALL = "--kernel dot --dtype float32 --sizes 16"


def test_broken_plugins_leave_the_others_their_results(measured, fake_plugins, tmp_path):
    for name, text in (("damaged", "no equals sign"), ("aaa", "numpy = fakes:Zeros")):
        info = tmp_path / "plugins" / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[{GROUP}]\n{text}\n")
    points = measured(f"--backend missing,exits,misdescribed,mistyped,numpy {SMALL}", status=1)
    found = {point["backend"]: (point["status"], point["reason"] or "") for point in points}
    assert found["numpy"] == found["mistyped"] == ("ok", "")
    for name, named in (
        ("missing", "NoSuchClass"),
        ("exits", "no licence"),
        ("misdescribed", "modes"),
    ):
        assert found[name][0] == "failed"
        assert named in found[name][1]


def test_a_workload_that_a_plugin_cannot_express_is_no_fault(measured, fake_plugins):
    """This one knows only functions of two arrays."""
    points = measured("--backend slow-triad --kernel triad,sort --dtype float32 --sizes 16")
    assert {p["kernel"]: p["status"] for p in points} == {"triad": "ok", "sort": "unsupported"}
    assert "the adapter needs a spelling" in points[0]["reason"]


def test_the_example_plugin_is_under_100_lines():
    source = ROOT / "examples/tensorflow/arraybench_tensorflow.py"
    assert len(source.read_text(encoding="utf-8").splitlines()) < 100


@pytest.mark.tensorflow
class TestTensorFlow:
    """`make test-plugin` runs these in an environment of their own."""

    def test_it_is_found_as_a_package_of_its_own(self):
        assert entry_points(group=GROUP)["tensorflow-cpu"].dist.name == "arraybench-tensorflow"

    def test_it_conforms(self, cli):
        done = cli("doctor --backend tensorflow-cpu,tensorflow-gpu", CUDA_VISIBLE_DEVICES="")
        assert (done.returncode, done.stdout.count("\n  ok ")) == (0, 5), done.stdout
        assert "tensorflow-gpu: skipped" in done.stdout

    def test_it_runs_every_kernel_and_reaches_the_page(self, cli, measured):
        points = measured("--backend numpy,tensorflow-cpu --sizes 16,33")
        assert [point["status"] for point in points] == ["ok"] * 2 * 11 * 2
        (machine,) = block(cli("report --format html").stdout, "data")["machines"]
        assert {series["backend"] for series in machine["series"]} == {"numpy", "tensorflow-cpu"}

    def test_it_runs_the_workloads_that_it_can_express(self, measured):
        points = measured("--backend tensorflow-cpu --kernel workloads --dtype f32 --sizes 20")
        refused = {point["kernel"] for point in points if point["status"] != "ok"}
        assert refused == {"fft", "histogram", "histogram_tuned", "stencil", "stencil_tuned"}

    def test_it_runs_a_users_functions_or_names_their_line(self, cli):
        selection = "--kernel haversine,lorenz,heat --sizes 20 --backend tensorflow-cpu"
        done = cli(f"compare {selection} --quick --format json", ROOT / "examples/functions.py")
        points = json.loads(done.stdout)["points"]
        found = {(point["kernel"], point["status"]) for point in points}
        assert found == {("haversine", "ok"), ("lorenz", "ok"), ("heat", "unsupported")}
        assert all("functions.py, line" in p["reason"] for p in points if p["kernel"] == "heat")
