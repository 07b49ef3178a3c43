"""The advice on a script as exports and a figure, and `report` on its record."""

import csv
import io
import json

import pytest
from advised import (
    add_gain,
    checked,
    function,
    mostly_io,
    on_a_gpu,
    save_advised,
    script_run,
    too_short,
    with_page_faults,
    worth_porting,
)
from records import flat, linear, make_run, save

from arraybench.analysis.advice import advise
from arraybench.cli.reports import diff, report
from arraybench.errors import InputError
from arraybench.report.export.advice import to_csv, to_json, to_markdown
from arraybench.report.figure.script_bars import draw
from arraybench.results.script import Check, Ending
from arraybench.selection import RawSelection

ALL = RawSelection()


def document(run):
    return json.loads(to_json(advise(run)))


def test_json_has_the_prediction_and_each_function():
    found = document(worth_porting())
    script, (main, advect, project, _) = found["script"], found["functions"]
    assert (found["format"], found["machine"]["name"], script["library"]) == (1, "box", "numba")
    figures = [script[name] for name in ("seconds", "predicted_speedup", "upper_bound")]
    assert figures == pytest.approx([20, 4, 10])
    assert not {"measured_seconds", "measured_speedup", "results_agree"} & script.keys()
    assert (main["outcome"], main["backends"]) == ("calls-ported", [])
    assert (advect["backend"], advect["share"], advect["reason"]) == ("numba", 0.6, None)
    assert (advect["gain"], advect["edits"][0]["line"]) == (pytest.approx(24), 12)
    assert project["backends"][1]["reason"] == "unsupported: it cannot trace line 14"
    assert found["libraries"][0]["compile_seconds"] == pytest.approx(0.75)
    assert [each["activity"] for each in found["rest"]] == ["io", "code", "imports"]


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"seconds": 4.0}, [4, 5, True]),
        ({"problem": "it differs"}, [None, None, False]),
        ({"ending": Ending.FAILED}, [None, None, True]),
    ],
)
def test_json_has_a_measured_speed_up_only_from_a_sound_check(check, expected):
    script = document(checked(worth_porting(), **check))["script"]
    assert [
        script[k] for k in ("measured_seconds", "measured_speedup", "results_agree")
    ] == expected


def test_json_has_the_seconds_of_page_faults():
    assert document(with_page_faults(0.05, 0.04))["script"]["page_fault_seconds"] == pytest.approx(
        3
    )
    assert document(worth_porting())["script"]["page_fault_seconds"] == 0


def test_json_has_speed_ups_of_one_where_nothing_changes():
    run = too_short()
    run.check = Check("numpy", run.script.seconds, 1.0)
    script = document(run)["script"]
    assert (script["library"], script["predicted_speedup"]) == (None, 1)
    assert (script["measured_speedup"], script["results_agree"]) == (1, None)


def test_csv_has_a_row_for_each_function_and_backend():
    rows = list(csv.DictReader(io.StringIO(to_csv(advise(worth_porting("=f"))))))
    assert [(row["function"], row["backend"]) for row in rows[:4]] == [
        ("main", ""),
        *(("'=f", name) for name in ("numba", "jax-cpu", "cupy")),
    ]
    assert len(rows) == 10
    assert [row["function"] for row in rows if row["advised"] == "True"] == ["'=f", "project"]


def test_markdown_escapes_the_users_text():
    text = to_markdown(advise(worth_porting("<b>|f")))
    assert text.startswith("## Port main.py to numba")
    assert r"| \<b\>\|f | 60 % |" in text
    assert "<b>" not in text


def nested():
    paths = {"outer": 8.0, "outer inner": 6.0, "inner": 1.0}
    run = script_run(10.0, function("outer", 8.0), function("inner", 7.0), paths=paths)
    add_gain(run, "numba", "outer", 8, compile_s=0.5)
    return add_gain(run, "jax-cpu", "inner", 7)


@pytest.mark.parametrize(
    ("run", "bars"),
    [
        (nested, [[2, 7, 1], [1, 1, 1, 0.5], [2, 1, 1]]),
        (on_a_gpu, [[5, 4, 1], [0.1, 0.1, 1, 1, 0.2]]),
        (mostly_io, [[8, 1, 0.6, 0.4]]),
    ],
)
def test_the_figures_bars_count_each_second_once(run, bars):
    (axes,) = draw(advise(run())).axes
    parts = [each for each in axes.patches if each.get_fill() and each.get_width() > 1e-9]
    found = [
        [each.get_width() for each in parts if round(each.get_center()[1]) == row]
        for row in range(len(axes.get_yticks()))
    ]
    assert found == [pytest.approx(bar) for bar in bars]


def test_the_figure_states_the_answer_and_marks_the_measured_time():
    figure = draw(advise(checked(worth_porting())))
    (axes,) = figure.axes
    assert figure.get_suptitle().startswith("Port main.py to numba: measured 3.6× faster")
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[5.5, 1]]]
    assert axes.texts[1].get_text() == "5 s predicted (4×)\n5.5 s measured (3.6×)"


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.csv", "a.md", "a.html", "a.svg"])
@pytest.mark.parametrize("run", [mostly_io, lambda: checked(worth_porting())])
def test_report_shows_a_record_of_advise_in_every_format(tmp_path, run, name):
    record = save_advised(run(), tmp_path / "run.jsonl")
    assert report([record], ALL, None, tmp_path / name) == 0
    assert "main.py" in (tmp_path / name).read_text("utf-8")


def test_report_and_diff_pass_over_records_of_advise_among_others(tmp_path, capsys):
    save(make_run({"numpy dot": linear, "cupy dot": flat}), tmp_path / "1.jsonl")
    record = save_advised(worth_porting(name="2"), tmp_path / "2.jsonl")
    note = f"passed over: 1 record of `advise`; to show it: arraybench report {record}\n"
    report([tmp_path], ALL, "json", None)
    out, err = capsys.readouterr()
    assert ({point["kernel"] for point in json.loads(out)["points"]}, err) == ({"dot"}, note)
    assert diff(str(tmp_path), str(tmp_path), ALL, "json", None, False) == 0
    out, err = capsys.readouterr()
    assert ("advect" in out, err) == (False, note)


def test_report_shows_the_newest_if_all_records_are_of_advise(tmp_path, capsys):
    save_advised(worth_porting(name="2"), tmp_path / "a.jsonl")
    save_advised(mostly_io(), tmp_path / "b.jsonl")
    report([tmp_path], ALL, None, None)
    out, err = capsys.readouterr()
    assert out.startswith("Port main.py to numba")
    assert "Run 2 is the newest of 2 records" in err


def test_what_a_record_of_advise_cannot_do_is_refused(tmp_path):
    record = save_advised(worth_porting(), tmp_path / "run.jsonl")
    with pytest.raises(InputError, match="shown whole"):
        report([record], RawSelection(backend="numba"), None, None)
    with pytest.raises(InputError, match="cannot be compared"):
        diff(str(record), str(record), ALL, None, None, False)
