"""A user tracks their own kernels with asv, by the steps in the documentation."""

import json
import re

import pytest
from repositories import OwnRepository
from sites import block

KERNELS = """
from arraybench import kernel
from physics import scale

@kernel(args="n", sizes=[16, 32], dtypes="float64")
def dot(x):
    return scale(x)
"""
ADDED = """
@kernel(args="n,2", sizes=[64])
def newer(x):
    return x + 1
"""
NUMPY = "'numpy'"


@pytest.fixture
def repo(tmp_path):
    repo = OwnRepository(tmp_path)
    (repo.path / "mine.py").write_text(KERNELS)
    (repo.path / "physics.py").write_text("def scale(x): return 2 * x")
    return repo


@pytest.mark.slow
def test_each_commit_is_measured_with_its_own_kernels_and_published(repo):
    fast = repo.commit()
    (repo.path / "physics.py").write_text(
        "import time\ndef scale(x): return time.sleep(0.01) or 2 * x"
    )
    (repo.path / "mine.py").write_text(KERNELS + ADDED)
    slow = repo.commit()
    (repo.path / "physics.py").write_text("raise RuntimeError('uncommitted')")

    output = repo.asv("run -a repeat=3 -b", "'(numpy|jax-cpu)'")
    assert "newer" in output.partition("For every table")[2]
    repo.asv(f"run {fast}^! -a repeat=3 -b", NUMPY)
    times = {
        run.header.commit: next(
            p.median_s for k, p in run.points.items() if k[:2] == ("numpy", "dot")
        )
        for run in repo.runs()
    }
    assert times[fast] < times[slow] >= 0.01
    assert re.search(r"\| \+ .*dot.track_resident", repo.asv("compare", fast, slow))

    # The older commit, which lacks one kernel, was measured last.
    machine = repo.published()
    assert machine["name"] == "box, mine.py"
    assert {each["kernel"] for each in machine["series"]} == {"dot", "newer"}
    assert list((repo.path / ".asv/html").glob("graphs/**/newer.track_resident.json"))
    assert not any(str(repo.path).encode() in content for content in repo.results().values())


@pytest.mark.slow
def test_a_kernel_without_sizes_and_an_uncommitted_file_are_refused(repo):
    (repo.path / "mine.py").write_text(KERNELS.replace("sizes=[16, 32], ", ""))
    repo.commit()
    assert "dot needs the same sizes on every machine" in repo.asv("run", status=1)
    repo.git("rm", "--cached", "mine.py")
    repo.git("commit", "-m", "Forget")
    output = repo.asv("run", status=1)
    assert "cannot read mine.py" in output
    assert "commit any change" in output


@pytest.mark.slow
def test_a_kernel_runs_in_its_own_dtype_and_its_earlier_results_stay(repo):
    repo.commit()
    repo.asv("run -a repeat=1 -b", NUMPY)
    whole_numbers = 'inputs=lambda n, rng, dtype: (rng.integers(9, size=n, dtype="uint8"),)'
    repo.write("mine.py", KERNELS.replace('args="n"', whole_numbers))
    repo.commit()
    assert "dot in uint8" in repo.asv("run -a repeat=1 -b", NUMPY)
    assert {each["dtype"] for each in repo.published()["series"]} == {"uint8"}
    page = (repo.path / ".asv/html/index.html").read_text(encoding="utf-8")
    assert {each["dtype"] for each in block(page, "history-0")["series"]} == {"float64", "uint8"}


@pytest.mark.slow
@pytest.mark.plugins("translates")
def test_edits_are_published_and_a_variable_turns_translation_off(repo, fake_plugins):
    repo.set_kernel("y = x.copy()", "y[0] = 0", "return y")
    repo.commit()
    assert "after 1 edit" in repo.asv("run -a repeat=2 -b", "'(numpy|translates)'")
    assert [each["title"] for each in repo.published()["codeListings"]] == [
        "f runs on translates after 1 edit"
    ]
    benchmarks = json.loads((repo.path / ".asv/html/index.json").read_bytes())["benchmarks"]
    assert benchmarks["f.track_resident_translates"]["pretty_name"].endswith("after edits]")

    repo.more_variables["ARRAYBENCH_TRANSLATE"] = "off"
    assert "dropping --no-translate" in repo.asv("run --quick -b", "'translates'")
