"""Files in results/ that are damaged, foreign, too large or saved again by an editor."""

import json
import os
import pickle
import sys
from pathlib import Path

import pytest
from repositories import Project
from sites import block, edit, project, publish

from arraybench.errors import InputError
from arraybench.results.model import FORMAT_VERSION
from arraybench.results.reader import read_run, read_runs
from arraybench.results.text import DEEPEST, LONGEST_LINE, MOST_BYTES

DATA = Path(__file__).parents[1] / "data"
RECORD = (DATA / "format-2.jsonl").read_text()
FOREIGN = {
    "number": b"5",
    "bytes": b"\xff\xd8\xff\x00",
    "nested": b"[" * 100_000,
    "conflict": b"<<<<<<< HEAD\n{}",
    "hollow": b'{"version": 2}',
    "newer": b'{"version": 3}',
}


def test_every_format_has_a_fixture():
    first_lines = (path.read_text().partition("\n")[0] for path in DATA.glob("format-*"))
    formats = {json.loads(line)["format"] for line in first_lines}
    assert formats == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    ("value", "limit"),
    [
        ("[" * DEEPEST + "]" * DEEPEST, "limit of 16 levels"),
        ("[" * 400_000 + "]" * 400_000, "limit of 16 levels"),
        (json.dumps("x" * LONGEST_LINE), "limit of 1,000,000 characters"),
    ],
    ids=["deep", "deeper", "long"],
)
def test_a_line_beyond_a_limit_is_refused(tmp_path, value, limit):
    path = tmp_path / "run.jsonl"
    path.write_text(RECORD.replace('{"type":"backend",', f'{{"type":"backend","x":{value},'))
    with pytest.raises(InputError, match=f"run.jsonl, line 2 is damaged.*{limit}"):
        read_run(path)


def test_an_oversized_record_is_refused_by_its_size(tmp_path):
    (path := tmp_path / "run.jsonl").write_text(RECORD)
    os.truncate(path, MOST_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 256 MB"):
        read_run(path)


def test_zeros_after_a_power_cut_cost_one_line(tmp_path):
    (path := tmp_path / "run.jsonl").write_text(RECORD[:-9] + "\0" * 4096)
    run = read_run(path)
    assert (run.points, run.seconds) == (read_run(DATA / "format-2.jsonl").points, None)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_reading_a_folder_executes_nothing_and_names_each_file_that_it_passes_over(tmp_path):
    mark = tmp_path / "executed"
    code = f"__import__('pathlib').Path({str(mark)!r}).touch()"
    (tmp_path / "run.jsonl").write_text(RECORD.replace('"numba"', json.dumps(code)))
    bad = {**FOREIGN, "pickle": pickle.dumps(Touches(mark)), "code": code.encode(), "empty": b""}
    for name, content in bad.items():
        (tmp_path / f"{name}.jsonl").write_bytes(content)
    os.mkfifo(tmp_path / "pipe.jsonl")
    warnings = []
    (run,) = read_runs([tmp_path], warnings.append)
    assert code in run.backends
    assert not mark.exists()
    assert all(any(f"{name}.jsonl" in each for each in warnings) for name in (*bad, "pipe"))


def test_a_run_that_was_cut_short_before_any_point_still_opens(cli, tmp_path):
    (tmp_path / "run.jsonl").write_text(RECORD.partition("\n")[0])
    for form, mark in (
        ("table", "is partial"),
        ("table --full", "PARTIAL"),
        ("html", "PARTIAL"),
        ("csv", "is partial"),
    ):
        done = cli(f"report run.jsonl --format {form}")
        assert (done.returncode, mark in done.stdout + done.stderr) == (0, True), done.stderr


def test_publishing_names_bad_files_and_shows_the_rest(tmp_path):
    machine = project(tmp_path, commits=4)
    good, mistyped, short, _ = sorted(
        machine.glob("*-current-*.json"), key=lambda path: json.loads(path.read_text())["date"]
    )
    edit(mistyped, lambda fields: fields.update(date="today"))
    edit(short, lambda fields: fields["results"]["dot.track_resident"][0].pop())
    record = max(machine.glob("runs/*"))
    record.write_text(record.read_text().replace('"format": 2', '"format": 99'))
    for name, content in FOREIGN.items():
        (machine / f"{name}.json").write_bytes(content)
    (machine.parent / "other").mkdir()
    (machine.parent / "other/machine.json").write_text("[]")
    for path in (good, machine / "machine.json", machine.parent / "benchmarks.json"):
        path.write_text(path.read_text() + "\n", "utf-8-sig", newline="\r\n")

    output = "".join(publish(tmp_path).split())
    named = [mistyped.name, short.name, record.name, "other/machine.json"]
    assert all(name in output for name in (*named, *(f"{name}.json" for name in FOREIGN)))
    assert good.name not in output
    page = (tmp_path / ".asv/html/index.html").read_text("utf-8")
    assert min(machine.glob("runs/*")).stem in block(page, "data")["machines"][0]["source"]


@pytest.mark.slow
def test_a_damaged_file_of_the_commit_is_set_aside_and_the_run_goes_on(tmp_path):
    repo = Project(tmp_path)
    python = "{}.{}".format(*sys.version_info)
    stored = repo.path / f"results/box/{repo.git('rev-parse', 'HEAD')[:8]}-current-py{python}.json"
    stored.parent.mkdir(parents=True)
    for path in (stored, repo.path / "results/benchmarks.json"):
        path.write_bytes(FOREIGN["conflict"])
    assert stored.name in repo.asv("run -a repeat=1 -b", "^dot.*'float32', 16, 'numpy'")
    assert stored.with_suffix(".unreadable-1").read_bytes() == FOREIGN["conflict"]
    assert repo.published()["series"]
