"""`compare` from a program, and from the notebook."""

import re
import threading
from functools import cached_property

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from scipy.special import erf
from sites import ROOT, block

import arraybench

SCALE = 2.0


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_whole_api_can_be_imported():
    for_plugins = ["Backend", "Description", "Edit", "RemovedWork", "Unavailable", "Unsupported"]
    assert arraybench.__all__ == [*for_plugins, "compare", "find_crossover", "kernel", "rebind"]
    assert all(callable(getattr(arraybench, name)) for name in arraybench.__all__)


def test_a_closure_is_compared_and_the_result_converts_and_displays(tmp_path):
    weights = np.arange(3.0)

    def weighted(x, k):
        from numpy import sin

        return SCALE * sin(x) @ weights + k

    result = arraybench.compare(
        {"<b>mine": weighted},
        [("n", 3), "k=2"],
        backend=["numpy", "jax-cpu"],
        dtype=np.float64,
        sizes=[1e2, 2**8],
        quick=True,
        queued=True,
    )
    frame = result.to_dataframe()
    assert list(frame["status"]) == ["ok"] * 4
    assert list(frame["median_s"]) == [point["median_s"] for point in result.points]
    assert len(result.to_dataframe("crossovers")) == len(result.crossovers) == 2
    assert repr(result).startswith("<b>mine in float64")
    assert "against numpy" in result.full_report()
    assert "queued calls on resident data" in result.full_report()
    assert "Which library: &lt;b&gt;mine, float64" in result._repr_html_()
    assert "<b>mine" not in result._repr_html_()
    assert result.save_figure("slide.png").read_bytes().startswith(b"\x89PNG")
    page = result.save_page("page.html").read_text(encoding="utf-8")
    assert len(block(page, "data")["machines"][0]["series"]) == 2
    with pytest.raises(ValueError, match="run record"):
        result.save_page(result.path)


def test_bad_input_raises_value_error():
    lock = threading.Lock()
    for function, options, named in (
        (lambda x: lock and x, {}, "cannot be sent to a worker"),
        (3, {}, "must be a Python function"),
        (np.sort, {"param": {"d": []}}, "no values"),
        (lambda x: x, {"backend": "nunpy"}, "did you mean numpy"),
        (lambda x: x, {"output": "slide.png"}, "save_figure"),
        (lambda x: x, {"rounds": 0}, "1 or more"),
    ):
        with pytest.raises(ValueError, match=named):
            arraybench.compare(function, "n", **options)


@pytest.mark.slow
def test_the_notebook_runs_with_functions_from_its_cells(tmp_path):
    notebook = nbformat.read(ROOT / "examples/compare.ipynb", as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    first, frame, second, *_ = (
        o["data"]["text/html"] for o in outputs if "text/html" in o.get("data", {})
    )
    assert "Which library: pairwise, float32" in first
    assert first.index("data:image/png;base64,") < first.index("<details>")
    # The switches take part, and Numba's cannot broadcast as this function does.
    assert set(re.findall(r"unsupported: ([\w-]+)", first)) == {"numba-parallel"}
    assert all(name in frame for name in ("numpy", "numba", "jax-cpu"))
    assert "smooth runs on jax-cpu after" in second
    assert re.search(r"<li>line \d+: [^<]*<pre>- out\[0\] = x\[0\]\n", second)
    assert (tmp_path / "pairwise.html").exists()
    assert (tmp_path / "pairwise.png").exists()


@pytest.mark.slow
def test_a_function_of_the_running_program_may_use_scipys_ufuncs_and_cached_properties(tmp_path):
    class Grid:
        @cached_property
        def weight(self):
            return np.float64(2)

    def smoothed(x):
        return erf(x) * Grid().weight

    options = {"sizes": [16], "dtype": "float64", "quick": True, "output": tmp_path / "run.jsonl"}
    points = arraybench.compare(smoothed, "n", backend="jax-cpu", **options).points
    assert [(point["status"], point["reason"]) for point in points] == [("ok", None)]
