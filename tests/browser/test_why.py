"""The view that explains a point."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from records import flat, linear, make_run, own_run, save
from visitor import H100

from arraybench import units
from arraybench.analysis.cost import Prices
from arraybench.cli.reports import RawSelection, report
from arraybench.report.extras import Extras
from arraybench.results.model import Status

# Its run compiled nothing side by side, so it has every compilation time.
H200 = "h200-intel-xeon-16c"


def panel_of(visitor, name):
    """Return the panel whose heading is exactly this name."""
    heading = visitor.page.locator("h2", has_text=re.compile(f"^{re.escape(name)}$"))
    return visitor.page.locator("section.panel", has=heading)


def points_of(document, **wanted):
    """Return the exported points that have the wanted fields."""
    return [point for point in document["points"] if wanted.items() <= point.items()]


def test_it_names_the_cause_and_leads_to_the_other_sizes(visit, committed):
    """Check that the Why view gives a cause and a remedy, and links to other sizes."""
    case = {"machine": H100, "kernel": "dot", "mode": "roundtrip"}
    visitor = visit(committed[0], view="why", at=2**26, **case)
    panel = panel_of(visitor, "cupy roundtrip")
    for part in ("Transfer-bound", "transfer in", "unexplained", "Keep the data on the device"):
        assert part in panel.inner_text()
    visitor.after(panel.get_by_role("link", name="too small").click)
    assert "Batch to size" in panel.inner_text()


def test_it_explains_the_typed_size_and_keeps_it(visit, committed):
    """Check the nearest size on a log scale, its note, and the values in every link."""
    case = {"machine": H100, "kernel": "dot", "dtype": "float32", "mode": "resident"}
    # On a linear scale, 2^21 would be the nearer one.
    visitor = visit(committed[0], view="why", size="3M", calls=20, **case)
    (point,) = points_of(committed[1], backend="cupy", size=2**22, **case)
    panel = panel_of(visitor, "cupy resident")
    assert panel.locator("strong").inner_text() == units.seconds(point["median_s"])
    nearest = "the measured size nearest to your 3,000,000."
    assert visitor.text(".other-size") == f"This is size 4,194,304, {nearest}"

    visitor.after(panel.get_by_role("link", name="memory-bound").last.click)
    assert visitor.text(".other-size").endswith(f"Show 4,194,304, {nearest}")
    for address in visitor.page.eval_on_selector_all("main a", "all => all.map(a => a.href)"):
        settings = parse_qs(urlsplit(address).fragment)
        assert (settings["size"], settings["calls"]) == (["3M"], ["20"])
    visitor.after(visitor.page.locator(".other-size a").click)
    assert visitor.page.input_value("[name=at]") == str(2**22)

    visitor.go(view="why", size="2^10", **case)
    assert visitor.page.input_value("[name=at]") == "1024"
    assert visitor.page.locator(".other-size").count() == 0


def test_best_cpu_is_named_as_the_export_has_it(visit, committed):
    """Check the name and the factor, where best-cpu is a tuned form or another kernel."""
    case, visitor, seen = {"machine": H200, "dtype": "float32"}, visit(committed[0]), set()
    for size in (2**20, 2**26):
        visitor.go(view="why", kernel="dot", mode="roundtrip", size=size, **case)
        points = points_of(committed[1], size=size, status="ok", **case)
        dots = [p for p in points if p["kernel"] in ("dot", "loop", "vectorized", "tuned")]
        on_cpu = (p for p in dots if p["backend"] in ("numpy", "numba", "jax-cpu"))
        best = min(on_cpu, key=lambda p: p["median_s"])
        (ours,) = points_of({"points": dots}, backend="cupy", kernel="dot", mode="roundtrip")
        factor = units.significant(ours["median_s"] / best["median_s"], 2)
        code = {"tuned": "the tuned form"}.get(best["kernel"], best["kernel"])
        words = f"{factor}× slower than best-cpu ({code} on {best['backend']})"
        assert words in panel_of(visitor, "cupy roundtrip").inner_text()
        seen.add(code)
    assert len(seen) == 2


@pytest.mark.parametrize("size", [2**24, 2**26])
def test_its_calls_are_those_of_the_calculator(visit, committed, size):
    """Check the count against the export's totals, and against the calculator's order."""
    case = {"machine": H200, "kernel": "dot", "dtype": "float32", "size": size}
    visitor = visit(committed[0], view="why", mode="roundtrip", **case)
    count = re.compile(r"it takes (\d+) awaited calls to pass numpy")
    calls = int(count.search(panel_of(visitor, "cupy roundtrip").inner_text())[1])
    visitor.go(view="why", mode="resident", **case)
    assert int(count.search(panel_of(visitor, "cupy resident").inner_text())[1]) == calls

    (cupy,) = points_of(committed[1], backend="cupy", mode="resident", **case)
    (numpy,) = points_of(committed[1], backend="numpy", **case)
    for n in (calls - 1, calls):
        total = cupy["compile_s"] + cupy["transfer_s"] + n * cupy["median_s"]
        assert (total < n * numpy["median_s"]) == (n == calls)
        visitor.go(view="explore", mode="resident", calls=n, wait="each", **case)
        names = [row[0] for row in visitor.rows("#ranking")]
        assert (names.index("cupy resident") < names.index("numpy")) == (n == calls)


def test_it_says_where_compilation_was_not_measured(visit, committed):
    """Check that a count without compilation is given as a lower bound."""
    case = {"machine": H100, "kernel": "dot", "dtype": "float32", "mode": "resident", "size": 2**26}
    (point,) = points_of(committed[1], backend="cupy", **case)
    text = panel_of(visit(committed[0], view="why", **case), "cupy resident").inner_text()
    for words in ("it takes at least", "The compilation of cupy was not measured"):
        assert (words in text) == (point["compile_s"] is None)


def test_only_parts_that_add_up_are_shown(visit, committed):
    """Add up the parts of every panel, at sizes where some do not add up."""
    case = {"machine": H100, "kernel": "dot", "dtype": "float32", "mode": "roundtrip"}
    visitor, scales, seen = visit(committed[0]), units.SCALES["seconds"], set()

    def seconds(text):
        number, _, unit = text.partition(" ")
        return float(number) * scales.get(unit, 0)

    for size in (16, 4096, 2**26):
        visitor.go(view="why", size=size, **case)
        for point in points_of(committed[1], size=size, status="ok", **case):
            if (panel := panel_of(visitor, f"{point['backend']} roundtrip")).count():
                rows = (row.split("\t") for row in panel.locator("tr").all_inner_texts())
                parts = [seconds(r[1]) for r in rows if r[0] not in ("unexplained", "compilation")]
                assert ("No parts are shown" in panel.inner_text()) == (not parts)
                assert not parts or sum(parts) == pytest.approx(point["median_s"], rel=0.255)
                seen.add(bool(parts))
    assert seen == {True, False}


def test_a_skipped_size_and_pinned_mode_say_why(visit, committed):
    """Check a skipped point's exported reason, and a library that has no pinned mode."""
    case = {"machine": H100, "dtype": "float32"}
    loop = {"kernel": "loop", "mode": "resident", "size": 2**20, **case}
    visitor = visit(committed[0], view="why", **loop)
    (point,) = points_of(committed[1], backend="cupy", **loop)
    lines = visitor.text(".absent").splitlines()
    assert any("cupy resident" in each and f"skipped: {point['reason']}" in each for each in lines)

    visitor.go(view="why", kernel="dot", mode="pinned", **case)
    assert "no time in the mode pinned for jax-gpu" in visitor.text()
    assert panel_of(visitor, "cupy pinned").count() == 1


