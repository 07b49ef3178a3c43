"""Stock asv commands on a temporary repository of this project."""

import io
import json
import re
import sys

import pytest
from repositories import ADAPTER, OTHER_MACHINES, Project
from sites import block

from arraybench.analysis.verdicts import analyse
from arraybench.report.terminal.answer import print_answer

NUMPY = "^dot.*'float32', 16, 'numpy'"


@pytest.fixture
def repo(tmp_path):
    return Project(tmp_path)


def test_run_publish_and_rm(repo):
    sizes = "'float32', (16|32), '(numpy|numba|cupy)'"
    output = repo.asv("run -a repeat=2 -b", f"^(dot|tuned).track_resident.*{sizes}")
    assert "Benchmarks: 2 ok" in output
    assert "round 2/2 numba" in output
    assert "Uncommitted" not in output
    (run,) = repo.runs()
    answer = io.StringIO()
    print_answer(analyse([run]), answer, full="`arraybench report --full`")
    before, _, last = output.partition(f"report results/box/runs/{run.header.id}.jsonl --full")
    assert last.split() == answer.getvalue().split()
    assert len(before.splitlines()) < 40
    assert (len(run.points), run.header.commit) == (12, repo.git("rev-parse", "HEAD"))
    assert "gpu" in json.loads((repo.path / "results/box/machine.json").read_text())
    assert (repo.home / ".asv-machine.json").read_text() == OTHER_MACHINES

    numpy_dot = next(p for key, p in run.points.items() if key[:2] == ("numpy", "dot"))
    (stored,) = (repo.path / "results/box").glob("*-current-*.json")
    in_asv = json.loads(stored.read_text())["results"]["dot.track_resident"][0]
    assert in_asv[0] == pytest.approx(numpy_dot.median_s)

    series = repo.published()["series"]
    assert series[0]["points"][0]["seconds"] == numpy_dot.median_s
    assert series[1]["verdicts"]["numpy"]["sizes"] == [16, 32]
    site = repo.path / ".asv/html"
    assert '<a href="index.html">' in (site / "asv.html").read_text()
    assert list(site.glob("graphs/**/gpu-*/**/dot.track_resident.json"))

    repo.asv("rm -y benchmark=tuned*")
    assert {each["kernel"] for each in repo.published()["series"]} == {"dot"}


@pytest.mark.slow
def test_each_commit_is_measured_with_its_own_code(repo):
    repo.set_numpy("fast")
    fast = repo.commit()
    repo.set_numpy("slow", "time.sleep(0.01) or function(a, b)")
    slow = repo.commit()
    repo.set_numpy("uncommitted")

    output = repo.asv("run HEAD~2..HEAD -a repeat=3 -b", NUMPY)
    assert f"Uncommitted changes ({ADAPTER}) are not measured" in output
    assert re.findall(r"(?m)^Commit (\w+) in", output) == [slow[:8]]
    labels = {run.header.commit: run.backends["numpy"].device_name for run in repo.runs()}
    assert labels == {fast: "fast", slow: "slow"}
    # The older commit was measured last, and the page still shows the newer one.
    assert repo.runs()[-1].header.commit == fast
    assert repo.published()["series"][0]["points"][0]["seconds"] >= 0.01

    (repo.path / "results/other").mkdir()
    (repo.path / "results/other/machine.json").write_text('{"machine": "other", "version": 1}')
    output = repo.asv("continuous", fast, slow, "-b", NUMPY, status=1)
    ending = output.partition("PERFORMANCE DECREASED")[2]
    assert f"From {fast[:8]} to {slow[:8]}" in ending
    assert re.search(r"dot on numpy.* slower", ending)
    assert "no change in time is claimed" in repo.asv("continuous --quick", fast, slow, "-b", NUMPY)

    marked = r"\| \+ .*dot.track_resident\('float32', 16"
    assert re.search(marked, repo.asv("compare", fast, slow))
    # The same times, had the whole machine been that much slower.
    for run in repo.runs():
        record = repo.path / "results/box/runs" / f"{run.header.id}.jsonl"
        if run.header.commit == slow:
            record.write_text(re.sub('"yardstick_s":[^,}]+', '"yardstick_s":9', record.read_text()))
    assert not re.search(marked, repo.asv("compare", fast, slow))
    assert re.search(marked, repo.asv("compare --no-stats", fast, slow))


