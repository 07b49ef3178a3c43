import json
import re
import socket
from pathlib import Path

import pytest
from records import flat, linear, make_run, save

SMALL = "--kernel dot --dtype float32 --sizes 16,32"


@pytest.fixture
def record(tmp_path):
    return save(make_run({"numpy dot": linear, "cupy dot": flat}), tmp_path / "my run.jsonl")


def test_a_run_is_saved_and_reported_again(cli, tmp_path):
    done = cli(f"run --backend numpy {SMALL} --rounds 2")
    (saved,) = (tmp_path / "arraybench-runs").iterdir()
    assert done.returncode == 0
    assert saved.name in done.stderr
    assert re.search(r"round 2/2 numpy, .* so far, about .* left", done.stderr)
    assert "\x1b" not in done.stderr
    assert re.search(r"\n +32 +[\d.]+ [nµm]s", done.stdout)
    assert re.search(r"first call +[\d.]+ [nµm]?s *\n +caches +(empty|other-sizes)", done.stdout)
    assert cli("report").stdout == done.stdout
    for private in (f'"{socket.gethostname()}"', f"{Path.home()}/", str(tmp_path)):
        assert private not in saved.read_text()


def test_a_wrong_backend_is_named_and_exits_1(cli, fake_plugins):
    done = cli(f"run --backend numpy,zeros {SMALL} --quick")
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
    assert re.search(r"cupy resident +passes it between 4,096 and 8,192", cli("report .").stdout)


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
    assert "passes it" in cli("report .", PYTHONIOENCODING="ascii").stdout