@pytest.mark.slow
@pytest.mark.parametrize("view", ["why", "history", "roofline"])
def test_an_absent_backend_says_why(visit, page_of, view):
    """Check a library that cannot run a kernel, and one that was not tried on it."""
    curves = {"numpy dot": linear, "numba dot": lambda n: Status.UNSUPPORTED, "cupy triad": flat}
    visitor = visit(page_of(make_run(curves)), view=view, kernel="dot")
    assert visitor.page.locator(".absent li").all_inner_texts() == [
        "cupy: it was not measured on dot in float32",
        "numba: unsupported: some reason",
    ]

    own = own_run({"numba f": lambda n: Status.UNSUPPORTED, "numpy f": flat}, "2")
    visitor = visit(page_of(own))
    assert "numba: unsupported: some reason" in visitor.go(view=view).text(".absent")


def test_it_shows_costs_where_prices_were_given(visit, tmp_path):
    """Check that the Why view has the cost verdict when prices are given."""
    record = save(make_run({"numpy dot": linear, "cupy dot": flat}), tmp_path / "run.jsonl")
    report(
        [record],
        RawSelection(*[None] * 5),
        "html",
        tmp_path / "page.html",
        Extras(prices=Prices(1, 9)),
    )
    assert (
        "undercuts it between 32,768 and 65,536" in visit(tmp_path / "page.html", view="why").text()
    )
