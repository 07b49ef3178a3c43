"""The builds of --parallel give their results, and no signal makes them hang."""

import os
import signal
import sys

import pytest
from processes import PATIENCE_S, is_gone, started, wait_until

# Uses the pool as a command of asv does. Each argument is one build's command line.
SCRIPT = """
import multiprocessing, os, sys, time
{before}
from types import SimpleNamespace
from asv import util
from arraybench.asv import plugin

def build(command):
    try:
        return util.check_output(["sh", "-c", command], display_error=False).strip()
    except BaseException as error:
        raise util.ParallelFailure(str(error), type(error), "")

def run(conf):
    with util.get_multiprocessing_pool(2) as pool:
        print(pool.map(build, sys.argv[1:]))

if __name__ == "__main__":
    plugin.setup()
    command = plugin._installing(plugin._unchanged)
    command(run, dict(conf=SimpleNamespace(env_dir="")))
"""


@pytest.fixture
def command(tmp_path):
    def with_builds(*builds, before=""):
        (script := tmp_path / "builds.py").write_text(SCRIPT.format(before=before))
        return [sys.executable, str(script), *builds]

    return with_builds


def output_of(command, folder):
    with started(command, log := folder / "log", cwd=folder) as process:
        process.wait(PATIENCE_S)
    return log.read_text()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_builds_overlap_and_their_results_keep_their_order(command, tmp_path, method):
    before = f"multiprocessing.set_start_method({method!r}, force=True)"
    builds = "until [ -e b ]; do sleep 0.05; done; echo a", "touch b; echo b", "echo c"
    assert output_of(command(*builds, before=before), tmp_path) == "['a', 'b', 'c']\n"


def test_with_nothing_to_build_a_slow_fork_causes_no_hang(command, tmp_path):
    before = "os.register_at_fork(after_in_child=lambda: time.sleep(1))"
    assert output_of(command(before=before), tmp_path) == "[]\n"


def test_a_failed_build_is_reported_once_the_other_has_finished(command, tmp_path):
    output = output_of(command("exit 7", "sleep 0.3; touch finished"), tmp_path)
    assert "returned non-zero exit status 7" in output
    assert (tmp_path / "finished").exists()


def test_a_killed_build_gets_a_remedy(command, tmp_path):
    assert "leave out --parallel" in output_of(command("kill -KILL $PPID"), tmp_path)


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGTERM), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)],
)
def test_a_signal_ends_the_command_and_its_builds(command, tmp_path, send, number):
    words = command("sleep 0.2; touch building; exec sleep 600")
    with started(words, log := tmp_path / "log", cwd=tmp_path) as process:
        wait_until((tmp_path / "building").exists, log.read_text)
        children = process.children(recursive=True)
        send(process.pid, number)
        assert process.wait(PATIENCE_S) == 128 + number
    assert children
    assert all(map(is_gone, children))
    assert "Traceback" not in log.read_text()
