"""No report passes off a translated or a ported time as that of the code as it is."""

import csv
import io
import json
from dataclasses import replace
from functools import partial

import pytest
from records import EDITS, flat, linear, own_run, save, with_edits, with_port

from arraybench.analysis.diff import diff
from arraybench.analysis.verdicts import analyse
from arraybench.report import diff as diff_report
from arraybench.report.code_listings import code_listings
from arraybench.report.comparison import Comparison
from arraybench.report.export.formats import to_csv, to_json, to_markdown
from arraybench.report.extras import Extras
from arraybench.report.terminal.screen import as_text, to_text
from arraybench.results.model import Status
from arraybench.results.quoted_lines import BlockingLine
from arraybench.results.reader import read_run

SIZES = [1000, 2000, 4000]


def faster(factor):
    return lambda n: linear(n) / factor


def translated_run(name="1"):
    curves = {"numpy f": linear, "numba f": faster(2), "jax-cpu f": faster(14)}
    run = with_port(own_run(curves | {"jax-gpu f": faster(7)}, name, sizes=SIZES), "numba")
    return with_edits(with_edits(run, EDITS, "jax-cpu"), EDITS, "jax-gpu")


def without_translation(run):
    run.header = replace(run.header, translates=False)
    return run


@pytest.fixture(scope="module")
def machines():
    return analyse([translated_run()])


def test_a_record_has_each_edit_once_and_gives_it_back(tmp_path):
    path = save(run := translated_run(), tmp_path / "run.jsonl")
    assert path.read_text().count("it cannot assign") == 1
    read = read_run(path).points
    assert all((read[k].edits, read[k].port) == (p.edits, p.port) for k, p in run.points.items())


def test_verdicts_rankings_and_paybacks_name_the_effort_on_either_side(machines):
    text = to_text(machines, Extras(explain=True))
    assert "14× faster at 4,000, after 2 edits" in text
    assert "2× faster at 4,000, with a port" in text
    assert "7× faster at 4,000, after 2 edits (against numba with a port)" in text
    assert "with a port (against jax-cpu after 2 edits)" in text
    assert "from 1,000 to 4,000   jax-cpu (after 2 edits)" in text
    assert "best-cpu includes jax-cpu after 2 edits, numba with a port." in text
    assert "2× slower than best-cpu (jax-cpu, after 2 edits), after 2 edits" in text


def test_the_edits_are_listed_once_and_keep_their_spelling(machines, tmp_path):
    code = ["- a[0] = b * c * d", "+ a = put(", "+     a, 0)"]
    text, markdown = to_text(machines), to_markdown(machines)
    for report in (text, markdown):
        assert report.count("f runs on jax-cpu, jax-gpu after 2 edits") == 1
        assert report.count(f"+ {EDITS[1].replacement}\n") == 1
    assert "\n    ".join(["mine.py, line 3: it cannot assign", *code]) in text
    assert "\n".join(["```diff", *code, "```"]) in markdown
    assert "````diff\n- if a < b:" in markdown
    notebook = Comparison(machines, tmp_path)._repr_html_()
    assert "\n".join(code) in notebook
    assert "&lt;b&gt;```" in notebook


def test_the_exports_have_edits_and_ports(machines):
    document = json.loads(to_json(machines))
    expected = {"numpy": (0, False), "numba": (0, True), "jax-cpu": (2, False)}
    for name in ("points", "crossovers", "paybacks"):
        found = {row["backend"]: (len(row["edits"]), row["port"]) for row in document[name]}
        assert all(found[backend] == expected.get(backend, (2, False)) for backend in found)
    assert document["points"][-1]["edits"][0] == vars(EDITS[0])
    assert [edit["backend"] for edit in document["winners"][0]["edits"]] == ["jax-cpu"] * 2

    rows = {row["backend"]: row for row in csv.DictReader(io.StringIO(to_csv(machines)))}
    assert list(rows["numba"].items())[-3:-1] == [("port", "True"), ("edits", "")]
    assert rows["jax-cpu"]["edits"].startswith("mine.py, line 3: a[0] = b * c * d → a = put(\n")


