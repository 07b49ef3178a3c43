import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest
from records import flat, linear, make_run, save

from arraybench.results.reader import read_run
from scripts.targets.common import ARRAYBENCH

SMALL = "--kernel dot --dtype float32 --sizes 16,32"


@pytest.fixture
def record(tmp_path):
    return save(make_run({"numpy dot": linear, "cupy dot": flat}), tmp_path / "my run.jsonl")


def test_a_run_is_saved_and_reported_again(cli, tmp_path):
    done = cli(f"run --backend numpy {SMALL} --rounds 2 --full")
    (saved,) = (tmp_path / "arraybench-runs").iterdir()
    assert done.returncode == 0
    assert saved.name in done.stderr
    assert re.search(r"round 2/2 numpy, .* so far, about .* left", done.stderr)
    assert "\x1b" not in done.stderr
    assert re.search(r"\n +32 +[\d.]+ [nµm]s", done.stdout)
    assert re.search(r"first call +[\d.]+ [nµm]?s *\n +caches +(empty|other-sizes)", done.stdout)
    assert cli("report --full").stdout == done.stdout
    for private in (f'"{socket.gethostname()}"', f"{Path.home()}/", str(tmp_path)):
        assert private not in saved.read_text()


def test_a_wrong_backend_is_named_and_exits_1(cli, fake_plugins):
    done = cli(f"run --backend numpy,zeros {SMALL} --quick --full")
    assert done.returncode == 1
    assert "wrong: zeros dot float32 at 16" in done.stdout
    assert "No verdicts" in done.stdout


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("run --backend nunpy", "did you mean numpy"),
        ("run --kernel dot --dtype float16", "matmul only"),
        (f"run --backend numpy --mode pinned {SMALL}", "resident only"),
        ("run --quick --rounds 3", "either"),
        ("run --timeout 0", "above 0"),
        ("report", "no run records"),
        ("report nowhere.jsonl", "check the path"),
    ],
)
def test_bad_input_exits_2_with_the_remedy(cli, words, named):
    done = cli(words)
    assert done.returncode == 2
    assert named in done.stderr
    assert "Traceback" not in done.stderr


def test_verdicts_are_in_words(cli, record):
    text = cli("report . --full").stdout
    assert re.search(r"cupy resident +passes it between 4,096 and 8,192", text)


def test_json_has_the_documented_fields_and_keeps_an_unselected_baseline(cli, record):
    found = json.loads(cli("report --backend cupy --format JSON", record).stdout)
    point = "machine backend kernel dtype size mode status reason median_s first_call_s error"
    assert found["points"][0].keys() >= set(point.split())
    assert {point["backend"] for point in found["points"]} == {"cupy"}
    names = "machine backend baseline kernel dtype mode outcome size low high"
    values = ["box", "cupy", "numpy", "dot", "float32", "resident", "crosses", 6000, 4096, 8192]
    assert [found["crossovers"][0][name] for name in names.split()] == values


def test_a_report_never_replaces_a_record(cli, record):
    before = record.read_bytes()
    assert cli("report . --output", record).returncode == 2
    assert record.read_bytes() == before


def test_exports_are_utf_8_on_any_console(cli, record):
    assert "170× faster" in cli("report . --format markdown", PYTHONIOENCODING="ascii").stdout
    assert "passes it" in cli("report . --full", PYTHONIOENCODING="ascii").stdout


@pytest.fixture
def unread():
    """A pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("words", ["report .", "report . --format json", "diff . .", "--help"])
def test_a_closed_pipe_is_no_error(record, unread, words):
    command = [*ARRAYBENCH, *words.split()]
    done = subprocess.run(command, cwd=record.parent, stdout=unread, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("backend", "status"), [("numpy", 0), ("zeros", 1)])
def test_a_run_that_nobody_reads_keeps_its_points_and_its_exit_code(
    fake_plugins, unread, tmp_path, backend, status
):
    command = [*ARRAYBENCH, *f"run --backend {backend} {SMALL} --quick --output run.jsonl".split()]
    assert subprocess.call(command, cwd=tmp_path, stdout=unread, stderr=unread) == status
    run = read_run(tmp_path / "run.jsonl")
    assert (len(run.points), run.seconds is not None) == (2, True)
