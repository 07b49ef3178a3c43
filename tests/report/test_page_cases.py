"""Python's side of the cases that tests/browser/test_cases_on_page.py runs on the page."""

import tomllib

import pytest
from sites import ROOT

from arraybench import units
from arraybench.analysis.crossover import Outcome
from arraybench.analysis.history import version_order
from arraybench.errors import InputError
from arraybench.modes import MODES
from arraybench.report.html.rules import RULES
from arraybench.selection import parse_sizes

CASES = tomllib.loads((ROOT / "tests/data/page_cases.toml").read_text("utf-8"))
SIZES = [
    *((text, [size]) for text, size in CASES["sizes"]["accepted"]),
    *((text, None) for text in CASES["sizes"]["refused"]),
    *((case["text"], case.get("command")) for case in CASES["sizes"]["different"]),
]


@pytest.mark.parametrize("name", CASES["formats"])
def test_numbers_are_formatted_as_in_the_table(name):
    """Check each number format against the shared table."""
    cases = CASES["formats"][name]
    assert [[*given, getattr(units, name)(*given)] for *given, _ in cases] == cases


@pytest.mark.parametrize(("text", "sizes"), SIZES)
def test_sizes_are_parsed_as_in_the_table(text, sizes):
    """Check accepted and refused sizes against the shared table."""
    if sizes is None:
        with pytest.raises(InputError, match="--sizes"):
            parse_sizes([text])
    else:
        assert list(parse_sizes([text])) == sizes


@pytest.mark.parametrize(("name", "is_own"), CASES["own_library"].items())
def test_a_backends_own_library_sorts_first(name, is_own):
    """Check which versions count as a backend's own library against the shared table."""
    (first, _), _ = version_order({"a: dependency": "1", name: "1"})
    assert (first == name) == is_own


def test_the_page_has_words_for_every_mode_and_outcome():
    """Check that a new mode, outcome or unit cannot be left out of the page or table."""
    assert tuple(RULES["modes"]) == MODES
    assert set(RULES["outcomes"]) == set(Outcome) - {Outcome.CROSSES}
    assert set(units.SCALES) <= set(CASES["formats"])