def test_no_line_of_a_replacement_is_a_formula():
    edit = replace(EDITS[0], replacement="a = 1\n@njit\ndef f(): pass")
    run = with_edits(own_run({"numba f": linear}, sizes=[8]), [edit], "numba")
    assert "\n'@njit\n" in to_csv(analyse([run]))


def test_an_edit_that_only_some_points_need_says_which():
    run = with_edits(own_run({"jax-cpu f": linear}, sizes=SIZES), EDITS[:1], "jax-cpu")
    for size in SIZES[1:]:
        edit = replace(EDITS[1], replacement=f"loop({size})")
        with_edits(run, [edit], "jax-cpu", lambda key, size=size: key.size == size)
    (listing,) = code_listings(*analyse([run]))
    assert [entry.words for entry in listing.entries] == [
        "it cannot assign",
        "it cannot branch (only from size 2,000) (shown for float32 at size 4,000)",
    ]
    assert listing.entries[1].code[1:] == (("+", "loop(4000)"),)


def test_variants_parameters_and_the_overall_ranking_name_the_effort():
    curves = {"numpy f": linear, "numpy g": faster(2), "numba f": faster(3), "numba g": faster(9)}
    run = own_run(curves, first="f", sizes=SIZES)
    text = to_text(analyse([with_edits(run, EDITS[:1], "numba", lambda key: key.kernel == "f")]))
    assert "3× faster at 4,000 (against f on numba after 1 edit)" in text
    assert "(3×), after 1 edit" in text
    assert "g on numba (after" not in text

    for names, words in ((["f[d=1]", "f[d=2]"], "always, after 2 edits"), ("fgh", "), after 2")):
        curves = {f"numpy {f}": linear for f in names} | {f"numba {f}": faster(3) for f in names}
        assert words in to_text(analyse([with_edits(own_run(curves, sizes=SIZES), EDITS, "numba")]))


def test_blocking_lines_are_listed_with_why_there_may_be_more():
    run = own_run({"numba f": lambda n: Status.UNSUPPORTED}, sizes=SIZES)
    for point in run.points.values():
        point.blockers = [
            BlockingLine("", n, f"x = fft({n})", "no FFT", "do without") for n in (2, 4)
        ]
        point.blockers_unfinished = "time ran out"
    text = to_text(machines := analyse([run]))
    assert text.count("f is blocked on numba by at least 2 lines") == 1
    assert "line 4: no FFT; do without\n      x = fft(4)\n" in text
    assert "cut short: time ran out" in text
    assert len(json.loads(to_json(machines))["points"][0]["blockers"]) == 2


def test_runs_with_and_without_translation_are_reported_apart():
    plain = without_translation(
        own_run({"numpy f": linear, "numba f": flat}, "2", sizes=[8, 10**6])
    )
    off, on = analyse([translated_run(), plain])
    assert (off.runs, len(on.points)) == ([plain], 12)
    assert "run 2 has --no-translate, so it is reported separately" in to_text([on])
    (command,) = {row["narrow_with"] for row in json.loads(to_json([off]))["crossovers"]}
    assert "--no-translate" in command


def test_a_diff_says_that_the_effort_or_the_flag_changed(machines):
    plain = without_translation(own_run({"numpy f": linear, "jax-cpu f": linear}, "2", sizes=SIZES))
    found = diff(*machines, *analyse([plain]))
    text = " ".join(as_text(partial(diff_report.print_diff, full=True), found).split())
    assert "jax-cpu f float32 ran after 2 edits, and now runs as it is." in text
    assert "Only one side ran with --no-translate" in text
    row = json.loads(diff_report.to_json(found))["points"][-1]
    assert (len(row["old_edits"]), row["new_edits"]) == (2, [])
