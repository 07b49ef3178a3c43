"""Adapt the copies of asv's own pages in a site. They have no place for a plugin."""

from pathlib import Path

from asv.console import log

from arraybench.asv.publishing.redirects import ASV_PAGE, ROOT
from arraybench.asv.publishing.stock_page_script import SCRIPT, STYLE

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
_VIEWPORT = '<meta name="viewport" content="width=device-width, initial-scale=1">'
_RULE = (
    '<p id="regressions-rule">For arraybench\'s benchmarks, this page lists a slowdown only if '
    "<code>arraybench diff</code> confirms it between the two commits, and no later commit has "
    "undone it. A change of host or of meaning is no regression.</p>"
)
# By file: asv's code, and what replaces it. There, "{}" stands for asv's code.
_EDITS = {
    ASV_PAGE: {
        "<title>": f"{_VIEWPORT}{{}}",
        '<li id="nav-li-" ': f'<li id="nav-li-crossover"><a href="{ROOT}">Crossovers</a></li>{{}}',
        '<div id="graph">': '{}<div id="legend"></div>',
        '<div id="regressions-body">': f"{_RULE}{{}}",
    },
    "graphdisplay.js": {
        "var benchmark = params['benchmark'];": (
            "{} if (open_first_lines(benchmark, params)) return;"
        ),
        'position: "nw",': "container: $('#legend').empty(),",
        # An environment that did not measure a point would still have a line in the legend.
        "orig_graphs.push({": "if (series.some(function(p) { return p[1] !== null; })) {}",
        "if (previous_hash !== commit_hash": "{} && $.asv.main_json.show_commit_url !== '#'",
    },
    "summarygrid.js": {
        # A switch that cannot apply to a kernel has results, but no time to draw.
        "var i = bm_name.indexOf('.');": "if (bm.first_lines && !bm.first_lines.length) return; {}",
        "'graphs/summary/' + bm.name + '.json'": "thumbnail_path(bm)",
        "$.plot(\n                    plot_div, [{data: data}],": (
            "draw_thumbnail(plot_div, bm, data,"
        ),
    },
    "summarylist.js": {
        # Every machine would have a row for every size and backend, measured or not.
        "$.each(data, function(row_idx, row) {": (
            "{} if (row.last_value === null && index.benchmarks[row.name].first_lines) return;"
        ),
    },
    "regressions.js": {
        "Benchmark</th>' +": "{} '<th data-sort=\"string\">Machine</th>' +",
        "row.append($('<td/>').append(benchmark_link));": (
            "{} row.append($('<td/>').text(param_dict.machine));"
        ),
        # The column of factors, by which the table is sorted at first.
        '"thead th").eq(3)': '"thead th").eq(4)',
    },
}


def adapt_pages(site: Path) -> None:
    """Link asv's pages to ours, fit them to our benchmarks and to phones, and escape their text."""
    for name, addition in (("asv.js", SCRIPT), ("asv.css", STYLE)):
        with (site / name).open("a", encoding="utf-8") as file:
            file.write(addition)
    for name, edits in _EDITS.items():
        for old, new in edits.items():
            _replace(site / name, old, new.replace("{}", old))
    for name, places in _RAW_HTML.items():
        for around, text in places:
            _replace(site / name, around.format(text), around.format(f"as_text({text})"))


def _replace(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="utf-8")
    if old not in text:
        log.warning(
            f"arraybench does not know this asv's {path.name}, so asv's pages may lack a part "
            "or show names as HTML; run `pip install asv==0.6.6`"
        )
    path.write_text(text.replace(old, new), encoding="utf-8")
