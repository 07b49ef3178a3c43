"""Pages of a user's variants, of a parameter's values, and of a function with one size."""

import re

import pytest
from records import EDITS, flat, linear, own_run, with_edits, with_port
from visitor import VIEWS

from arraybench.results.model import Status

SIZES = [2**power for power in range(4, 15)]


def variants_at(*values):
    curves = {}
    for d in values:
        curves[f"numpy slow[d={d} k=0.5]"] = lambda n, d=d: d * linear(n)
        curves[f"numpy gram[d={d} k=0.5]"] = flat
        curves[f"numpy buggy[d={d} k=0.5]"] = lambda n: Status.WRONG
        curves[f"cupy slow[d={d} k=0.5]"] = lambda n: 2 * flat(n)
    return own_run(curves, first="slow", sizes=SIZES)


def test_variants_and_values_lead_to_their_charts(visit, page_of):
    """Follow a link from the map to a variant, and chart it against the first."""
    visitor = visit(page_of(variants_at(100, 30)), 360, view="verdicts")
    page, name = visitor.page, "gram[d=30 k=0.5]"
    assert ["numpy", "d=30 k=0.5", "between 128 and 256"] in visitor.rows(".spaced")
    assert "buggy[d=30 k=0.5] is wrong" in visitor.text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    visitor.after(page.locator(f".band a[title$='{name} on numpy']").click)
    visitor.choose("baseline", "first-variant").after(page.reload)
    assert (page.input_value("[name=kernel]"), visitor.text("#notice")) == (name, "")
    assert visitor.traces(1, "bracket")["numpy"]["x"] == [200]
    kernels = page.locator("[name=kernel] option").all_text_contents()
    assert [each for each in kernels if "gram" in each] == [name, "gram[d=100 k=0.5]"]


@pytest.mark.slow
def test_every_view_draws_against_the_first_variant(visit, page_of):
    """Check that no view fails, for a variant with a verdict and for one without."""
    visitor = visit(page_of(variants_at(30)))
    for view in VIEWS:
        for name in ("gram", "buggy"):
            visitor.go(view=view, kernel=f"{name}[d=30 k=0.5]", baseline="first-variant").unfold()
            assert not re.search("NaN|undefined", visitor.text())


def test_no_view_shows_the_size_of_a_function_that_has_only_one(visit, page_of):
    """Reach it from a page that opens in another dtype, and read every view."""
    curves = {"numpy lut": lambda n: 3.2e-3, "numba lut": lambda n: 1e-3}
    curves["cupy lut"] = lambda n: Status.INACCURATE
    run = own_run(curves, "2", dtype="uint8", sizes=[4321], traits={"has_one_size": True})
    visitor = visit(page_of(own_run({"numpy other": linear}), run), view="verdicts")
    visitor.after(visitor.page.get_by_text("lut in uint8").click)
    assert visitor.rows(".parts") == [["numba", "1 ms", ""], ["numpy", "3.2 ms", ""]]
    assert ["numba", "3.2× faster"] in visitor.rows(".words")
    for view in VIEWS:
        visitor.go(view=view, kernel="lut", dtype="uint8").unfold()
        assert re.findall(r"4,321|\b[Ss]izes?\b|[Cc]rossover|NaN", visitor.text()) == [], view


def test_edits_and_ports_are_shown_wherever_a_backend_is_ranked(visit, page_of):
    """Read the code as text on a phone, and find the effort in the other views."""
    curves = {"numpy f": linear, "numba f": flat, "jax-cpu f": lambda n: linear(n) / 14}
    run = with_edits(with_port(own_run(curves, sizes=SIZES), "numba"), EDITS, "jax-cpu")
    visitor = visit(page_of(run), 360, view="verdicts")
    assert ["16 to 16,384", "jax-cpu (after 2 edits)"] in visitor.rows(".words")
    shown = visitor.page.locator(".code ins").all_text_contents()
    assert shown == [line for edit in EDITS for line in edit.replacement.splitlines()]
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 360
    for view in ("explore", "history", "first-calls"):
        text = visitor.go(view=view, hide="numba").text()
        assert ("jax-cpu (after 2 edits)" in text, "numba (with a port)" in text) == (True, True)
