"""Typed values, links and Back."""

from urllib.parse import parse_qs

import pytest
from records import flat, linear, make_run
from visitor import VIEWS

CURVES = {"numpy dot": linear, "cupy dot": flat, "cupy dot roundtrip": flat}


def settings_in(address):
    """Return the settings of an address."""
    return {name: values[0] for name, values in parse_qs(address.partition("#")[2]).items()}


def open_tab(visitor, view):
    """Click on a view's tab."""
    return visitor.after(visitor.page.locator(f"nav [data-view={view}]").click)


@pytest.mark.slow
def test_typed_values_survive_every_tab_and_link(visit, page_of):
    visitor = visit(page_of(make_run(CURVES)), view="explore")
    page, typed = visitor.page, {"size": "70k", "calls": "19", "wait": "once"}
    visitor.type("size", "70k").type("calls", 19)
    visitor.after(lambda: page.select_option("[name=wait]", "once"))
    for view in ["explore", *VIEWS]:
        if view != settings_in(page.url)["view"]:
            open_tab(visitor, view)
        # A band of the map that does not hold the typed size leads to a size of its own.
        for address in page.eval_on_selector_all("a:not(.band a)", "all => all.map(a => a.href)"):
            assert typed.items() <= settings_in(address).items(), view
    band = open_tab(visitor, "verdicts").page.locator(".band a[title$=cupy]")
    assert typed.items() <= settings_in(visitor.after(band.click).page.url).items()
    assert (page.input_value("[name=size]"), page.input_value("[name=calls]")) == ("70k", "19")


def test_other_views_show_the_size_on_the_screen_and_not_one_picked_earlier(visit, page_of):
    visitor = visit(page_of(make_run(CURVES)))
    shown = visitor.page.input_value("[name=size]").replace(",", "")
    assert open_tab(visitor, "why").page.input_value("[name=at]") == shown
    open_tab(visitor.choose("at", "16"), "answer").type("size", 1000)
    for view in ("why", "machines"):
        assert open_tab(visitor, view).page.input_value("[name=at]") == "1024"


def test_back_returns_to_the_same_place(visit, page_of):
    visitor = visit(page_of(make_run(CURVES)), view="explore", mode="roundtrip")
    page = visitor.type("size", 300).page
    page.get_by_text("The times as a table").click()
    page.wait_for_selector("details table")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    place = "[scrollY, location.hash, document.querySelector('#ranking').innerText]"
    before = page.evaluate(place)
    visitor.after(lambda: page.locator("nav [data-view=answer]").dispatch_event("click"))
    assert (before[0] > 800, page.evaluate("scrollY")) == (True, 0)
    assert visitor.after(page.go_back).page.evaluate(place) == before
    assert visitor.after(page.reload).page.evaluate(place) == before


def test_a_machine_without_a_gpu_does_not_change_where_the_data_is(visit, page_of):
    visitor = visit(page_of(make_run(CURVES), make_run({"numpy dot": linear}, "2", "laptop")))
    assert visitor.choose("machine", "box").page.input_value("[name=mode]") == "roundtrip"
    assert visitor.choose("machine", "laptop").text("#notice") == ""
