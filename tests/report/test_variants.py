"""Several of a user's functions, as variants of one computation."""

import csv
import io
import json
import shlex
from dataclasses import replace

import pytest
from records import own_run

from arraybench.analysis.cost import Prices, compare_costs
from arraybench.analysis.verdicts import analyse
from arraybench.report.comparison import Comparison
from arraybench.report.conditions import cautions
from arraybench.report.export.formats import to_csv, to_json, to_markdown
from arraybench.report.extras import Extras
from arraybench.report.labels import title
from arraybench.report.narrowing import narrowing_command
from arraybench.report.rankings import ranking_tables
from arraybench.report.tables import verdict_tables
from arraybench.report.terminal.screen import to_text
from arraybench.report.unranked import unranked_words
from arraybench.report.variants import variants_of
from arraybench.results.model import FROM_PYTHON, Status

SIZES = [2**power for power in range(4, 15)]
# `gram` is level with `slow` at 180, and the GPU's `slow` with the CPU's at 1,500.
ON_NUMPY = {
    "numpy slow": lambda n: 1e-8 * n,
    "numpy gram": lambda n: 1.8e-6,
    "numpy buggy": lambda n: Status.WRONG,
}
ON_GPU = {"cupy slow": lambda n: 1.5e-5, "cupy gram": lambda n: 1e-2 / n**0.5 / 100}


def findings_of(curves, sizes=SIZES):
    (findings,) = analyse([own_run(curves, first="slow", sizes=sizes)])
    return findings


def crossovers(findings):
    rows = json.loads(to_json([findings]))["crossovers"]
    return {(row["backend"], row["kernel"], row["baseline"]): row for row in rows}


def test_variants_on_one_backend_have_a_crossover_and_a_ranking():
    findings = findings_of(ON_NUMPY)
    ((subject, row),) = crossovers(findings).items()
    assert subject == ("numpy", "gram", "first-variant")
    assert (row["low"], row["size"], row["high"], row["variant_of"]) == (128, 180, 256, "slow")
    (ranking,) = ranking_tables(findings)
    assert ranking.rows == [
        ["resident", "from 16 to 128", "slow on numpy"],
        ["", "from 256 to 16,384", "gram on numpy"],
    ]
    assert verdict_tables(findings) == []


def test_a_variant_is_set_against_the_first_on_its_own_backend_and_the_gpu_against_any():
    rows = crossovers(findings_of(ON_NUMPY | ON_GPU))
    assert rows["cupy", "gram", "first-variant"]["size"] == pytest.approx(44, abs=1)
    assert rows["cupy", "slow", "numpy"]["size"] == 1500
    assert rows["cupy", "slow", "best-cpu"]["outcome"] == "never"


def test_two_variants_of_one_backend_can_tie():
    findings = findings_of(ON_NUMPY | {"numpy twin": ON_NUMPY["numpy gram"]})
    last = json.loads(to_json([findings]))["winners"][-1]
    assert (last["tie"], last["variants"]) == (True, {"numpy": ["gram", "twin"]})
    assert variants_of(findings)[0].rankings().rows[-1][1:] == [
        "from 256 to 16,384",
        "tie: gram, twin",
    ]


def test_the_times_of_all_variants_are_side_by_side_and_a_wrong_one_is_named():
    lacking = {"numba slow": lambda n: Status.UNSUPPORTED, "numba gram": lambda n: 1e-6}
    (variants,) = variants_of(findings_of(ON_NUMPY | lacking))
    times = variants.times()
    assert times.title.endswith("at 16,384")
    assert [times.heads, *times.rows] == [
        ["backend", "slow", "gram", "buggy"],
        ["numba", "unsupported", "1 µs (160×)", "not measured"],
        ["numpy", "164 µs (1×)", "1.8 µs (91×)", "wrong"],
    ]
    assert "buggy is wrong" in times.note
    assert ["gram", "numba", "slow has no valid time to compare with"] in variants.verdicts().rows


def test_a_variant_that_is_wrong_everywhere_gets_one_line():
    curves = ON_NUMPY | {"numba buggy": lambda n: Status.WRONG, "cupy gram": lambda n: Status.WRONG}
    findings = findings_of(curves)
    assert unranked_words(findings.points.values(), findings) == [
        "wrong: buggy on numpy, numba: some reason",
        "wrong: cupy gram: some reason",
    ]


def test_every_format_has_the_crossover_between_variants(tmp_path):
    machines = [findings_of(ON_NUMPY)]
    result = Comparison(machines, tmp_path)
    for text in (to_text(machines), to_markdown(machines), result._repr_html_()):
        assert "passes it between 128 and 256; 91× faster" in text
    columns = ("variant_of", "first_variant_low", "first_variant_high")
    rows = csv.DictReader(io.StringIO(to_csv(machines)))
    assert {row["kernel"]: [row[name] for name in columns] for row in rows} == {
        "slow": ["slow", "", ""],
        "gram": ["slow", "128", "256"],
        "buggy": ["slow", "", ""],
    }


def test_costs_and_paybacks_are_between_backends_only():
    findings = findings_of(ON_NUMPY | ON_GPU)
    priced = {each.verdict.baseline for each in compare_costs(findings, Prices(1, 2))}
    document = json.loads(to_json([findings], Extras(explain=True)))
    assert priced == {row["baseline"] for row in document["paybacks"]} == {"numpy", "best-cpu"}
    assert any("Use gram on numpy" in row["words"] for row in document["explanations"])


def test_runs_with_another_first_variant_are_reported_apart():
    runs = [own_run(ON_NUMPY, "1", "slow"), own_run(ON_NUMPY, "2", "gram")]
    machines = analyse([*runs, own_run({"numpy buggy": lambda n: 1e-9}, "3")])
    assert list(map(title, machines)) == [
        "box, mine.py, no variants",
        "box, mine.py, slow and buggy against gram",
        "box, mine.py, gram and buggy against slow",
    ]
    assert [len(each.runs) for each in machines] == [1, 1, 1]


@pytest.mark.parametrize(("digest", "kernels"), [("a", {"slow", "gram"}), ("b", {"slow"})])
def test_a_run_of_the_first_alone_joins_the_variants_unless_the_code_was_edited(digest, kernels):
    pair = {name: ON_NUMPY[name] for name in ("numpy slow", "numpy gram")}
    alone = own_run({"numpy slow": pair["numpy slow"]}, "2", digest=digest)
    (findings,) = analyse([own_run(pair, "1", "slow"), alone])
    assert {key.kernel for key in findings.points} == kernels
    assert len(findings.rankings) == len(findings.verdicts) == len(kernels) - 1
    assert any("the code was edited" in line for line in cautions(findings)) == (digest == "b")


def test_the_narrowing_command_names_every_variant_and_the_value():
    curves = {f"{label}[d=3 k=0.5]": curve for label, curve in ON_NUMPY.items()}
    run = own_run(curves, first="slow", sizes=[16, 32, 2**12, 2**13])
    kernels = run.header.kernels
    kernels["gram[d=3 k=0.5]"] = replace(kernels["gram[d=3 k=0.5]"], target="new.py:gram")

    def command():
        (findings,) = analyse([run])
        return narrowing_command(findings.verdicts[0], findings)

    assert " ".join(shlex.split(command())[2:]).startswith(
        "mine.py:slow new.py:gram mine.py:buggy --args n,d --param d=3 --param k=0.5 --backend"
    )
    run.header = replace(run.header, origin=replace(run.header.origin, file=FROM_PYTHON))
    assert "([slow, gram, buggy], variants=True, args=['n,d'], param={'d': 3, 'k" in command()
