"""One view must not contradict another, and whatever is absent says why."""

import re

import pytest
from records import flat, linear, make_run
from test_figures import rows
from visitor import H100

from arraybench import units
from arraybench.results.model import Status


def test_a_click_on_a_tuned_winner_opens_its_exported_time(visit, committed):
    page, document = committed
    case = {"machine": H100, "dtype": "float32", "mode": "resident"}
    for view in ("verdicts", "machines"):
        visitor = visit(page, view=view, kernel="triad", calls="1e9", **case)
        visitor.after(visitor.page.locator(".band a[title$=': cupy (triad_tuned)']").last.click)
        size = int(visitor.page.input_value("[name=size]"))
        (point,) = rows(document, "points", backend="cupy", kernel="triad_tuned", size=size, **case)
        times = {row[0]: row[3] for row in visitor.rows("#ranking")}
        assert times["cupy resident"] == units.seconds(point["median_s"])
        assert re.search("cupy resident(,| is quickest)", visitor.text("#ranking strong"))


@pytest.mark.parametrize("winner", ["tuned", "vectorized"])
def test_a_band_opens_the_kernel_that_won_it(visit, page_of, winner):
    curves = {"numpy dot": lambda n: 9 * linear(n), "numba dot": lambda n: 4 * linear(n)}
    curves |= {"cupy dot": lambda n: 6 * linear(n), f"cupy {winner}": linear}
    visitor = visit(page_of(make_run(curves)), view="verdicts", hide="cupy resident")
    band = visitor.page.locator(f".band a[title$='cupy ({winner})']")
    assert band.inner_text() == f"cupy ({winner})"
    assert visitor.after(band.click).page.input_value("[name=kernel]") == winner
    assert "cupy resident" in visitor.traces(0)


def test_no_gpu_library_is_called_the_best_where_another_is_faster_at_some_sizes(visit, page_of):
    curves = {"numpy dot": linear, "cupy dot": lambda n: 1e-4 + 2 * linear(n)}
    curves["jax-gpu dot"] = lambda n: 1e-6 + 4 * linear(n)
    text = visit(page_of(make_run(curves)), view="verdicts").text()
    assert "No. For example, cupy: never faster; 2.1× slower at 1,048,576" in text
    assert "Its best" not in text


def test_pinned_mode_says_what_was_not_measured(visit, committed):
    page, document = committed
    pinned = {row["kernel"] for row in rows(document, "points", machine=H100, mode="pinned")}
    assert "triad" not in pinned
    visitor = visit(page, view="verdicts", machine=H100, mode="pinned")
    words = "No run measured triad with data in pinned memory."
    assert words in visitor.text(".panel:has(h2:text-is('triad, float32'))")
    assert "No backend has a time" not in visitor.text()
    for view in ("answer", "explore"):
        visitor.go(view=view, machine=H100, kernel="triad", mode="pinned")
        assert words in visitor.text("#notice")
        assert visitor.page.input_value("[name=mode]") == "roundtrip"


def test_a_machine_without_the_kernel_and_a_skipped_size_say_why(visit, page_of):
    curves = {"numpy triad": lambda n: Status.SKIPPED if n > 1024 else linear(n)}
    runs = make_run(curves | {"cupy triad": flat}), make_run({"numpy dot": linear}, "2", "laptop")
    visitor = visit(page_of(*runs), view="machines", kernel="triad", at=4096)
    visitor.unfold()
    assert "No run on laptop measured triad." in visitor.text()
    assert "box, numpy: skipped: some reason" in visitor.text()
    visitor.go(view="explore", machine="laptop", kernel="triad")
    assert "No run on laptop measured triad." in visitor.text("#notice")


@pytest.mark.parametrize("view", ["answer", "verdicts", "explore", "machines", "first-calls"])
def test_a_library_that_could_not_run_the_function_says_why(visit, page_of, view):
    curves = {"numpy fft": linear, "cupy fft": flat, "numba fft": lambda n: Status.UNSUPPORTED}
    visitor = visit(page_of(make_run(curves | {"numba dot": linear})), view=view, kernel="fft")
    if view in ("answer", "machines"):
        visitor.unfold()
    assert re.search("numba: unsupported: some reason", visitor.text())
    assert "NaN" not in visitor.text()
