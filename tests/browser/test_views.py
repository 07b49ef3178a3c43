"""The page of the committed results, as a reader uses it."""

import pytest
from visitor import H100, VIEWS

from arraybench.report.html.page import COLOURS


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_view_draws_and_fits(visit, committed, width, scheme):
    """Check that every view draws without overflow, in both widths and colour schemes."""
    visitor = visit(committed[0], width, scheme)
    background = visitor.page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (scheme == "light")
    for machine in (H100, "amd-epyc-2c"):
        for view in VIEWS:
            visitor.go(view=view, machine=machine).unfold()
            assert visitor.page.evaluate("document.documentElement.scrollWidth") <= width, view
            assert not {"NaN", "undefined", "null", "Infinity"} & set(visitor.text().split())
            drawn = visitor.page.locator(".chart .point").count()
            assert (drawn > 0) == (view not in ("verdicts", "why", "conditions"))


def test_each_control_changes_what_is_drawn_and_the_address_restores_it(visit, committed):
    """Check that controls redraw the charts, and that reload and Back restore them."""
    visitor = visit(committed[0], view="explore", machine="h200-intel-xeon-16c")
    choices = {"machine": H100, "kernel": "matmul", "dtype": "float64", "mode": "roundtrip"}
    for name, value in {**choices, "baseline": "best-cpu"}.items():
        before = visitor.traces(1)
        assert visitor.choose(name, value).traces(1) != before, name
    lines = set(visitor.traces(0))
    assert lines >= {"numpy", "numba", "jax-cpu", "cupy roundtrip", "jax-gpu roundtrip"}
    assert {name.partition(" ")[2] for name in lines} == {"", "roundtrip"}
    visitor.after(lambda: visitor.page.uncheck("[name='show numba']"))
    assert set(visitor.traces(0)) == lines - {"numba"}
    visitor.page.fill("[name=size]", "300")

    drawn, ranking = visitor.traces(1), visitor.text("#ranking")
    visitor.after(visitor.page.reload)
    assert (visitor.traces(1), visitor.text("#ranking")) == (drawn, ranking)
    assert "at size 300" in ranking
    assert "numba" in visitor.after(visitor.page.go_back).traces(0)


def test_a_view_that_is_left_before_plotly_starts_is_not_drawn(visit, committed):
    visitor = visit(committed[0], view="verdicts")
    hurry = """() => {
        const explore = () => {
            window.left = document.querySelector(".chart");
            location.hash = "view=machines";
        };
        addEventListener("hashchange", explore, { once: true });
        location.hash = "view=explore";
    }"""
    visitor.page.evaluate(hurry)
    visitor.page.wait_for_selector("main[data-view=machines] .chart .point")
    assert visitor.page.evaluate("[left.isConnected, left.childElementCount]") == [False, 0]


def test_a_setting_that_is_not_there_is_named(visit, committed):
    """Check that the page says so when the address asks for a missing dtype."""
    visitor = visit(committed[0], view="explore", machine=H100, dtype="float16")
    assert visitor.text("#notice") == (
        "There is no dtype “float16” here, so this is float32. "
        f"dot was measured on {H100} only in float32, float64."
    )


def test_a_backend_has_one_colour_everywhere(visit, committed):
    """Check that every chart uses the colour of each backend's library."""
    visitor, seen = visit(committed[0]), set()
    for view in VIEWS:
        for chart in visitor.go(view=view, machine=H100).charts():
            lines = (t for t in chart["data"] if t.get("meta") in (None, "bracket"))
            seen |= {(t["name"].split()[0], t["marker"]["color"]) for t in lines}
    measured = {
        p["backend"] for p in committed[1]["points"] if p["machine"] == H100 and p["median_s"]
    }
    infos = (info for run in committed[1]["runs"] for info in run["backends"])
    libraries = {info["name"]: info["switch_of"] or info["name"] for info in infos}
    assert seen == {(backend, COLOURS[libraries[backend]]) for backend in measured}


def test_the_keyboard_reaches_views_controls_and_lines(visit, committed):
    """Check that tabs, controls, legends and the calculator work by keyboard."""
    visitor = visit(committed[0], view="verdicts", machine=H100)
    keyboard = visitor.page.keyboard

    def tab_to(selector):
        for _ in range(20):
            keyboard.press("Tab")
            if visitor.page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("[data-view=explore]")
    visitor.after(lambda: keyboard.press("Enter"))
    tab_to("[name=dtype]")
    visitor.after(lambda: keyboard.press("ArrowDown"))
    assert "dtype=float64" in visitor.page.url
    assert visitor.page.locator("[name=dtype]:focus").count() == 1
    tab_to("[name='show numpy']")
    assert "numpy" not in visitor.after(lambda: keyboard.press("Space")).traces(0)
    tab_to("[name=calls]")
    keyboard.type("7")
    assert visitor.text("#ranking").startswith("7 awaited calls")


def test_the_map_leads_to_the_explorer(visit, committed):
    """Check that a click on the map opens that kernel in the Explore view."""
    visitor = visit(committed[0], view="verdicts", machine=H100)
    panel = visitor.page.locator(".panel:has(h2:text-is('matmul, float32'))")
    visitor.after(panel.locator(".map a[title*='cupy']").last.click)
    assert visitor.page.input_value("[name=kernel]") == "matmul"
    assert "cupy resident" in visitor.text("#ranking")


def test_two_versions_of_jax_lie_on_one_line(visit, committed):
    """Check that the history joins library versions, in either order of runs."""
    visitor = visit(committed[0], view="history", machine="amd-epyc-2c", kernel="vectorized")
    assert "jax: 0.8.3 → 0.10.2" in visitor.text()
    by_commit = visitor.traces(1)["jax-cpu"]
    assert by_commit["x"] == list(range(len(by_commit["x"])))

    chart = visitor.choose("order", "versions").charts()[1]
    by_version = visitor.traces(1)["jax-cpu"]
    assert by_version["y"][0] == by_commit["y"][2]
    assert chart["layout"]["xaxis"]["ticktext"][0] == "jax 0.8.3<br>bdea3790"
    mark = chart["layout"]["annotations"][0]
    assert (mark["x"], mark["text"]) == (0.5, "jax 0.10.2 +1")
    assert visitor.choose("at", "1024").traces(1)["jax-cpu"]["y"] != by_version["y"]
