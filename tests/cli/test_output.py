"""Where a command's results go: the short answer, --full, --output and --figure."""

import json
import shlex
import struct
import subprocess
import sys

import pytest
from records import flat, linear, make_run, save

from arraybench.results.reader import read_run

SMALL = "--backend numpy --dtype float32 --sizes 16,32 --quick"
PNG = b"\x89PNG"


@pytest.fixture(autouse=True)
def record(tmp_path):
    return save(make_run({"numpy dot": linear, "cupy dot": flat}), tmp_path / "run.jsonl")


@pytest.mark.parametrize("words", ["report run.jsonl", "diff run.jsonl slow.jsonl"])
def test_the_answer_is_short_unless_it_is_full(cli, tmp_path, words):
    save(make_run({"numpy dot": linear, "cupy dot": lambda n: 1.0}, "2"), tmp_path / "slow.jsonl")
    short, full = cli(words), cli(f"{words} --full")
    assert short.returncode == full.returncode
    assert "cupy" in short.stdout
    assert len(short.stdout.splitlines()) <= 24 < len(full.stdout.splitlines())
    assert cli(f"{words} --format json --full").stdout == cli(f"{words} --format json").stdout


@pytest.mark.parametrize("command", ["report run.jsonl", "diff run.jsonl run.jsonl"])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.JSON", "json"),
        ("a.csv", "csv"),
        ("a.md", "markdown"),
        ("a.txt", "table"),
        ("a", "table"),
    ],
)
def test_the_extension_gives_the_format(cli, tmp_path, command, name, form):
    assert cli(f"{command} --output {name}").stdout == ""
    assert (tmp_path / name).read_bytes().decode() == cli(f"{command} --format {form}").stdout


def test_a_page_by_its_extension_and_a_named_format_over_it(cli, tmp_path):
    cli("report run.jsonl --output page.html")
    assert (tmp_path / "page.html").read_bytes().lower().startswith(b"<!doctype html")
    cli("report run.jsonl --output page.html --format json")
    assert json.loads((tmp_path / "page.html").read_bytes())["points"]


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", PNG), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_a_figure_comes_alone_by_output_and_with_the_answer_by_figure(cli, tmp_path, name, start):
    alone = cli(f"report run.jsonl --output {name}")
    assert (alone.returncode, alone.stdout, alone.stderr) == (0, "", f"Wrote {name}\n")
    assert (tmp_path / name).read_bytes().startswith(start)
    assert cli(f"report run.jsonl --figure b{name}").stdout == cli("report run.jsonl").stdout
    assert (tmp_path / f"b{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_a_comparison_draws_a_slide_and_keeps_its_export_clean(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def f(x):\n    return 2 * x\n")
    done = cli(f"compare mine.py:f --args n --figure slide.png {SMALL} --format json")
    assert (done.returncode, len(json.loads(done.stdout)["points"])) == (0, 2)
    assert struct.unpack(">II", (tmp_path / "slide.png").read_bytes()[16:24]) == (1920, 1080)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("run --figure a.jpg", ".png, .svg or .pdf"),
        ("run --figure nowhere/a.png", "there is no folder nowhere"),
        ("run --figure folder.png", "it is a folder"),
        ("compare mine.py:f --figure a", ".png, .svg or .pdf"),
        ("run --output a.png", "use --figure"),
        ("report . --figure record.png", "a run record"),
        ("report . --output record.png", "a run record"),
        ("report . --output a.png --format table", "named as an image"),
        ("report . --output a.svg --format html", "named as an image"),
        ("report . --output a.JPEG", ".png, .svg or .pdf"),
        ("report . --output a.csv --cpu-price 1 --gpu-price 2", "CSV has points and no costs"),
        ("diff . . --output a.png", "a diff has no figure"),
        ("diff . . --output a.html", "a diff has no page"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(cli, tmp_path, record, words, named):
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "record.png").write_bytes(record.read_bytes())
    before = sorted(tmp_path.rglob("*"))
    done = cli(words)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "record.png").read_bytes() == record.read_bytes()


def test_a_run_with_nothing_to_draw_keeps_its_report_and_its_record(cli, fake_plugins, tmp_path):
    done = cli(
        "run --backend zeros --kernel dot --sizes 16 --quick --figure a.png --output b.jsonl"
    )
    assert done.returncode == 2
    assert "wrong" in done.stdout
    assert "a.png was not written: no time is valid" in done.stderr
    assert read_run(tmp_path / "b.jsonl").points


def test_a_record_named_as_a_page_is_kept_and_the_way_to_the_page_works(cli, tmp_path):
    done = cli(f"run --kernel dot {SMALL} --output", "my page.html")
    assert done.returncode == 0
    assert len(read_run(tmp_path / "my page.html").points) == 2
    said, _, command = done.stderr.splitlines()[-1].partition(": arraybench report ")
    assert said.startswith("my page.html is the run record")
    assert cli("report", *shlex.split(command)).returncode == 0
    assert (tmp_path / "my page-report.html").read_bytes().lower().startswith(b"<!doctype html")


def test_only_a_figure_imports_matplotlib_and_none_imports_pyplot(tmp_path):
    code = (
        "import sys; from arraybench.cli.app import app\n"
        "for more in ([], ['--figure', 'a.png']):\n"
        "    app(['report', 'run.jsonl', '--output', 'a.txt', *more], standalone_mode=False)\n"
        "    print('matplotlib' in sys.modules, 'matplotlib.pyplot' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["False False", "True False"]
