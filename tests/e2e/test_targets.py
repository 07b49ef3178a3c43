"""Several targets, modules, data and `--param`, with real workers."""

import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import arraybench
from arraybench.errors import InputError
from arraybench.results.reader import read_run
from arraybench.runner.plan import RunOptions
from arraybench.runner.user_kernels import load_kernels
from arraybench.user.source import from_targets

VARIANTS = """import numpy as np
def slow(x): return (x[:, None] * np.ones((2, 1))).sum(1) / 2
def buggy(x): return x + 1
def broken(x): return x.nothing
"""
QUICK = "--quick --backend numpy --format json"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statuses(done):
    return {point["kernel"]: point["status"] for point in json.loads(done.stdout)["points"]}


def tried(*targets, args=("n",), sizes=(16,)):
    source = from_targets([(None, each) for each in targets], args)
    return load_kernels(source, RunOptions(), sizes=sizes)


def test_variants_are_validated_against_the_first_for_each_value(cli):
    Path("mine.py").write_text(VARIANTS)
    targets = "mine.py:slow mine.py:broken mine.py:buggy --args n,d numpy:copy --param d=30, 3"
    done = cli(f"compare {targets} --sizes 16 --dtype f64 --output run.jsonl {QUICK}")
    expected = {"slow": "ok", "broken": "failed", "buggy": "wrong", "copy": "ok"}
    assert statuses(done) == {f"{n}[d={d}]": s for n, s in expected.items() for d in (30, 3)}
    run = read_run(Path("run.jsonl"))
    traits = run.header.kernels["copy[d=3]"]
    assert (traits.variant_of, traits.parameters) == ("slow[d=3]", {"d": 3})
    assert traits.target == "numpy:copy"
    assert [p.computation for p in run.points.values()] == ["slow[d=30]"] * 4 + ["slow[d=3]"] * 4
    report = cli("report run.jsonl --kernel copy,buggy[d=3] --format json")
    assert statuses(report).keys() == {"copy[d=30]", "copy[d=3]", "buggy[d=3]"}


def test_two_versions_of_a_folder_each_use_their_own_helpers(cli):
    for folder, step in (("old", 1), ("same", 1), ("new", 2)):
        Path(folder).mkdir()
        Path(folder, "m.py").write_text("import helpers\ndef f(x): return x + helpers.STEP")
        Path(folder, "helpers.py").write_text(f"STEP = {step}")
    done = cli(f"compare old/m.py:f same/m.py:f new/m.py:f --args 9 --dtype f64 {QUICK}")
    assert statuses(done) == {"old.m.f": "ok", "same.m.f": "ok", "new.m.f": "wrong"}
    Path("old/m.py").write_text("def f(x):\n    import helpers\n    return x + helpers.STEP")
    with pytest.raises(InputError, match="move that import to the top"):
        tried("old/m.py:f", "new/m.py:f")


def test_data_is_recorded_by_name_and_digest_and_an_edit_reaches_no_round(cli, tmp_path):
    (file := tmp_path / "private folder/image.npy").parent.mkdir()
    np.save(file, np.arange(77, dtype=np.uint8))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    Path("mine.py").write_text(
        "import glob, os\n"
        "if os.path.exists('run.jsonl'):\n"
        "    for file in glob.glob('*/*.npy'): os.remove(file)\n"
        "def f(x): return x // 2\n"
    )
    words = "compare mine.py --rounds 2 --backend numpy --sizes 5,6 --output run.jsonl --args"
    assert "--sizes is ignored" in cli(words, file).stderr
    assert not file.exists()
    run = read_run(Path("run.jsonl"))
    assert [(key.dtype, p.status) for key, p in run.points.items()] == [("uint8", "ok")]
    assert (run.header.origin.data, run.header.origin.args) == (
        {"image.npy": digest},
        ["image.npy"],
    )
    assert "private" not in Path("run.jsonl").read_text()
    assert statuses(cli("report run.jsonl --dtype uint8 --format json")) == {"f": "ok"}


def test_other_data_under_one_name_has_another_digest():
    def digest(value):
        np.save("x.npy", np.full(3, value))
        return tried("numpy:sqrt", args=["x.npy"]).origin.digest

    assert digest(1.0) != digest(2.0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "named"),
    [
        ("numpy.fft.rfft", "write numpy.fft:rfft"),
        ("numpy.fft:rftt", "did you mean rfft"),
        ("no_such_package.sub:f", "no module no_such_package is installed"),
        ("mine.py:slow,buggy", "once for each variant"),
    ],
)
def test_a_target_that_is_not_found_gets_a_remedy(target, named):
    Path("mine.py").write_text(VARIANTS)
    with pytest.raises(InputError, match=named):
        tried(target)


@pytest.mark.slow
def test_from_python_a_list_holds_variants_only_if_that_is_asked_for():
    def run(**options):
        functions = [np.square, partial(pow, exp=3), "numpy:negative"]
        result = arraybench.compare(functions, "9", backend="numpy", quick=True, **options)
        return {point["kernel"]: point["status"] for point in result.points}

    assert run() == {"square": "ok", "pow": "ok", "negative": "ok"}
    assert run(variants=True) == {"square": "ok", "pow": "wrong", "negative": "wrong"}
