"""Every ranking is by level of effort: as written, one switch, rewritten."""

from records import EDITS, add_ceilings, flat, linear, make_run, own_run, with_edits, with_port

from arraybench.analysis.baselines import verdicts_of
from arraybench.analysis.effort import level_of
from arraybench.analysis.explain.explanation import explain
from arraybench.analysis.verdicts import analyse
from arraybench.report.advice import gpu_advice
from arraybench.report.labels import verdict_words
from arraybench.report.provisional import provisional_lines
from arraybench.report.rankings import ranking_tables
from arraybench.report.reasons import comparison_words, remedy_words
from arraybench.report.tables import verdict_tables
from arraybench.results.model import Status

TOP = 2**20


def times(factor, fixed_s=0.0):
    return lambda n: fixed_s + factor * linear(n)


def table_of(run):
    (table,) = ranking_tables(*analyse([run]))
    return table


def levels(run):
    return {
        f"{key.backend} {key.kernel}": level_of(point, run.backends, run.header.kernels).words
        for key, point in run.points.items()
    }


def test_the_level_of_a_built_in_kernel():
    expected = {
        "numba triad": "as written",
        "numba-parallel triad": "one switch",
        "numba triad_tuned": "rewritten",
        "numpy triad_tuned": "as written",
        "cupy tuned": "rewritten",
        "torch-cpu softmax": "rewritten",
    }
    run = make_run(dict.fromkeys(expected, linear), sizes=[8])
    run.backends["numba"].tuned_forms.append("triad_tuned")
    for key, point in run.points.items():
        point.substituted = key.backend == "torch-cpu"
    assert levels(run) == expected


def test_a_port_is_rewritten_but_neither_an_edit_nor_a_functions_name_is():
    expected = {
        "numba tuned": "rewritten",
        "numba-parallel tuned": "one switch",
        "jax-cpu tuned": "as written",
    }
    run = with_port(own_run(dict.fromkeys(expected, linear), sizes=[8]), "numba")
    assert levels(with_edits(run, EDITS, "jax-cpu")) == expected


def test_each_level_has_its_own_winners_and_includes_the_levels_below():
    run = make_run(
        {
            "numpy triad": times(1),
            "numpy triad_tuned": times(0.5),
            "numba triad": times(2),
            "numba-parallel triad": times(0.1, 5e-6),
            "numba triad_tuned": times(0.01, 2e-5),
        }
    )
    run.backends["numba"].tuned_forms.append("triad_tuned")
    assert [row[1:] for row in table_of(run).rows] == [
        ["as written", "from 16 to 1,048,576", "numpy"],
        ["one switch", "from 16 to 4,096", "numpy"],
        ["", "from 8,192 to 1,048,576", "numba with parallel=True"],
        ["rewritten", "from 16 to 4,096", "numpy"],
        ["", "from 8,192 to 131,072", "numba with parallel=True"],
        ["", "from 262,144 to 1,048,576", "numba (triad_tuned)"],
    ]


def test_a_library_does_not_tie_with_its_own_switch_and_takes_one_only_for_a_gain():
    curves = {"numpy dot": times(9), "cupy dot": times(1), "cupy-graph dot": times(0.97)}
    assert table_of(make_run(curves | {"cupy-fuse dot": times(3)})).rows == [
        ["resident", "as written", "from 16 to 1,048,576", "cupy"],
        ["", "one switch", "", "as above"],
    ]


def test_a_ranking_with_one_level_has_no_column_for_it():
    assert table_of(make_run({"numpy dot": linear, "cupy dot": flat})).heads == [
        "mode",
        "sizes",
        "fastest",
    ]


def test_a_port_or_a_substitute_wins_only_as_rewritten():
    curves = {"numpy softmax": times(4), "jax-cpu softmax": times(2), "numba softmax": times(1)}
    substituted = make_run(curves)
    for key, point in substituted.points.items():
        point.substituted = key.backend == "numba"
    runs = {"a port": with_port(own_run(curves), "numba"), "a substituted primitive": substituted}
    for how, run in runs.items():
        table = table_of(run)
        assert [row[1::2] for row in table.rows] == [
            ["as written", "jax-cpu"],
            ["rewritten", f"numba (with {how})"],
        ]
        assert table.note == "Not timed as written, so ranked only with more effort: numba."


