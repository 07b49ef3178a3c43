"""Pages of made-up runs: typed sizes, unranked points, and text that looks like markup."""

from dataclasses import replace

import pytest
from planted import planted_sweep
from records import add_ceilings, flat, linear, make_run
from visitor import VIEWS

from arraybench.results.model import Status

MARKUP = "</script><img src=x><b>\"'&amp;%{x}"


def with_markup(name):
    """Return a run that has markup in every name and reason."""
    curves = {"numpy dot": linear, "cupy dot": lambda n: flat(n) if n > 16 else Status.INACCURATE}
    run = make_run(curves, name, f"m{MARKUP}", variables={MARKUP: name})
    run.header = replace(run.header, machine=replace(run.header.machine, gpu=f"g{MARKUP}"))
    backend, versions = f"b{MARKUP}", {MARKUP: f"{name}{MARKUP}"}
    run.backends[backend] = replace(run.backends["cupy"], name=backend, versions=versions)
    points = list(run.points.values())
    for point in points:
        theirs = backend if point.key.backend == "cupy" else "numpy"
        point.key = point.key._replace(backend=theirs, kernel=f"k{MARKUP}")
        point.reason = point.reason and f"r{MARKUP}"
    run.points = {point.key: point for point in points}
    return add_ceilings(run, "numpy", memory=1e11, matmul=1e12)


def test_text_from_a_record_stays_text(visit, page_of):
    """Check that no view or tooltip parses a record's text as HTML."""
    visitor, shown = visit(page_of(with_markup("1"), with_markup("2"))), {}
    page = visitor.page
    for view in VIEWS:
        visitor.go(view=view).unfold()
        assert page.locator("body img, body b").count() == 0
        shown[view] = page.text_content("main")
    assert all(f"{letter}{MARKUP}" in shown["verdicts"] for letter in "gbkr")
    assert page.input_value("[name=machine]") == f"m{MARKUP}"

    labels = visitor.go(view="machines").page.locator(".chart").first.text_content()
    assert f"m{MARKUP}" in labels
    assert f"b{MARKUP}" in labels
    visitor.go(view="explore").page.locator(".chart .trace:has(.point)").nth(1).locator(
        ".point"
    ).first.hover(force=True)
    tooltip = " ".join(page.locator(".hovertext .line").all_text_contents())
    assert f"b{MARKUP}" in tooltip
    assert f"r{MARKUP}" in tooltip


@pytest.mark.parametrize("status", [Status.INACCURATE, Status.WRONG, Status.SKIPPED])
@pytest.mark.slow
def test_an_unranked_point_shows_its_reason_and_never_wins(visit, page_of, status):
    """Check that the calculator refuses a series at or next to an unranked point."""
    run = make_run({"numpy dot": linear, "numba dot": lambda n: status if n == 1024 else 1e-9})
    visitor = visit(page_of(run), view="explore")
    assert ["numba", "1,024", status, "some reason"] in visitor.rows(".stacks")
    for size in (1024, 1500):
        visitor.page.fill("[name=size]", str(size))
        assert [row[0] for row in visitor.rows("#ranking")] == ["numpy"]
        assert f"Not ranked, numba: {status}: some reason" in visitor.text("#ranking")


def test_sizes_as_people_type_them(visit, page_of):
    """Check the calculator's answers to valid, invalid and unmeasured sizes."""
    visitor = visit(page_of(make_run({"numpy dot": linear, "cupy dot": flat})), view="explore")

    def answer(typed):
        visitor.page.fill("[name=size]", typed)
        return visitor.text("#ranking")

    plain = answer("1000000")
    assert [row[3] for row in visitor.rows("#ranking")] == ["6 µs", "1 ms"]
    assert "cupy resident is quickest, not counting its transfer; numpy is quicker if" in plain
    assert "that takes over 494 ms." in plain
    for typed in (" 1e6", "1,000,000", "1.000.000", "1 000 000", "1_000_000", "10**6", "1M"):
        assert answer(typed) == plain, typed
    for typed in ("", "0", "-5", "1.5", "1.000", "many", "1e400"):
        assert "is not clearly a whole number" in answer(typed), typed
    assert "measured only at 16 to 1,048,576" in answer("2^21")


def test_added_sizes_leave_no_gap_in_the_map(visit, page_of, tmp_path):
    run, _ = planted_sweep(tmp_path / "run.jsonl")
    cells = visit(page_of(run), view="verdicts").page.locator(".map .band a").all()
    first, second = (cell.bounding_box() for cell in cells)
    assert first["x"] + first["width"] == pytest.approx(second["x"], abs=2)


@pytest.mark.parametrize("curve", [linear, lambda n: Status.FAILED])
def test_a_run_of_one_point_has_every_view(visit, page_of, curve):
    """Check that every view draws with a single point, timed or failed."""
    visitor = visit(page_of(make_run({"numpy dot": curve}, sizes=[16])))
    for view in VIEWS:
        assert "NaN" not in visitor.go(view=view).text()
        assert visitor.text()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_overall_ranking_tuning_and_memory(visit, page_of, width):
    """Check the overall and tuning tables and the memory chart, wide and narrow."""
    kernels = ("triad", "softmax", "sort", "triad_tuned")
    curves = {f"numpy {kernel}": linear for kernel in kernels}
    curves |= {f"cupy {kernel}": lambda n: linear(n) / 4 for kernel in kernels}
    run = make_run(curves | {"cupy triad_tuned": lambda n: linear(n) / 32})
    run.backends["cupy"].tuned_forms.append("triad_tuned")
    for key, point in run.points.items():
        on_gpu = key.backend == "cupy"
        point.host_bytes, point.device_bytes = (
            (9, 12 * key.size) if on_gpu else (16 * key.size, None)
        )

    visitor = visit(page_of(run), width, view="verdicts")
    assert visitor.rows("section.panel:first-child") == [
        ["cupy", "4× (4 to 4)", "1", "8× (7.9 to 8.1)", "1"],
        ["numpy", "1× (0.99 to 1)", "2", "1× (0.99 to 1)", "2"],
    ]
    assert "What tuning buys, float32" in visitor.text()
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= width

    lines = visitor.go(view="explore", kernel="triad_tuned").traces(3)
    per_value = {
        name: {y / x for x, y in zip(t["x"], t["y"], strict=True)} for name, t in lines.items()
    }
    assert per_value == {"numpy (plain)": {16}, "cupy resident": {12}}
