"""`--budget` and `--resume`, as they are typed."""

import pytest

import arraybench
from arraybench.results.reader import read_run

RUN = "run --backend numpy --kernel dot --dtype f32 --sizes 16,32 --rounds 2"
COMPARE = (
    "compare mine.py:f --args n,d --param d=2 --backend numpy --dtype f32 --sizes 16 --rounds 2"
)


def cut_short(cli, tmp_path, command):
    """Run a command, and keep its record up to the first sample."""
    (tmp_path / "mine.py").write_text("def f(x):\n    return x + 1\n")
    assert cli(f"{command} --output r.jsonl").returncode == 0
    head, sample, _ = (path := tmp_path / "r.jsonl").read_bytes().partition(b'{"type":"pass"')
    path.write_bytes(head + sample)
    return path, head


@pytest.mark.slow
def test_run_resumes_with_the_same_options_or_none_and_refuses_others(cli, tmp_path):
    path, finished = cut_short(cli, tmp_path, RUN)
    for words, cause in {
        "run --sizes 16": "--sizes differs from its own; leave out --sizes",
        "run --rounds 5": "--rounds differs",
        "run --output other.jsonl": "leave out --output",
        "compare": "resume it with `arraybench run`",
    }.items():
        done = cli(f"{words} --resume r.jsonl")
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert cli(f"{RUN} --resume r.jsonl").returncode == 0
    assert [len(point.rounds) for point in read_run(path).points.values()] == [2, 2]
    assert (whole := path.read_bytes()).startswith(finished)
    assert (cli("run --resume r.jsonl").returncode, path.read_bytes()) == (0, whole)


@pytest.mark.slow
def test_compare_resumes_from_the_record_alone_unless_the_code_was_edited(cli, tmp_path):
    path, _ = cut_short(cli, tmp_path, COMPARE)
    code, before = (tmp_path / "mine.py").read_text(), path.read_bytes()
    (tmp_path / "mine.py").write_text(code.replace("1", "2"))
    done = cli("compare --resume r.jsonl")
    assert (done.returncode, path.read_bytes()) == (2, before)
    assert "your code or its data has changed" in done.stderr
    assert "resume it with that command" in cli("run --resume r.jsonl").stderr
    (tmp_path / "mine.py").write_text(code)
    assert cli("compare --resume r.jsonl").returncode == 0
    assert [len(point.rounds) for point in read_run(path).points.values()] == [2]


@pytest.mark.slow
def test_a_program_resumes_its_own_function(tmp_path):
    def f(x):
        return x + 1

    options = {"backend": "numpy", "dtype": "float32", "sizes": [16], "rounds": 2}
    path = arraybench.compare(f, "n", output=tmp_path / "r.jsonl", **options).path
    path.write_bytes(path.read_bytes().partition(b'{"type":"pass"')[0])
    (point,) = arraybench.compare(f, "n", resume=path).points
    assert len(point["rounds_s"]) == 2


@pytest.mark.slow
def test_a_budget_stops_a_call_that_never_ends(cli, tmp_path, fake_plugins):
    done = cli("run --backend hangs --kernel dot --dtype f32 --budget 8 --output r.jsonl")
    assert done.returncode == 0, done.stderr
    assert "budget of 8 s was spent" in done.stdout
    assert "To measure the rest: arraybench run --resume r.jsonl" in done.stderr
    assert not any(p.status.is_fault for p in read_run(tmp_path / "r.jsonl").points.values())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{RUN} --budget 0.001", "so nothing was measured; raise --budget"),
        (f"{RUN} --budget 0", "give a number of seconds above 0"),
        (f"{RUN} --budget nan", "give a number of seconds above 0"),
        ("run --resume absent.jsonl", "cannot read absent.jsonl"),
        ("compare", "name a function to compare"),
    ],
)
def test_bad_input_leaves_no_record(cli, tmp_path, words, cause):
    done = cli(words)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.rglob("*.jsonl"))


def test_an_older_record_is_refused(cli, request):
    done = cli("run --resume", request.config.rootpath / "tests/data/format-9.jsonl")
    assert (done.returncode, "as older records do not; start a new run" in done.stderr) == (2, True)