@pytest.mark.slow
def test_a_sweep_that_was_cut_short_is_resumed_unless_the_versions_changed(repo):
    def cut_short(change=lambda data: data):
        *_, record = sorted((repo.path / "results").rglob("*.jsonl"))
        record.write_bytes(change(record.read_bytes().partition(b'{"type":"pass"')[0]))
        for file in record.parents[1].glob("*-*.json"):
            file.unlink()
        return record, record.read_bytes()

    command = "run -a repeat=2 -b", NUMPY
    repo.asv(*command)
    record, finished = cut_short()
    repo.asv(*command)
    (run,) = repo.runs()
    assert record.read_bytes().startswith(finished)
    assert [len(point.rounds) for point in run.points.values()] == [2]
    assert len(repo.published()["series"][0]["points"]) == 1

    record, finished = cut_short(lambda data: data.replace(b'"numpy":"2', b'"numpy":"1'))
    assert "is not resumed, since numpy: numpy was 1" in repo.asv(*command)
    assert (record.read_bytes(), len(repo.runs())) == (finished, 2)


@pytest.mark.slow
def test_quick_and_dry_runs_stay_out_of_the_history(repo):
    repo.asv("run -a repeat=1 -b", NUMPY)
    repo.commit()
    before = repo.results()
    for words in ("run --quick", "run --dry-run -a repeat=2", "run --python=same -a repeat=3"):
        assert "outside asv's history" in repo.asv(words, "-b", NUMPY)
    assert repo.results() == before
    assert [run.header.rounds for run in repo.runs("arraybench-runs")] == [1, 2, 3]


@pytest.mark.slow
def test_a_wrong_result_fails_the_run_and_is_published_as_wrong(repo):
    repo.set_numpy("wrong", "function(a, b) * 0")
    repo.commit()
    assert "wrong: numpy dot float32" in repo.asv("run -a repeat=1 -b", NUMPY, status=2)
    machine = repo.published()
    assert machine["series"] == []
    assert machine["unranked"][0].startswith("wrong: numpy")


@pytest.mark.slow
def test_a_module_that_the_commit_lacks_is_not_taken_from_elsewhere(repo):
    repo.asv("run --quick -b", NUMPY)
    (repo.path / ADAPTER).unlink()
    repo.commit()
    output = repo.asv("run --quick -b", NUMPY, status=2)
    assert re.search("numpy_backend came from outside the commit|No module named", output)


@pytest.mark.slow
def test_nothing_that_is_published_names_a_path(repo):
    repo.asv("run -a repeat=1 --set-commit-hash HEAD -E", f"existing:{sys.executable}", "-b", NUMPY)
    assert repo.published()["series"]
    files = [*repo.results(), *(p for p in (repo.path / ".asv/html").rglob("*.*") if p.is_file())]
    for path in (sys.prefix, str(repo.path), str(repo.home)):
        # asv writes a path into a name with underscores.
        spellings = re.compile(re.escape(path).replace("/", "[/_]").encode())
        for file in files:
            name = str(file.relative_to(repo.path)).encode()
            assert not spellings.search(name + file.read_bytes()), file


@pytest.mark.plugins("first", "missing")
@pytest.mark.slow
def test_a_plugin_joins_the_site_and_stays_when_a_machine_without_it_runs(
    repo, fake_plugins, monkeypatch
):
    selection = "^dot.track_resident.*'float32', 16, '(numpy|first|missing|jax-cpu-eager)'"
    output = repo.asv("run -a repeat=1 -b", selection, status=2)
    assert "failed: missing: the backend did not start" in output
    assert re.search(r"dot.track_resident_missing +failed", output)
    assert "Benchmarks: 3 ok, 1 failed" in output
    monkeypatch.delenv("PYTHONPATH")
    repo.asv("run -a repeat=1 -m other -b", "^dot.*'float32', 16, '(numpy|jax-cpu.*)'")
    assert {key.backend for key in repo.runs()[-1].points} == {"numpy", "jax-cpu"}
    listing = repo.path / "results/benchmarks.json"
    assert "dot.track_resident_first" in listing.read_text()

    # As if only the machine's folder had been copied here.
    listed = json.loads(listing.read_text())
    listing.write_text(json.dumps({k: v for k, v in listed.items() if "resident_" not in k}))
    repo.asv("publish")
    site = repo.path / ".asv/html"
    machines = block((site / "index.html").read_text(encoding="utf-8"), "data")["machines"]
    shown = {each["name"]: {series["backend"] for series in each["series"]} for each in machines}
    assert shown == {"box": {"numpy", "first", "jax-cpu-eager"}, "other": {"numpy", "jax-cpu"}}
    assert list(site.glob("graphs/**/dot.track_resident_first.json"))


def test_a_bad_machine_name_is_refused_without_a_traceback(repo):
    for words in ("run -m a/b", "compare HEAD HEAD -m a/b"):
        output = repo.asv(words, status=1)
        assert "cannot name a machine" in output
        assert "Traceback" not in output


@pytest.mark.slow
def test_an_option_without_effect_is_refused(repo):
    assert "has one Python" in repo.asv("run --python=3.8", status=1)
    assert "take no attribute number" in repo.asv("run -a number=3 -b", NUMPY, status=1)
