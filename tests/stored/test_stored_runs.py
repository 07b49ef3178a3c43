"""Runs that are reduced as they are read give what whole runs would."""

import gc
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import psutil
import pytest
from processes import wait_until
from records import flat, linear, make_run, save

from arraybench.analysis.history import snapshot
from arraybench.analysis.verdicts import analyse, analyse_outlines
from arraybench.errors import InputError
from arraybench.report.export.formats import to_csv, to_json
from arraybench.report.html.page import to_html
from arraybench.results.model import Point
from arraybench.results.reader import read_runs
from arraybench.selection import Selection
from arraybench.stored import pool
from arraybench.stored.files import RecordFiles
from arraybench.stored.runs import Keep

BOTH = {"numpy dot": linear, "cupy dot": flat}
# As on Windows and macOS, and however few the records and the cores are.
WITH_PROCESSES = """
import multiprocessing, arraybench.stored.files as files, arraybench.stored.pool as pool
multiprocessing.set_start_method("spawn")
files.POOL_FROM_BYTES, pool.usable_cores = 0, lambda: 2
"""
MAIN = "from arraybench.cli.app import main; main()"


@pytest.fixture
def folder(tmp_path):
    """Runs of two machines. Some are replaced, some add sizes, and one has other hardware."""
    reduced = make_run({"cupy matmul_bf16": flat}, "6", dtype="bfloat16")
    exact = make_run({"numpy matmul": linear}, "6")
    reduced.points |= exact.points
    reduced.backends |= exact.backends
    reduced.header.kernels.update(exact.header.kernels)
    runs = [
        make_run(BOTH, "1"),
        make_run(BOTH, "2"),
        make_run(BOTH, "3"),
        make_run(BOTH, "4", sizes=[5000, 7000]),
        make_run(BOTH, "5", machine="other"),
        reduced,
        # It supplies no point, and still says when the machine was last measured.
        make_run(BOTH, "7", rounds=1),
    ]
    runs[0].header = replace(runs[0].header, machine=replace(runs[0].header.machine, cores=64))
    for run in runs:
        save(run, tmp_path / "results" / f"{run.header.id}.jsonl")
    return tmp_path / "results"


@pytest.mark.parametrize(
    ("words", "chosen"),
    [
        ("", Selection((), (), (), (), ())),
        (
            "--backend cupy --sizes 16,5000,65536",
            Selection(("cupy",), (), (), (), (16, 5000, 65536)),
        ),
        ("--dtype bfloat16", Selection((), (), ("bfloat16",), (), ())),
        ("--dtype bfloat16,float32", Selection((), (), ("bfloat16", "float32"), (), ())),
    ],
)
def test_a_report_is_that_of_all_the_runs_whole(cli, folder, words, chosen):
    runs, comparable = read_runs([folder], pytest.fail), chosen.with_baselines().holds
    machines = [each.narrowed(chosen.holds) for each in analyse(runs, comparable)]
    machines = [each for each in machines if each.points]
    parts = (replace(r, points={k: p for k, p in r.points.items() if comparable(k)}) for r in runs)
    history = [each for run in parts if (each := snapshot(run).narrowed(chosen.holds)).curves]
    assert cli(f"report {words} --format json").stdout == to_json(machines)
    # A failure must not make pytest compare two pages line by line.
    is_same = cli(f"report {words} --format html").stdout == to_html(machines, history=history)
    assert is_same


def test_only_the_runs_that_count_are_held_whole(folder):
    def points_in_memory():
        gc.collect()
        return sum(type(each) is Point for each in gc.get_objects())

    sizes = {run.header.id: len(run.points) for run in read_runs([folder], pytest.fail)}
    before = points_in_memory()
    runs = RecordFiles(pytest.fail, Keep(snapshot=True)).runs_in([folder])
    assert (len(runs), points_in_memory()) == (7, before)
    machines = analyse_outlines(runs)
    assert sorted(run.header.id for each in machines for run in each.runs) == list("134567")
    assert points_in_memory() - before == sum(sizes.values()) - sizes["2"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
@pytest.mark.parametrize("is_pipe", [True, False], ids=["pipe", "redirected"])
def test_other_processes_give_the_same_output_and_warnings(folder, tmp_path, is_pipe):
    (folder / "0-foreign.jsonl").write_text("{}")
    (folder / "8-damaged.jsonl").write_text((folder / "2.jsonl").read_text().replace("ok", "?"))
    save(make_run({"numpy dot": flat}, "5", machine="other"), folder / "9-copy.jsonl")
    piped = save(make_run(BOTH, "8", machine="piped"), tmp_path / "piped.txt")
    (tmp_path / "random.py").write_text("raise SystemExit('the wrong module')")
    # As under the installed script, the folder is not on the path, and there is no -P to pass on.
    start = "import sys; sys.path.remove('')\n"

    def report(before):
        words = ["report", "results", "/dev/stdin", "--format", "csv"]
        with piped.open() as file:
            done = subprocess.run(
                [sys.executable, "-c", start + before + MAIN, *words],
                **({"input": file.read()} if is_pipe else {"stdin": file}),
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )
        return done.returncode, done.stdout, done.stderr.splitlines()

    warnings = []
    expected = to_csv(analyse(read_runs([folder, piped], warnings.append)))
    status, output, printed = report(WITH_PROCESSES)
    assert (status, output, printed) == report("")
    assert (status, output.splitlines()) == (0, expected.splitlines())
    assert len(warnings) == 2
    assert printed == [each.replace(f"{tmp_path}{os.sep}", "") for each in warnings]


def test_a_run_that_is_still_measuring_is_shown_as_it_was_first_read(tmp_path):
    path = save(make_run(BOTH), tmp_path / "run.jsonl")
    text = path.read_text()
    path.write_text(text[: len(text) // 2])
    (early,), (stored,) = read_runs([path], pytest.fail), RecordFiles(pytest.fail).runs_in([path])
    path.write_text(text)
    assert early.seconds is None
    assert stored.whole() == early


def test_a_record_that_is_replaced_meanwhile_is_refused(tmp_path):
    path = save(make_run(BOTH), tmp_path / "run.jsonl")
    runs = RecordFiles(pytest.fail).runs_in([path])
    save(make_run({"numpy dot": flat}), tmp_path / "other.jsonl").replace(path)
    with pytest.raises(InputError, match="run 1 was changed while it was read; run the command"):
        analyse_outlines(runs)


def test_both_sides_of_a_diff_share_one_reading(folder):
    files = RecordFiles(pytest.fail)
    (alone,) = files.runs_in([folder / "3.jsonl"])
    assert files.runs_in([folder])[2] is alone


def test_a_process_that_is_killed_gives_a_remedy(monkeypatch):
    monkeypatch.setattr(pool, "usable_cores", lambda: 2)
    with pytest.raises(InputError, match="name fewer records"), pool.reading_pool() as readers:
        readers.start(partial(os._exit, 1))()


def test_no_process_outlives_a_killed_command():
    code = "with pool.reading_pool() as p: print(p.start(os.getpid)(), flush=True); input()"
    command = [sys.executable, "-c", f"{WITH_PROCESSES}import os\n{code}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        reader = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return reader.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)
    assert has_ended()
