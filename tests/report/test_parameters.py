"""A function that ran with several values of `--param`."""

import csv
import io
import json
import re
from functools import partial

import pytest
from records import flat, linear, make_run, own_run
from sites import block

from arraybench.analysis.diff import diff
from arraybench.analysis.verdicts import analyse
from arraybench.report import diff as diff_report
from arraybench.report.comparison import Comparison
from arraybench.report.export.formats import to_csv, to_json, to_markdown
from arraybench.report.html.page import to_html
from arraybench.report.parameters import parameter_tables
from arraybench.report.terminal.screen import as_text, to_text
from arraybench.results.model import Status

IN_ORDER = ["near[d=3]", "near[d=30]", "near[d=100]"]


def curves_at(*values, function="near"):
    """The GPU is level with NumPy at 6,000 / d."""
    curves = {f"numpy {function}[d={d}]": lambda n, d=d: d * linear(n) for d in values}
    return curves | {f"cupy {function}[d={d}]": flat for d in values}


@pytest.fixture(scope="module")
def machines():
    return analyse([own_run(curves_at(100, 30)), own_run(curves_at(3), "2")])


def test_runs_with_other_values_combine_in_numeric_order(machines):
    (table,) = parameter_tables(*machines).values()
    assert [row[:3] for row in table.rows] == [
        ["cupy resident", "d=3", "between 1,024 and 4,096"],
        ["", "d=30", "between 128 and 256"],
        ["", "d=100", "between 32 and 64"],
    ]
    assert table.title in to_text(machines)
    assert table.title in to_markdown(machines)
    page = to_html(machines)
    for series in (block(page, "data")["machines"][0], block(page, "history-0")):
        assert list(dict.fromkeys(each["kernel"] for each in series["series"])) == IN_ORDER


def test_the_exports_have_the_values_as_data_and_a_crossover_for_each(machines, tmp_path):
    expected = {3: 2000, 30: 200, 100: 60}
    document = json.loads(to_json(machines))
    assert {row["parameters"]["d"]: row["size"] for row in document["crossovers"]} == expected
    for name in ("points", "winners", "paybacks"):
        assert list(dict.fromkeys(row["parameters"]["d"] for row in document[name])) == [*expected]
    rows = [row for row in csv.DictReader(io.StringIO(to_csv(machines))) if row["numpy_outcome"]]
    assert {int(row["param_d"]): int(row["numpy_crossover"]) for row in rows} == expected
    usual = to_csv(analyse([make_run({"numpy dot": linear})])).splitlines()[0]
    assert to_csv(machines).startswith(usual.replace(",port,edits,queued_s", ",param_d,"))
    frame = Comparison(machines, tmp_path).to_dataframe("crossovers")
    assert dict(zip(frame["param_d"], frame["size"], strict=True)) == expected


def test_a_diff_has_the_values_in_order_and_as_data(machines):
    found = diff(*machines, *analyse([own_run(curves_at(100, 30, 3), "3")]))
    assert (
        re.findall(r"numpy (near\S+)", as_text(partial(diff_report.print_diff, full=True), found))
        == IN_ORDER
    )
    rows = csv.DictReader(io.StringIO(diff_report.to_csv(found)))
    assert {row["kernel"] for row in rows if row["param_d"] == "30"} == {"near[d=30]"}


def test_values_from_before_an_edit_are_left_out():
    (findings,) = analyse([own_run(curves_at(30)), own_run(curves_at(3), "2", digest="b")])
    assert list(findings.kernels) == ["near[d=3]"]


def test_a_value_that_a_backend_lacks_shows_its_status():
    curves = curves_at(3, 30) | {"cupy near[d=30]": lambda n: Status.FAILED}
    (table,) = parameter_tables(*analyse([own_run(curves)])).values()
    assert table.rows[1] == ["", "d=30", "failed", "failed"]


def test_a_variant_has_its_crossover_with_the_first_for_each_value():
    curves = curves_at(3, 30) | {f"numpy gram[d={d}]": lambda n: flat(n) / 2 for d in (3, 30)}
    table = parameter_tables(*analyse([own_run(curves, first="near")]))["gram", "float32"]
    assert [table.heads, *table.rows] == [
        ["backend", "value", "passes near"],
        ["numpy", "d=3", "between 512 and 2,048"],
        ["", "d=30", "between 64 and 128"],
    ]


def test_a_function_counts_once_in_the_overall_ranking():
    curves = curves_at(100, 3, 30)
    assert analyse([own_run(curves)])[0].overall == []
    curves |= curves_at(100, 3, function="f") | curves_at(100, 3, function="g")
    (overall,) = analyse([own_run(curves)])[0].overall
    assert list(overall.sizes) == ["f[d=100]", "g[d=100]", "near[d=100]"]
