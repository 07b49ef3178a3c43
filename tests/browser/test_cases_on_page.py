"""The page agrees with Python: on the shared table of cases, and on the rules sent as data."""

import tomllib

import pytest
from records import flat, linear, make_run
from sites import ROOT

from arraybench.analysis.verdicts import analyse
from arraybench.modes import MODES, MODES_IN_RANKING
from arraybench.report.html.page import asset, to_html
from arraybench.report.html.rules import RULES

CASES = tomllib.loads((ROOT / "tests/data/page_cases.toml").read_text("utf-8"))


@pytest.fixture
def open_run(visit, tmp_path):
    """Return a function that opens the page of one run."""

    def open_page(run, **settings):
        (tmp_path / "page.html").write_text(to_html(analyse([run])), "utf-8")
        return visit(tmp_path / "page.html", **settings)

    return open_page


@pytest.fixture
def call(open_run):
    """Call a function of the page's scripts once for each list of arguments."""
    page = open_run(make_run({"numpy dot": linear})).page
    # The page keeps its functions private, so they are declared again over the same data.
    source = "\n".join(asset(f"{name}.js") for name in ("dom", "results", "text", "timeline"))
    return lambda name, cases: page.evaluate(
        f"(cases) => {{ {source}; return cases.map((given) => {name}(...given)); }}", cases
    )


def test_numbers_are_formatted_as_in_the_table(call):
    """Check each number format against the shared table."""
    for name, cases in CASES["formats"].items():
        given = [case[:-1] for case in cases]
        texts = call(name.replace("flop_rate", "flopRate"), given)
        assert [[*each, text] for each, text in zip(given, texts, strict=True)] == cases, name


def test_sizes_are_parsed_as_in_the_table(call):
    """Check accepted and refused sizes against the shared table."""
    expected = dict(CASES["sizes"]["accepted"]) | dict.fromkeys(CASES["sizes"]["refused"])
    expected |= {case["text"]: case.get("page") for case in CASES["sizes"]["different"]}
    found = call("parseCount", [[text] for text in expected])
    assert dict(zip(expected, found, strict=True)) == expected


def test_a_backends_own_library_is_as_in_the_table(call):
    """Check which versions count as a backend's own library against the shared table."""
    expected = CASES["own_library"]
    assert call("isOwnLibrary", [[name] for name in expected]) == list(expected.values())


def test_sizes_on_an_axis_have_the_suffixes_that_can_be_typed(call):
    """Check that axis labels use the suffixes of --sizes."""
    sizes = [[500], [1000], [1500], [2e6], [1e9]]
    assert call("shortSize", sizes) == ["500", "1k", "1.5k", "2M", "1G"]


def test_each_mode_shows_the_series_that_enter_its_ranking(open_run):
    """Check that the page selects series by Python's `MODES_IN_RANKING`."""
    run = make_run({"numpy dot": linear} | {f"cupy dot {mode}": flat for mode in MODES})
    run.backends["cupy"].modes[:] = MODES
    visitor = open_run(run)
    for mode, entering in MODES_IN_RANKING.items():
        lines = visitor.go(view="explore", mode=mode).traces(0)
        assert set(lines) == {"numpy", *(f"cupy {each}" for each in entering)}


@pytest.mark.parametrize(
    ("slowdown", "margin", "verdict"),
    [(1.09, None, "too close"), (1.11, None, "numpy is quickest"), (1.11, 1.2, "too close")],
)
def test_the_calculator_uses_pythons_margin(open_run, monkeypatch, slowdown, margin, verdict):
    """Check both sides of the margin, and that the page reads it from its data."""
    if margin:
        monkeypatch.setitem(RULES, "marginRatio", margin)
    run = make_run({"numpy dot": linear, "numba dot": lambda n: slowdown * linear(n)})
    assert verdict in open_run(run, view="explore", size="1M", calls="1G").text("#ranking")
