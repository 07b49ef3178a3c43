"""`arraybench compare`, with real workers."""

import json
import re
from itertools import pairwise

import pytest
from sites import block

PAIRWISE = """import numpy as np

def pairwise(x):
    return np.sqrt(((x[:, None] - x[None]) ** 2).sum(-1))
"""
SCRIPT = """# Größe
import sys
import helpers
from helpers import shift
print("loading", sys.stdin.read())

def model(x, steps):
    print("µ", steps)
    return shift(helpers.wave(x) * helpers.WEIGHTS, 2)[:steps], x.max()

if __name__ == "__main__":
    sys.exit("the main guard ran")
"""
HELPERS = """import numpy
from numpy import cos
WEIGHTS = numpy.arange(3.0)
def wave(x): return numpy.sin(x)
def shift(x, k): return cos(x) if k == 0 else shift(x, k - 1) + 1
"""
DECLARED = """import numba
import numpy as np
from arraybench import kernel

def cloud(n, rng, dtype):
    return (rng.random((n, 3)).astype(dtype),)

@kernel(inputs=cloud, sizes=[64, 256])
def norms(x):
    return np.linalg.norm(x, axis=1)

@norms.on("numba")
@numba.njit
def norms_by_hand(x):
    return np.sqrt((x * x).sum(1))

@kernel(args="n", sizes=[64, 256])
def total(x):
    return x.cumsum()

@total.on("jax")
def wrong_when_large(x):
    return x.cumsum() * (1 + 1e-8 * (len(x) > 100))

@kernel(args="n", sizes=[64])
def in_place(x):
    x += 1
"""


@pytest.fixture
def compare(cli, tmp_path):
    def run(text, words, *more, status=0, file="mine.py"):
        (tmp_path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        done = cli(f"compare {words}", *more)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout) if "json" in words and status < 2 else done

    return run


def test_one_command_finds_sizes_and_gives_verdicts_payback_and_a_page(compare, cli, tmp_path):
    words = "mine.py:pairwise --args n,3 --backend numpy,jax-cpu --dtype f32 --rounds 2"
    found = compare(PAIRWISE, f"{words} --format json")
    assert {point["status"] for point in found["points"]} == {"ok"}
    sizes = sorted({point["size"] for point in found["points"] if not point["added"]})
    assert sizes[0] == 8
    assert len(sizes) >= 6
    assert all(b == 2 * a for a, b in pairwise(sizes))
    assert {each["baseline"] for each in found["crossovers"]} == {"numpy", "best-cpu"}
    assert all(each["compile_s"] > 0 for each in found["paybacks"])
    (machine,) = block(cli("report --format html").stdout, "data")["machines"]
    assert [series["kernel"] for series in machine["series"]] == ["pairwise"] * 2
    (record,) = (tmp_path / "arraybench-runs").iterdir()
    assert str(tmp_path) not in record.read_text()


@pytest.mark.slow
def test_a_script_as_windows_saves_it_with_a_sibling_and_spaces_in_its_path(compare, tmp_path):
    (tmp_path / "my code").mkdir()
    (tmp_path / "my code/helpers.py").write_text(HELPERS)
    saved = SCRIPT.replace("\n", "\r\n").encode("utf-8-sig")
    words = "--sizes 20 --rounds 2 --dtype f64 --backend numpy,numba,jax-cpu --format json"
    target = "--args", "n,", "3", "steps=4", "my code/my model.py:model"
    found = compare(saved, words, *target, file="my code/my model.py")
    assert [(point["status"], point["file"]) for point in found["points"]] == [
        ("ok", "my code/my model.py")
    ] * 3


