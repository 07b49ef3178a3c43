"""Adapt the copies of asv's own pages in a site. They have no place for a plugin."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

from asv.console import log

from arraybench.analysis.history import Snapshot
from arraybench.asv.suite import is_ours, keys_of
from arraybench.results.model import Series

PAGE = "crossover.html"
_LAST_TAB = '<li id="nav-li-regressions"><a href="#/regressions">Regressions</a></li>'
_OUR_TAB = f'<li id="nav-li-crossover"><a href="{PAGE}">Crossovers</a></li>'
_REGRESSIONS = '<div id="regressions-body">'
_AS_TEXT = """
function as_text(value) {
    return String(value).replace(/[&<>"']/g, function(mark) {
        return '&#' + mark.charCodeAt(0) + ';';
    });
}
"""
_MACHINE = "details.push({})", "key + ': ' + val"
_CODE = "title: {},", "bm.code"
# Where asv writes text from results/ as HTML: the code around it, and the expression.
_RAW_HTML = {
    "asv_ui.js": [("' + {} + '</div>'", "heading")],
    "graphdisplay.js": [
        _MACHINE,
        _CODE,
        ("' + {} +\n", "parts[j]"),
        ("href=\"#' + {} + '", "bm_name"),
        ("' + {} + '</li>'", "name"),
    ],
    "summarygrid.js": [
        _CODE,
        ("title: {},", "bm.name"),
        ("href=\"#' + {} +", "bm.name"),
        ("summarygrid-' + {} + '\"", "bm.name"),
        ("' + {} + '</div>'", "display_name"),
        ("'<h1>' + {} +", "group"),
    ],
    "summarylist.js": [_MACHINE],
}


def adapt_pages(site: Path) -> None:
    """Link asv's pages to the crossover page, and make them escape the text of results."""
    _replace(site / "index.html", _LAST_TAB, f"{_LAST_TAB}\n\t{_OUR_TAB}")
    with (site / "asv.js").open("a", encoding="utf-8") as script:
        script.write(_AS_TEXT)
    for name, places in _RAW_HTML.items():
        for around, text in places:
            _replace(site / name, around.format(text), around.format(f"as_text({text})"))


def name_efforts(benchmarks: Any, history: Iterable[Snapshot]) -> None:
    """Add to each benchmark's title the backends that have times after edits or with a port."""
    efforts = {(series, effort) for each in history for series, effort in each.efforts.items()}
    for name, benchmark in benchmarks.items():
        own = set(map(Series.of, keys_of(benchmark))) if is_ours(benchmark) else set()
        marks = {
            f"{series.backend} {'with a port' if effort.port else 'after edits'}"
            for series, effort in efforts
            if series in own
        }
        if marks:
            benchmark["pretty_name"] = f"{name} [{', '.join(sorted(marks))}]"


def note_on_regressions(site: Path, heading: str, lines: list[str]) -> None:
    """Put a list above the table of the Regressions page."""
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    note = f'<details class="container" open><summary>{heading}</summary><ul>{items}</ul></details>'
    _replace(site / "index.html", _REGRESSIONS, note + _REGRESSIONS)


def _replace(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="utf-8")
    if old not in text:
        log.warning(
            f"arraybench does not know this asv's {path.name}, so it may lack the link to {PAGE} "
            "or show names as HTML; run `pip install asv==0.6.6`"
        )
    path.write_text(text.replace(old, new), encoding="utf-8")
