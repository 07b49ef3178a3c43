"""The workflow in examples/, whose own shell step runs here on a checkout like GitHub's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from repositories import OwnRepository
from sites import ROOT

WORKFLOW = yaml.safe_load((ROOT / "examples/pull-request.yml").read_text("utf-8"))
CHECKOUT, *_, COMPARE, _ = WORKFLOW["jobs"]["compare"]["steps"]
# Long enough that busy cores add little to them.
USUAL, SLOWER = (f"return time.sleep({seconds}) or 2 * x" for seconds in (0.02, 0.1))
NUMPY = "--backend numpy --rounds 3"


@pytest.fixture
def repo(tmp_path):
    repo = OwnRepository(tmp_path)
    repo.set_kernel(USUAL)
    return repo


def check(repo, change, options=NUMPY, depth=CHECKOUT["with"]["fetch-depth"]):
    """Merges `change` as GitHub does, and returns the step's exit code and its visible summary."""
    repo.commit()
    repo.git("switch", "--create", "proposed")
    change()
    repo.commit()
    repo.git("switch", "trunk")
    repo.git("merge", "--no-ff", "--no-edit", "proposed")
    runner = repo.home / "runner"
    repo.git("clone", f"--depth={depth}", repo.path.as_uri(), str(runner / "work"))
    variables = {
        "OPTIONS": options,
        "RUNNER_TEMP": str(runner),
        "GITHUB_STEP_SUMMARY": str(runner / "summary"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", COMPARE["run"]],
        cwd=runner / "work",
        env=repo.variables | WORKFLOW["env"] | variables,
    )
    assert repo.git("-C", str(runner / "work"), "rev-parse", "HEAD") == repo.git(
        "rev-parse", "HEAD"
    )
    summary = (runner / "summary").read_text("utf-8").partition("<details")[0]
    assert 0 < len(summary.splitlines()) <= 24, summary
    return done.returncode, summary


def test_it_can_only_read_and_puts_no_text_of_a_pull_request_into_its_shell():
    assert WORKFLOW["permissions"] == {"contents": "read"}
    # YAML reads the key `on` as true.
    assert WORKFLOW[True] == "pull_request"
    assert not any("${{" in step.get("run", "") for step in WORKFLOW["jobs"]["compare"]["steps"])


@pytest.mark.slow
def test_unchanged_code_and_a_new_kernel_pass(repo):
    def add_a_kernel():
        repo.set_kernel(USUAL, above='new = kernel(args="n", sizes=[8])(lambda x: x + 1)')

    status, summary = check(repo, add_a_kernel)
    assert status == 0, summary
    assert "nothing was compared" not in summary


@pytest.mark.slow
def test_a_slowdown_fails(repo):
    status, summary = check(repo, lambda: repo.set_kernel(SLOWER))
    assert status == 1
    assert "slower" in summary
    assert "numpy" in summary


@pytest.mark.slow
def test_a_slowdown_that_does_not_repeat_passes(repo):
    second_run = "os.path.exists(os.environ['RUNNER_TEMP'] + '/arraybench/base-1.jsonl')"
    status, summary = check(
        repo,
        lambda: repo.set_kernel(
            "if FAST:", "    return 2 * x", SLOWER, above=f"FAST = {second_run}"
        ),
    )
    assert status == 0
    assert "did not confirm" in summary


@pytest.mark.slow
def test_a_lost_backend_fails(repo):
    repo.set_kernel("return 2 * x")
    options = "--backend numba --quick"
    status, summary = check(repo, lambda: repo.set_kernel("os.getpid()", "return 2 * x"), options)
    assert status == 1
    assert "numba" in summary
    assert "unsupported" in summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base", "head", "status", "words"),
    [
        (None, "f", 0, "no kernel file"),
        ("f f", "f", 0, "base's kernels could not be measured"),
        ("f", "f f", 1, "pull request's kernels could not be measured"),
        ("f", "g", 0, "no kernel and size in common"),
    ],
)
def test_the_summary_says_why_nothing_was_compared(repo, base, head, status, words):
    file = repo.path / "mine.py"
    source = file.read_text()

    def name_the_kernel(name):
        file.write_text(source.replace("def f", f"def {name}")) if name else file.unlink()

    name_the_kernel(base)
    found, summary = check(repo, lambda: name_the_kernel(head), "--backend numpy --quick")
    assert found == status
    assert words in summary


def test_a_checkout_without_the_base_fails_with_the_remedy(repo):
    status, summary = check(repo, lambda: None, depth=1)
    assert status == 1
    assert "fetch-depth" in summary
