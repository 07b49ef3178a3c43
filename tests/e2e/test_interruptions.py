"""Signals to real commands, and a second run beside the first."""

import json
import os
import signal
import time
from datetime import datetime

import psutil
import pytest
from processes import is_gone, started, wait_until
from repositories import Project

from arraybench.results.reader import read_run, read_runs
from scripts.targets.common import ARRAYBENCH, ASV

pytestmark = pytest.mark.plugins("hangs", "first")
SELECTION = ["--kernel=dot", "--dtype=float32", "--sizes=16,32", "--quick"]
HANGING = "^dot.track_resident.*'float32', (16|32), 'hangs'"
# Ctrl-C goes to the terminal's whole group.
SIGNALS = [
    pytest.param(os.killpg, signal.SIGINT, 130, id="ctrl-c"),
    pytest.param(os.kill, signal.SIGTERM, 143, id="term"),
    pytest.param(os.kill, signal.SIGKILL, -9, id="kill"),
]


@pytest.fixture
def interrupt(fake_plugins, tmp_path):
    """Signal a command once its worker hangs, and see that it leaves nothing but its record."""

    def run(command, send, number, status, cwd, variables):
        scratch, log = tmp_path / "scratch", tmp_path / "output.txt"
        scratch.mkdir(exist_ok=True)
        (tmp_path / "log.jsonl").write_text("")
        with started(command, log, cwd=cwd, env={**variables, "TMPDIR": str(scratch)}) as process:
            (hanging,) = wait_until(fake_plugins, log.read_text)
            family = process.children(recursive=True)
            assert set(hanging["pids"]) <= {each.pid for each in family}
            assert list(scratch.iterdir())
            send(process.pid, number)
            assert process.wait(60) == status, log.read_text()
        wait_until(lambda: all(map(is_gone, family)), lambda: family)
        assert not list(scratch.iterdir())
        assert "Traceback" not in log.read_text()
        assert ("The finished points are in" in log.read_text()) == (status > 0)

    return run


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [*SIGNALS, pytest.param(os.killpg, signal.SIGKILL, -9, id="kill-group")],
)
def test_a_run_keeps_its_finished_points(interrupt, cli, tmp_path, send, number, status):
    command = [*ARRAYBENCH, "run", "--backend=hangs", *SELECTION]
    interrupt(command, send, number, status, tmp_path, os.environ)
    report = json.loads(cli("report --format json").stdout)
    assert [(point["size"], point["status"]) for point in report["points"]] == [(16, "ok")]
    assert [run["partial"] for run in report["runs"]] == [True]


@pytest.mark.slow
def test_asv_keeps_its_finished_points_and_its_earlier_results(interrupt, tmp_path):
    repo = Project(tmp_path)
    repo.asv("run -a repeat=1 -b", HANGING.replace("|32", ""))
    earlier = repo.results()
    for each in SIGNALS:
        interrupt([*ASV, "run", "-b", HANGING], *each.values, repo.path, repo.variables)
    # The sweep alone, as when memory runs out.
    interrupt([*ASV, "run", "-b", HANGING], kill_the_sweep, 9, 2, repo.path, repo.variables)

    # Each attempt took up the first one's record.
    whole, partial = repo.runs()
    assert (partial.seconds, partial.resumed) == (None, True)
    assert [(p.key.size, len(p.rounds)) for p in partial.points.values()] == [(16, 1)]
    assert earlier.items() <= repo.results().items()
    (point,) = repo.published()["series"][0]["points"]
    assert [point["seconds"]] == [each.median_s for each in whole.points.values()]


@pytest.mark.plugins("dawdles")
@pytest.mark.parametrize("by", ["ctrl-z", "scheduler"])
def test_a_suspension_neither_fails_a_point_nor_counts_as_its_time(fake_plugins, tmp_path, by):
    command = [
        *ARRAYBENCH,
        "run",
        "--backend=dawdles",
        *SELECTION,
        "--timeout=2",
        "--output=r.jsonl",
    ]
    (tmp_path / "log.jsonl").touch()
    with started(command, log := tmp_path / "output.txt", cwd=tmp_path) as parent:
        worker = psutil.Process(wait_until(fake_plugins, log.read_text)[0]["pid"])
        for process in [parent] if by == "ctrl-z" else [parent, worker]:
            process.send_signal(signal.SIGTSTP if by == "ctrl-z" else signal.SIGSTOP)
        wait_until(lambda: {parent.status(), worker.status()} == {psutil.STATUS_STOPPED})
        time.sleep(3 if by == "ctrl-z" else 0)
        for process in [parent] if by == "ctrl-z" else [worker, parent]:
            process.resume()
        assert parent.wait(60) == 0, log.read_text()
    before, during = read_run(tmp_path / "r.jsonl").points.values()
    # The worker that was suspended would have reported its sleep of 3 s.
    assert (during.status, during.median_s < 3) == ("ok", True)
    assert (before.first_call_s is None, during.first_call_s is None) == (False, True)


def kill_the_sweep(asv, number):
    (sweep,) = (c for c in psutil.Process(asv).children() if "arraybench.asv.sweep" in c.cmdline())
    sweep.send_signal(number)


@pytest.mark.slow
def test_a_second_run_waits_and_says_so(fake_plugins, tmp_path):
    repo, record, log = Project(tmp_path), tmp_path / "first.jsonl", tmp_path / "second.txt"
    run = [*ARRAYBENCH, "run", *SELECTION]
    second = [*run, "--backend=first"]
    third = [*ASV, "run", "--quick", "-b", "^dot.track_resident.*'float32', 16, 'first'"]
    with started([*run, "--backend=hangs", f"--output={record}"], tmp_path / "1.txt") as first:
        wait_until(lambda: record.exists() and '"samples"' in record.read_text())
        with (
            started(second, log, cwd=repo.path) as waiting,
            started(third, tmp_path / "asv.txt", cwd=repo.path, env=repo.variables) as asv,
        ):
            for each in (log, tmp_path / "asv.txt"):
                wait_until(lambda file=each: "Waiting: another" in file.read_text(), each.read_text)
            assert not waiting.children()
            assert not asv.children()
            # Its lock goes with it.
            first.kill()
            assert (waiting.wait(120), asv.wait(120)) == (0, 0)

    earlier, later = read_runs([repo.path / "arraybench-runs"], pytest.fail)
    assert ended(earlier) <= began(later)
    assert read_run(record).seconds is None


def began(run):
    return datetime.fromisoformat(run.header.started).timestamp()


def ended(run):
    return began(run) + run.seconds


def test_a_file_that_compares_itself_is_told_so_and_does_not_wait(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import arraybench\ndef f(x): return x + 1\narraybench.compare(f, 'n')\n"
    )
    done = cli("compare mine.py --args n")
    assert done.returncode == 2
    assert "mine.py, line 3" in done.stderr
    assert "a run cannot start inside another" in done.stderr
