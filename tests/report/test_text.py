"""Text from a record stays text. tests/browser/ has the same for the pages."""

import csv
import io
import re

import pytest
from markdown_it import MarkdownIt
from records import linear, make_run, save
from sites import block

from arraybench.report.export.markup import csv_text, escaped

ODD_TEXT = "=1+1 </script><b>[bold]|\x1b[31m"


def test_in_every_format(cli, tmp_path):
    save(make_run({"numpy dot": linear}, machine=ODD_TEXT), tmp_path / "run.jsonl")
    assert "=1+1 </script><b>[bold]|�[31m" in cli("report .").stdout
    assert r"\</script\>\<b\>\[bold\]\|" in cli("report . --format markdown").stdout
    rows = csv.DictReader(cli("report . --format csv").stdout.splitlines())
    assert next(rows)["machine"] == "'=1+1 </script><b>[bold]| [31m"
    page = cli("report . --format html").stdout
    assert "</script><b>" not in page
    assert block(page, "data")["machines"][0]["name"] == ODD_TEXT


def test_in_errors_and_warnings(cli, tmp_path):
    for name in "12":
        run = make_run({"numpy dot": linear}, name, machine=f"{name}\x1b[2J\u202e")
        save(run, tmp_path / f"{name}.jsonl")
    (tmp_path / "\x1b[2J.jsonl").write_text("something else")
    said = cli("diff . .").stderr
    assert "passed over: �[2J.jsonl" in said
    assert "has runs of 1�[2J�, 2�[2J�" in said


@pytest.mark.parametrize(
    "text", ["=1+1", " @SUM(1)", "\t-1+1", "a;=1+1", 'a;"+1', "a\r=1+1", "a\n=1+1", "a\t=1", "a,=1"]
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_line(text, delimiter):
    written = csv_text(["size", "name"], [{"size": 1, "name": text}])
    rows = csv.reader(io.StringIO(written, newline=""), delimiter=delimiter)
    assert [cell for row in rows for cell in row if re.match(r"\s*[-=+@]", cell)] == []


@pytest.mark.parametrize(
    "text",
    ["- a", "+ a", "12. a", "1) a", "# a", "> a", "    a", "![a](b)", "`a` *b* <c> &amp; ~~d~~"],
)
def test_markdown_shows_it_as_it_is(text):
    _, inline, _ = MarkdownIt("js-default", {"html": True}).parse(escaped(text))
    assert [(each.type, each.content) for each in inline.children] == [("text", text.lstrip())]
