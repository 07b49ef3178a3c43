"""The site shows the results of commits that git lacks, and names those that it hides."""

import json
import re
import shlex
import shutil

import pytest
from repositories import Repository
from sites import CPU_RUN, ROOT, block, edit

from scripts.targets import generated


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """Three measured commits on `main`. JAX is slower in the last."""
    monkeypatch.setattr(generated, "UPGRADE_EVERY", 2)
    repo = Repository(tmp_path)
    shutil.rmtree(repo.path / ".git")
    generated.generate(ROOT, repo.path, 3, [CPU_RUN], machines=1)
    kept = ("version", "matmul.track_resident")
    listed = repo.path / "results/benchmarks.json"
    edit(listed, lambda names: [names.pop(name) for name in list(names) if name not in kept])
    repo.measured = repo.git("rev-list", "--reverse", "HEAD").split()
    return repo


def shown(repo):
    """Returns the commits in the crossover page's history, which asv's graphs must have too."""
    site = repo.path / ".asv/html"
    runs = block((site / "index.html").read_text("utf-8"), "history-0")["runs"]
    commits = json.loads((site / "index.json").read_text())["revision_to_hash"]
    graphs = site.glob("graphs/**/branch-*/**/matmul.track_resident.json")
    rows = sorted(row[0] for graph in graphs for row in json.loads(graph.read_text()))
    assert [commits[str(row)] for row in rows] == [run["commit"] for run in runs]
    return [run["commit"] for run in runs]


def test_a_shallow_clone_and_an_archive_show_every_commit_in_order(repo, tmp_path):
    repo.git("add", ".")
    repo.commit()
    repo.git("clone", "--depth=1", repo.path.as_uri(), str(tmp_path / "shallow"))
    repo.path = tmp_path / "shallow"
    assert "git fetch --unshallow" in repo.asv("publish")
    assert shown(repo) == repo.measured

    shutil.rmtree(repo.path / ".git")
    assert "git does not have those commits" in repo.asv("publish")
    assert shown(repo) == repo.measured
    assert "use a clone in place of a source archive" in repo.asv("run", status=1)


@pytest.mark.slow
def test_a_squashed_branch_is_named_with_the_command_that_shows_it(repo):
    repo.git("checkout", "-b", "squashed", repo.measured[0])
    repo.commit()
    output = repo.asv("publish")
    assert shown(repo) == repo.measured[:1]
    assert f"{repo.measured[2][:8]}, {repo.measured[1][:8]} are hidden" in output
    repo.asv(*shlex.split(re.search("run `asv (.*?)`", output)[1]))
    assert shown(repo) == repo.measured

    repo.git("merge", "--no-ff", "--no-edit", "main")
    assert "hidden" not in repo.asv("publish")
    assert shown(repo) == repo.measured

    repo.git("checkout", "--orphan", "unrelated")
    repo.commit()
    assert "the site would be empty" in repo.asv("publish", status=1)
    assert shown(repo) == repo.measured
