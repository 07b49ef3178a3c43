"""The result of `compare`, as a program and a notebook see it."""

import base64
import re

import pytest
from records import EDITS, flat, linear, own_run, with_edits

from arraybench.analysis.verdicts import analyse
from arraybench.report.answer import answer_of
from arraybench.report.comparison import Comparison
from arraybench.report.extras import Extras
from arraybench.report.prices import parse_prices
from arraybench.report.terminal.screen import to_text
from arraybench.results.model import Status


@pytest.fixture
def machines():
    return analyse([with_edits(own_run({"numpy f": linear, "cupy f": flat}), EDITS, "cupy")])


def test_it_prints_as_the_short_answer_and_has_the_full_report(machines, tmp_path):
    result = Comparison(machines, tmp_path)
    assert str(result) == repr(result)
    assert answer_of(machines[0]).sentences[0] in " ".join(repr(result).split())
    assert len(repr(result).splitlines()) <= 24
    assert "--full" not in repr(result)
    assert "full_report()" in repr(result)
    assert result.full_report() == to_text(machines)


def test_a_notebook_shows_the_answer_and_its_chart_and_folds_the_tables(machines, tmp_path):
    extras = Extras(prices=parse_prices(1, 2))
    shown, _, folded = Comparison(machines, tmp_path, extras)._repr_html_().partition("<details>")
    assert answer_of(machines[0]).sentences[0] in shown
    png = re.search(r'<img src="data:image/png;base64,([^"]+)"', shown)[1]
    assert base64.b64decode(png).startswith(b"\x89PNG")
    assert "cheaper" in shown or "undercuts" in shown
    assert "Which library" in folded
    assert "Which library" not in shown
    assert "<b>```" not in shown + folded
    assert folded.count("<details>") + 1 == folded.count("</details>")


def test_a_notebook_has_no_chart_where_nothing_is_ranked(tmp_path):
    run = own_run({"numpy f": lambda n: Status.FAILED})
    html = Comparison(analyse([run]), tmp_path)._repr_html_()
    assert "<img" not in html
    assert "some reason" in html


def test_it_saves_a_figure_and_never_a_page_under_its_name(machines, tmp_path):
    result = Comparison(machines, tmp_path)
    assert result.save_figure(str(tmp_path / "f.PDF")).read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match=r"\.png, \.svg or \.pdf"):
        result.save_figure(tmp_path / "f.html")
    with pytest.raises(ValueError, match="named as an image"):
        result.save_page(tmp_path / "f.png")
    assert [each.name for each in tmp_path.iterdir()] == ["f.PDF"]