@pytest.mark.slow
def test_a_module_of_a_package_can_import_relatively(compare, tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/__init__.py").write_text("")
    (tmp_path / "lab/helpers.py").write_text(HELPERS)
    text = "from . import helpers\ndef f(x): return helpers.shift(x, 1)"
    words = "lab/model.py --args n --sizes 20 --quick --backend jax-cpu --format json"
    assert {p["status"] for p in compare(text, words, file="lab/model.py")["points"]} == {"ok"}


@pytest.mark.slow
def test_all_that_a_file_declares_is_run_and_a_wrong_port_is_ranked_nowhere(compare):
    words = "mine.py --backend numpy,numba,jax-cpu --quick --format json --no-translate"
    found = compare(DECLARED, words, status=1)
    points = {}
    for point in found["points"]:
        points.setdefault((point["kernel"], point["backend"]), []).append(point)
    statuses = {name: {point["status"] for point in each} for name, each in points.items()}
    unranked = {("total", "jax-cpu"): {"wrong"}, ("in_place", "jax-cpu"): {"unsupported"}}
    assert len(statuses) == 9
    assert statuses == {name: unranked.get(name, {"ok"}) for name in points}
    assert points["total", "jax-cpu"][0]["reason"].startswith("in float64 at size 256, off by")
    assert points["total", "jax-cpu"][0]["median_s"] is None
    assert "changes x in place" in points["in_place", "jax-cpu"][0]["reason"]
    assert not unranked.keys() & {(each["kernel"], each["backend"]) for each in found["crossovers"]}
    assert not any(
        "jax-cpu" in w["winners"] for w in found["winners"] if w["computation"] == "total"
    )
    assert "numba ran a hand-written port of norms" in [c["words"] for c in found["cautions"]]


@pytest.mark.slow
def test_what_one_library_cannot_express_is_no_fault_and_the_others_carry_on(compare):
    text = "import numpy as np\ndef f(x):\n    y = np.unique(x)\n    return y\n"
    words = "mine.py:f --args n --sizes 16,32 --quick --backend jax-cpu,numpy,numba --full"
    done = compare(text, words)
    (line,) = re.findall("unsupported: .*", done.stdout)
    assert line.startswith("unsupported: jax-cpu f: mine.py, line 3 (`y = np.unique(x)`): under")
    assert "Which library: f, float64" in done.stdout


def test_an_edit_during_the_run_reaches_no_round(compare, tmp_path):
    (tmp_path / "helpers.py").write_text("def g(x): return x + 1")
    text = (
        "import pathlib, helpers\n"
        "def f(x):\n"
        "    for name in ('mine.py', 'helpers.py'): pathlib.Path(name).write_text('1 / 0')\n"
        "    return helpers.g(x)\n"
    )
    found = compare(text, "mine.py:f --args n --sizes 16 --rounds 2 --backend numpy --format json")
    assert [len(point["rounds_s"]) for point in found["points"]] == [2, 2]


@pytest.mark.slow
def test_random_constants_are_the_same_in_every_worker(compare):
    text = (
        "import numpy as np\n"
        "A, B = np.random.rand(3), np.random.default_rng().random(3)\n"
        "def f(x): return x * A + B\n"
    )
    words = "mine.py:f --args n,3 --sizes 16 --quick --backend numpy,jax-cpu --format json"
    assert {point["status"] for point in compare(text, words)["points"]} == {"ok"}


def test_a_size_that_cannot_fit_is_skipped_before_it_is_tried(compare):
    words = "mine.py:pairwise --args n,3 --sizes 16,1e7 --quick --dtype f64 --backend numpy"
    small, vast = compare(PAIRWISE, f"{words} --format json")["points"]
    assert (small["status"], vast["status"]) == ("ok", "skipped")
    assert vast["reason"].startswith("too large")


def test_a_function_that_needs_even_sizes_or_large_ones_still_runs(compare):
    text = "def f(x): return x.reshape(-1, 2)[100].sum()"
    found = compare(text, "mine.py:f --args n --quick --dtype f64 --backend numpy --format json")
    assert {point["status"] for point in found["points"]} == {"ok"}
    assert found["points"][0]["size"] == 256


@pytest.mark.slow
def test_a_loop_that_jit_unrolls_ends_its_size_range_with_the_cause(compare):
    text = "def f(x):\n    t = 0.0\n    for v in list(x): t = t * 0.5 + v\n    return t"
    words = "mine.py:f --args n --quick --dtype f64 --backend jax-cpu --timeout 20 --format json"
    last = compare(text, words)["points"][-1]
    assert last["status"] == "skipped"
    assert "jit unrolls the kernel's Python loop" in last["reason"]


@pytest.mark.parametrize(
    ("text", "words", "named"),
    [
        (PAIRWISE, "other.py:f", "cannot read other.py"),
        (PAIRWISE, "mine.py:pairwse --args n,3", "did you mean pairwise?"),
        (PAIRWISE, "mine.py --args n,3 --output page.html", "--format html > page.html"),
        (PAIRWISE, "mine.py:np --args n", "must be a Python function"),
        (PAIRWISE, "mine.py:pairwise", "as in --args n,"),
        (PAIRWISE + "def g(x): return x", "mine.py --args n", "mine.py:NAME, from pairwise, g"),
        (PAIRWISE.encode("utf-16"), "mine.py", "save it as UTF-8"),
        ("def f(x:\n", "mine.py:f", "line 1 (`def f(x:`) is not valid Python"),
        ("import nowhere", "mine.py:f", "line 1 (`import nowhere`) raised ModuleNotFoundError"),
        ("import sys\nsys.exit(3)", "mine.py:f", "line 2 (`sys.exit(3)`) ends the program"),
        ("def f(x, k): return x[:k]", "mine.py:f --args n 10", "steps=10 is a number"),
        (
            "calls = iter(range(10**9))\nf = lambda x: x + next(calls)",
            "mine.py --args n --sizes 9",
            "different results",
        ),
        (
            "import numpy as np\nf = lambda x: np.arccosh(x)",
            "mine.py --args n --sizes 9",
            "no finite value",
        ),
        (DECLARED.replace('"jax"', '"nmba"'), "mine.py", "did you mean numba?"),
        (DECLARED, "mine.py --kernel totl", "did you mean total?"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_input_exits_2_with_the_remedy_and_leaves_no_record(
    compare, tmp_path, text, words, named
):
    assert named in compare(text, words, status=2).stderr
    assert not (tmp_path / "arraybench-runs").exists()
