"""Each of asv's commands works in a user's repository, or says why it cannot."""

import json
import re
import shutil

import pytest
from repositories import OwnRepository, Project
from sites import ROOT, edit

NUMPY = "-b 'numpy'"
ONCE = f"-a repeat=1 {NUMPY}"
# Kills the sweep that started this worker, while the file named in KILL exists.
KILLS = """
import psutil
sweep = psutil.Process().parent()
if "arraybench.asv.sweep" in sweep.cmdline() and os.path.exists(os.environ["KILL"]):
    sweep.kill()
"""


@pytest.fixture
def repo(tmp_path):
    return OwnRepository(tmp_path)


@pytest.mark.slow
def test_a_lost_time_fails_and_a_lasting_wrong_point_does_not(repo):
    def commit(line, sizes):
        wrong = "@f.on('numba')\ndef g(x): return 3 * x\n"
        repo.set_kernel(line, sizes=sizes)
        repo.write("mine.py", (repo.path / "mine.py").read_text() + wrong)
        return repo.commit()

    old, new = commit("return 2 * x", [16, 32]), commit("return 2 * np.unique(x)", [16])
    output = repo.asv("continuous --quick -b '(numba|jax-cpu)'", old, new, status=1)
    assert re.search(r"\| ! .*'jax-cpu'", output)
    assert "jax-cpu f float64 resident was ok, and is now unsupported at 16: mine.py" in output
    assert "wrong or failed at both commits: 1" in output

    output = repo.asv("continuous -a repeat=1 -b '(numpy|numba|cupy)'", old, new)
    assert "wrong or failed at both commits: 1" in output
    assert "NOT SIGNIFICANTLY CHANGED" in output
    assert "no longer declares f float64 32" in output


@pytest.mark.slow
def test_a_commit_whose_sweep_was_killed_is_measured_again(repo, tmp_path):
    repo.more_variables["KILL"] = str(switch := tmp_path / "kill")
    repo.set_kernel("return 2 * x", above=KILLS)
    older = repo.commit()
    switch.touch()
    assert "ended by a signal" in repo.asv(f"run {ONCE}", status=2)
    assert "failed" not in repo.asv("show", older)
    for option in ("-k", "--skip-existing-commits"):
        assert "ended by a signal" in repo.asv(f"run {option} {ONCE}", status=2)

    switch.unlink()
    newer = repo.commit()
    repo.asv(f"run {ONCE}")
    repo.asv(f"run NEW {ONCE}")
    assert [run.header.commit for run in repo.runs()] == [newer, older]
    assert "No commit hashes selected" in repo.asv("run NEW", status=1)
    assert "Measuring" not in repo.asv(f"run -k {ONCE}")


@pytest.mark.slow
def test_durations_tags_parallel_builds_and_trial_runs(repo):
    commit = repo.commit()
    repo.git("tag", "release/1")
    repo.asv(f"run --quick {NUMPY}")
    output = repo.asv(f"run TAGS --parallel 2 --durations all {ONCE}")
    assert "Uncommitted" not in output
    assert re.search(r"f.track_resident +[1-9][\d.]*[mμ]?s", output)
    (run,) = repo.runs()
    assert run.header.commit == commit
    (stored,) = repo.path.glob("results/box/*-current-*.json")
    fields = json.loads(stored.read_text())
    calls = fields["results"]["f.track_resident"][fields["result_columns"].index("duration")]
    rest = fields["durations"]["<rest of the sweep>"]
    assert calls + rest == pytest.approx(run.seconds, rel=1e-3)
    assert "failed" not in repo.asv("show --details HEAD")


@pytest.mark.slow
def test_a_later_run_displaces_no_better_one_unless_that_was_removed(repo):
    repo.set_kernel("return 2 * x", sizes=[16, 32])
    repo.commit()
    repo.asv(f"run -a repeat=2 {NUMPY}")
    repo.asv(f"run {ONCE}")
    first, second = repo.published()["series"][0]["points"]
    # The page stores a point with the fields of the one before as its values alone.
    points = first, second if isinstance(second, dict) else dict(zip(first, second, strict=True))
    full = repo.runs()[0].points.values()
    assert [point["seconds"] for point in points] == [point.median_s for point in full]
    (stored,) = repo.path.glob("results/box/*-current-*.json")
    in_asv = json.loads(stored.read_text())["results"]["f.track_resident"][0]
    assert [v for v in in_asv if v == v] == pytest.approx([point.median_s for point in full])

    repo.asv("rm -y python=3.* benchmark=f.*")
    repo.asv("run -a repeat=1 -b", "16, 'numpy'")
    (point,) = repo.published()["series"][0]["points"]
    assert [point["seconds"]] == [point.median_s for point in repo.runs()[-1].points.values()]
    assert "failed" not in repo.asv("show HEAD")


@pytest.mark.slow
def test_the_other_commands_work_or_give_the_remedy(repo):
    repo.commit(), repo.commit()
    for words, status, expected in (
        ("check", 0, "No problems found in mine.py"),
        ("check --python=3.1", 1, "no environment can be used"),
        ("setup", 0, "Creating environments"),
        ("machine --yes", 0, "machine: box"),
        ("machine --machine other", 1, "set ARRAYBENCH_MACHINE"),
        ("profile f.track_resident.*", 1, "arraybench compare mine.py --explain"),
        ("run -b (", 1, "no regular expression"),
        ("run nothing..HEAD", 1, "check the commits"),
        ("run --set-commit-hash HEAD~1", 1, "under the name of another"),
    ):
        assert expected in repo.asv(words, status=status)
    broken = "@kernel(args='n', sizes=[16])\ndef g(x): raise KeyError('no such key')"
    repo.set_kernel("return 2 * x", above=broken)
    repo.commit()
    assert "no such key" in repo.asv("check", status=1)
    assert "for every commit" in repo.asv("find HEAD f.track_resident --python=same", status=1)

    repo.write("benchmarks/__init__.py", "")
    repo.write("benchmarks/plain.py", "def time_sum(): sum(range(9))")
    assert "time_sum" in repo.asv("profile plain.time_sum").partition("function calls")[2]


def test_a_backend_that_was_listed_later_has_not_failed(tmp_path):
    repo = Project(tmp_path)
    machine = repo.path / "results/amd-epyc-2c"
    machine.mkdir(parents=True)
    shutil.copy(ROOT / "results/benchmarks.json", machine.parent)
    shutil.copy(ROOT / "results/amd-epyc-2c/machine.json", machine)
    stored = shutil.copy(ROOT / "results/amd-epyc-2c/130b4375-current-py3.11.json", machine)
    output = repo.asv("show 130b437")
    assert "torch-cpu" in output
    assert "failed" not in output
    assert re.search(r"total duration: [1-9]", repo.asv("show 130b437 --durations"))

    # As earlier releases saved a sweep that was killed.
    def kill(fields):
        fields["durations"] = {}
        fields["results"] = {name: [None, *row[1:3]] for name, row in fields["results"].items()}

    edit(machine / stored, kill)
    assert "failed" not in repo.asv("show 130b437")
