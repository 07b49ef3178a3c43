"""A report shows what each switch does, repeats no notice for it, and says if it lacks one."""

import json
import shlex
from dataclasses import replace

import pytest
from records import EDITS, SWITCHES, linear, make_run, own_run, with_edits, with_port

from arraybench.adapter.registry import switch_libraries
from arraybench.analysis.verdicts import analyse
from arraybench.report.code_listings import edit_listings
from arraybench.report.comparison import Comparison
from arraybench.report.conditions import cautions, library_words
from arraybench.report.export.formats import to_json, to_markdown
from arraybench.report.switches import missing_switch_commands, switch_tables
from arraybench.report.terminal.screen import to_text
from arraybench.report.unranked import unranked_words
from arraybench.results.model import ONLY_ON_A_GPU, Status
from arraybench.results.schedule import Schedule

SIZES = [1000, 2000, 4000]


def times(factor):
    return lambda n: factor * linear(n)


def always(status):
    return lambda n: status


def missing(*runs):
    return missing_switch_commands(*analyse(runs))


def test_the_registry_knows_each_switchs_library():
    assert switch_libraries() == {name: library for name, (library, _) in SWITCHES.items()}


def test_the_sizes_for_gpus_share_one_line():
    run = make_run({"numpy fft": linear, "numba fft": linear, "numpy sort": linear}, sizes=SIZES)
    for key in (key for key in run.points if key.size == SIZES[-1]):
        changes = {"status": Status.SKIPPED, "reason": ONLY_ON_A_GPU, "rounds": []}
        run.points[key] = replace(run.points[key], **changes)
    (findings,) = analyse([run])
    (line,) = unranked_words(findings.points.values(), findings)
    assert line.endswith(f"fft at 4,000, sort at 4,000: {ONLY_ON_A_GPU}")


def test_a_switch_is_shown_to_win_to_lose_or_not_to_apply():
    curves = {"numba dot": linear, "numba-parallel dot": times(12), "cupy dot": linear}
    curves |= {"cupy-fuse dot": always(Status.UNSUPPORTED), "cupy-graph dot": times(1 / 2)}
    (findings,) = analyse([make_run(curves, sizes=SIZES)])
    assert [row[1:] for row in switch_tables(findings)[0].rows] == [
        ["numba with parallel=True", "never faster; 12× slower at 4,000"],
        ["cupy with cupy.fuse", "cannot apply: see Not ranked"],
        ["cupy with a CUDA graph", "faster from 1,000 to 4,000; 2× faster at 4,000"],
    ]
    assert unranked_words(findings.points.values(), findings) == [
        "unsupported: cupy-fuse dot: some reason"
    ]


def test_a_switch_is_never_held_against_a_port():
    run = with_port(own_run({"numba f": linear, "numba-parallel f": times(2)}), "numba")
    assert switch_tables(*analyse([run])) == []


def test_a_switch_repeats_none_of_its_librarys_notices():
    curves = {f"{name} f": linear for name in ("numpy", "numba", "numba-parallel")}
    curves |= {f"{name} f": always(Status.SKIPPED) for name in ("cupy", "cupy-fuse", "cupy-graph")}
    run = with_edits(own_run(curves, sizes=SIZES), EDITS[:1], "numba")
    with_edits(run, EDITS, "numba-parallel")
    for name, info in run.backends.items():
        if name.startswith("cupy"):
            run.backends[name] = replace(info, device_name=None)
        elif name != "numpy":
            run.backends[name] = replace(info, versions={"numba": "1"}, caveat="rounds otherwise")
    (findings,) = analyse([run])
    assert unranked_words(findings.points.values(), findings) == ["skipped: cupy: some reason"]
    assert library_words(findings) == ["numba: numba 1"]
    assert cautions(findings) == ["numba rounds otherwise"]
    assert [(each.title, len(each.entries), each.note) for each in edit_listings(findings)] == [
        ("f runs on numba after 1 edit", 1, ""),
        ("f runs on numba-parallel after 2 edits", 1, "It also needs the edits for numba."),
    ]


def test_a_switchs_own_fault_is_never_hidden():
    curves = {"numba f": always(Status.FAILED), "numba-parallel f": always(Status.FAILED)}
    run = own_run(curves, sizes=[8])
    list(run.points.values())[-1].reason = "a race"
    (findings,) = analyse([run])
    assert (
        unranked_words(findings.points.values(), findings)[1] == "failed: numba-parallel f: a race"
    )


