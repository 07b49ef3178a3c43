"""A disk that is full or cannot be written. A limit on files' sizes makes real writes fail."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from processes import after
from records import linear, make_run, save
from repositories import Project

from arraybench.errors import InputError
from arraybench.kernels.registry import KERNELS
from arraybench.results.disk_space import check_disk_space
from arraybench.results.reader import read_run
from arraybench.worker.validation.reference import References, make_inputs
from scripts.targets.common import ARRAYBENCH, ASV


def with_files_up_to(size, command, cwd, **options):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    # Python would otherwise leave bytecode that is cut short.
    limited = after(f"{limit}; import os; os.environ['PYTHONDONTWRITEBYTECODE'] = '1'", command)
    done = subprocess.run(limited, cwd=cwd, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stdout + done.stderr
    return done


def test_a_disk_that_fills_keeps_the_finished_points(tmp_path):
    sizes = ",".join(map(str, range(16, 60)))
    command = f"run --backend numpy --kernel dot --dtype f32 --sizes {sizes} --output run.jsonl"
    done = with_files_up_to(5000, [*ARRAYBENCH, *command.split()], tmp_path)
    assert done.returncode == 2
    assert "free some space, or write elsewhere. The finished points are in run" in done.stderr
    run = read_run(tmp_path / "run.jsonl")
    assert run.seconds is None
    assert sum(point.is_ranked for point in run.points.values()) >= 5


def test_a_disk_with_no_room_for_the_first_line_is_left_without_a_file(tmp_path):
    done = with_files_up_to(100, [*ARRAYBENCH, "run", "--output=run.jsonl"], tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "cannot write run.jsonl" in done.stderr


def test_a_report_that_does_not_fit_leaves_the_earlier_one(tmp_path):
    save(make_run({"numpy dot": linear}), tmp_path / "run.jsonl")
    (tmp_path / "report.txt").write_text("earlier")
    done = with_files_up_to(100, [*ARRAYBENCH, "report", ".", "--output=report.txt"], tmp_path)
    assert (done.returncode, (tmp_path / "report.txt").read_text()) == (2, "earlier")
    assert "cannot write report.txt" in done.stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_asv_leaves_a_file_whole_that_it_cannot_write_anew(tmp_path):
    repo = Project(tmp_path)
    machine = repo.path / "results/box/machine.json"
    machine.parent.mkdir(parents=True)
    machine.write_text(earlier := json.dumps({"machine": "box", "version": 1}))
    done = with_files_up_to(50, [*ASV, "run"], repo.path, env=repo.variables)
    assert (done.returncode, machine.read_text()) == (1, earlier)
    assert "free some space" in done.stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_redirected_to_a_full_disk_is_an_error(tmp_path):
    save(make_run({"numpy dot": linear}), tmp_path / "run.jsonl")
    with Path("/dev/full").open("w") as full:
        command = [*ARRAYBENCH, "report", tmp_path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("free some space, or write elsewhere\n")


@pytest.mark.parametrize(
    ("output", "cause"),
    [("taken", "never overwritten"), ("taken/run.jsonl", "not a folder"), (".", "a file in it")],
)
def test_an_output_that_cannot_be_used_is_refused_before_a_users_file_is_run(
    cli, tmp_path, output, cause
):
    (tmp_path / "taken").write_text("earlier")
    (tmp_path / "mine.py").write_text("raise SystemExit")
    done = cli("compare mine.py --output", output)
    assert (done.returncode, (tmp_path / "taken").read_text()) == (2, "earlier")
    assert cause in done.stderr


def test_room_is_checked_before_measuring(tmp_path, monkeypatch):
    path = tmp_path / "new" / "run.jsonl"
    with pytest.raises(InputError, match="over the limit of 256 MB"):
        check_disk_space(path, points=1000, rounds=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=10**5))
    check_disk_space(path, points=10, rounds=5)
    with pytest.raises(InputError, match="has 100 kB left"):
        check_disk_space(path, points=1000, rounds=5)
    # The superuser may write anywhere.
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="read-only for you"):
        check_disk_space(path)


def test_a_reference_that_cannot_be_kept_is_still_given(tmp_path):
    references, dot = References(tmp_path / "references"), KERNELS["dot"].computation
    (tmp_path / "references").rmdir()
    a, b = inputs = make_inputs(dot, "float64", 16, seed=0)
    assert references.get(dot, "float64", 16, inputs) == (pytest.approx(a @ b),)