def test_variants_are_ranked_by_level_within_each_library():
    curves = {"numba f": times(4), "numba g": times(2), "numba-parallel f": times(1)}
    (findings,) = analyse([own_run(curves | {"numba-parallel g": times(3)}, first="f")])
    (ranking,) = findings.variant_rankings
    assert [(each.backend, each.winner_ranges[0].variants) for each in ranking.by_level] == [
        ("numba", {"numba": ["g"]}),
        ("numba", {"numba-parallel": ["f"]}),
    ]


def test_a_tuned_form_must_beat_the_switches_to_win_its_own_ranking():
    curves = {"numpy tuned": times(4), "cupy tuned": times(2), "cupy-graph dot": times(1)}
    (findings,) = analyse([make_run(curves)])
    (ranking,) = (each for each in findings.kernel_rankings if each.kernel == "tuned")
    assert [each.winners for each in ranking.winner_ranges] == [{"cupy-graph": "dot"}]


SWITCHED = {
    "numpy triad": times(8),
    "numba triad": times(8),
    "numba-parallel triad": times(2),
    "cupy triad": times(1),
    "cupy-fuse triad": times(1 / 8),
    "cupy-graph triad": times(1 / 2),
    "torch-gpu triad": times(1 / 2),
    "torch-gpu-compile triad": times(4),
}


def test_best_cpu_includes_the_other_libraries_switches_and_names_them():
    verdicts = (each for each in verdicts_of(make_run(SWITCHED)) if each.baseline == "best-cpu")
    words = {each.series.backend: verdict_words(each).partition("; ")[2] for each in verdicts}
    assert words["cupy"] == "2× faster at 1,048,576 (against numba with parallel=True)"
    assert words["numba-parallel"] == "4× faster at 1,048,576"
    assert words["numba"] == "no clear difference at 1,048,576"


def test_only_a_librarys_best_switch_leads():
    run = make_run(SWITCHED)
    last = sorted(verdicts_of(run), key=lambda verdict: verdict.priority)[-4:]
    assert {each.series.backend for each in last} == {"cupy-graph", "torch-gpu-compile"}
    (findings,) = analyse([run])
    assert [row[0] for row in verdict_tables(findings)[0].rows] == [
        *("numba", "numba with parallel=True"),
        *("cupy resident", "cupy resident with cupy.fuse", "torch-gpu resident"),
    ]
    assert [line.partition(":")[0].strip() for line in provisional_lines(run)[2:]] == [
        *("cupy with cupy.fuse", "torch-gpu", "numba with parallel=True")
    ]
    assert [each.backend for each in gpu_advice(findings)] == ["cupy with cupy.fuse"]
    alone = findings.narrowed(lambda key: key.backend == "cupy-graph")
    assert len(verdict_tables(alone)[0].rows) == 1


def test_a_switch_is_not_outdone_by_a_port_or_where_it_alone_runs():
    curves = {"numpy f": times(4), "numba f": times(1), "numba-parallel f": times(2)}
    refused = own_run(curves | {"numba f": lambda n: Status.UNSUPPORTED})
    for run in (with_port(own_run(curves), "numba"), refused):
        assert not any(verdict.is_outdone for verdict in verdicts_of(run))


def test_an_explanation_says_which_switch_to_add_or_leave_out():
    (findings,) = analyse([make_run(SWITCHED, sizes=[TOP])])
    found = {each.point.key.backend: each for each in explain(findings)}
    advice = {name: remedy_words(each)[0].partition(":")[0] for name, each in found.items()}
    assert advice["cupy"] == "Add cupy.fuse"
    assert advice["cupy-graph"] == "Use cupy.fuse in place of a CUDA graph"
    assert advice["torch-gpu-compile"] == "Leave out torch.compile"
    assert advice["torch-gpu"] == "Use triad on cupy with cupy.fuse"
    assert comparison_words(found["cupy"]).endswith("best-cpu (numba with parallel=True)")


def test_a_switch_is_explained_by_its_librarys_ceilings():
    run = make_run({"cupy dot": linear, "cupy-graph dot": linear}, sizes=[TOP])
    found = explain(*analyse([add_ceilings(run, "cupy", latency=2e-5)]))
    assert [each.parts.launch for each in found] == [2e-5, 2e-5]