def test_every_format_has_one_line_for_the_switches_that_were_not_selected(tmp_path):
    curves = {"numpy dot": linear, "numba dot": linear, "numba tuned": linear, "cupy dot": linear}
    machines = analyse([make_run(curves | {"cupy-graph dot": linear}, sizes=SIZES)])
    command = (
        "arraybench run --backend numpy,cupy,cupy-fuse,cupy-graph,numba,numba-parallel "
        "--kernel dot,tuned --dtype float32 --mode resident"
    )
    notebook = Comparison(machines, tmp_path)._repr_html_()
    for report in (to_text(machines), to_markdown(machines), to_json(machines), notebook):
        assert report.count("This answer lacks cupy-fuse, numba-parallel, which") == 1
        assert command in report


def test_no_switch_is_missing_that_was_tried_or_has_nothing_to_add_to():
    tried = {"numba dot": linear, "numba-parallel dot": always(Status.UNSUPPORTED)}
    assert missing(make_run(tried)) == []
    assert missing(make_run({"numpy dot": linear, "cupy dot": always(Status.SKIPPED)})) == []
    assert missing(make_run({"numba tuned": linear, "cupy triad_tuned": linear})) == []
    assert missing(with_port(own_run({"numba f": linear}), "numba")) == []
    later = make_run({"numba-parallel dot": linear}, "2")
    assert missing(make_run({"numba dot": linear}), later) == []


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        (None, "--timeout 60"),
        ("its compilation did not fit the budget", "--timeout 60"),
        ("stopped after 60 s in its first call; raise the timeout", "--timeout 300"),
        ("too slow: predicted 2 s a call, over the limit of 1 s; raise the timeout", None),
    ],
)
def test_a_switch_that_ran_out_of_time_is_missing_but_a_slow_one_is_not(reason, ending):
    run = make_run({"numba dot": linear, "numba-parallel dot": linear}, sizes=SIZES)
    key, point = run.points.popitem()
    if reason:
        run.points[key] = replace(point, status=Status.SKIPPED, reason=reason)
    found = missing(run)
    assert [command.endswith(ending) for _, command in found] == [True] * bool(ending)
    assert all(words.startswith("This answer lacks times of numba-parallel") for words, _ in found)


def test_the_command_repeats_the_runs_variants_parameters_and_options():
    curves = {f"{b} {f}[d={d}]": linear for b in ("numpy", "numba") for f in "fg" for d in (3, 30)}
    run = own_run(curves, first="f", sizes=SIZES, rounds=3, threads_asked=2)
    run.schedule = Schedule("code", options={"sizes_named": True, "rounds_named": True})
    assert missing(run)[0][1] == (
        "arraybench compare mine.py:f mine.py:g --args n,d --param d=3,30 --backend "
        "numpy,numba,numba-parallel --dtype float32 --sizes 1000,2000,4000 --rounds 3 "
        "--timeout 60 --threads 2"
    )


def test_several_functions_do_not_become_variants_in_the_command():
    run = own_run({"numba f": linear, "numba g": linear}, sizes=SIZES)
    assert shlex.split(missing(run)[0][1])[2:5] == ["mine.py", "--kernel", "f,g"]
    run.header = replace(run.header, origin=replace(run.header.origin, file="Python"))
    assert missing(run)[0][1] == (
        "arraybench.compare([f, g], args=['n,d'], backend='numba,numba-parallel', "
        "dtype='float32', timeout=60)"
    )


def test_the_export_has_every_level():
    kernels = ("triad", "softmax", "sort")
    factors = {"numpy": 2, "numba": 4, "numba-parallel": 1}
    curves = {f"{name} {k}": times(factor) for name, factor in factors.items() for k in kernels}
    document = json.loads(to_json(analyse([make_run(curves, sizes=SIZES)])))
    assert [
        (row["level"], *row["winners"])
        for row in document["lower_level_winners"] + document["winners"]
        if row["computation"] == "sort"
    ] == [("as written", "numpy"), ("one switch", "numba-parallel")]
    numba = [row for row in document["overall"] if row["backend"] == "numba"]
    assert [(row["form"], row["place"], row["switches"]) for row in numba] == [
        ("written", 2, {}),
        ("switch", 1, {"parallel=True": 3}),
        ("tuned", 1, {"parallel=True": 3}),
    ]
