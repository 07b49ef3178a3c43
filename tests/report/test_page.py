"""What goes into the crossover page. tests/browser/ opens it."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from records import flat, linear, make_run, save
from sites import ROOT, block

from arraybench.analysis.verdicts import analyse
from arraybench.report.advice import gpu_advice
from arraybench.report.html.page import COLOURS, to_html
from arraybench.results.reader import read_run
from scripts.targets.generated import make_commits

# On linear RGB, at full severity: Machado, Oliveira and Fernandes (2009).
VISIONS = {
    "typical": np.eye(3),
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.052]],
    "deutan": [[0.3673, 0.8606, -0.228], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def cielab(colour, vision):
    """Return a colour in CIELAB, as seen with one kind of colour vision."""
    srgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    light = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
    x, y, z = np.cbrt(TO_XYZ @ np.clip(vision @ light, 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISIONS)
def test_colour_blind_readers_can_tell_the_backends_apart(vision):
    """Check the distance between every two colours under each kind of colour vision."""
    seen = [cielab(colour, VISIONS[vision]) for colour in COLOURS.values()]
    # About 2 is just noticeable.
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 15


@pytest.mark.slow
def test_the_page_of_the_largest_run_is_under_8_mb():
    """Check the page's size for the largest committed record."""
    largest = max(ROOT.glob("results/*/runs/*.jsonl"), key=lambda path: path.stat().st_size)
    assert len(to_html(analyse([read_run(largest)])).encode()) <= 8e6


def test_the_advice_is_the_best_gpu_series_against_the_best_cpu_one():
    """Check which series the GPU advice picks, and its answer in each mode."""
    curves = {
        "numpy dot": lambda n: 8 * linear(n),
        "numba tuned": linear,
        "cupy dot": lambda n: 4 * flat(n),
        "cupy tuned": flat,
        "cupy dot roundtrip": lambda n: flat(n) + 2 * linear(n),
    }
    resident, roundtrip = gpu_advice(*analyse([make_run(curves)]))
    assert (resident.kernel, resident.answer) == ("tuned", "Yes, once large enough")
    assert resident.words.startswith("passes it between 4,096 and 8,192")
    assert (roundtrip.mode, roundtrip.answer) == ("roundtrip", "No")


def test_a_report_has_the_history_of_its_selection_in_commit_order(cli, tmp_path):
    """Check that the history holds only the selected series, in commit order."""
    older, newer = make_commits(tmp_path, 2)
    for name, commit in (("1", None), ("2", newer), ("3", older)):
        run = make_run({"numpy dot": linear, "cupy dot": flat}, name)
        run.header = replace(run.header, commit=commit)
        save(run, tmp_path / "results" / f"{name}.jsonl")

    history = block(cli("report --format html --backend cupy").stdout, "history-0")
    assert [run["id"] for run in history["runs"]] == ["3", "2", "1"]
    (series,) = history["series"]
    assert series["times"]["16"] == [6e-6] * 3
    assert [found[1:] for found in series["crossovers"]["numpy"]] == [[4096, 8192]] * 3
