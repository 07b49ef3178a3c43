"""The ranking over all workloads, what tuning buys, and verdicts on reduced precision."""

import json

import pytest
from records import linear, make_run, save

from arraybench.analysis.verdicts import analyse
from arraybench.report import labels
from arraybench.report.summary import overall_words, tuning_tables
from arraybench.results.model import Status

SHARED = ("triad", "softmax", "sort")


def times(factor, up_to=2**40):
    return lambda n: factor * linear(n) if n <= up_to else Status.SKIPPED


def curves(backend, *factors, kernels=SHARED, mode=""):
    return {f"{backend} {k} {mode}": times(f) for k, f in zip(kernels, factors, strict=True)}


def overall_of(*runs):
    return analyse(runs)[0].overall


def speedups(scores):
    return {name: (round(score.speedup, 3), score.place) for name, score in scores.items()}


def test_it_is_the_geometric_mean_over_the_kernels_that_all_have():
    run = make_run(
        curves("numpy", 1, 1, 1)
        | curves("numba", 1 / 8, 1, 1)
        | curves("cupy", 1 / 1000, 1 / 10, 10)
        | {"numpy fft": linear, "cupy fft": times(1e-6), "numba fft": lambda n: Status.UNSUPPORTED}
        | {"numba triad_tuned": times(1 / 8000)}
    )
    (overall,) = overall_of(run)
    assert speedups(overall.written) == {"cupy": (10, 1), "numba": (2, 2), "numpy": (1, 3)}
    assert speedups(overall.tuned) == {"numba": (20, 1), "cupy": (10, 2), "numpy": (1, 3)}
    assert "fft is left out: it is not ranked on numba." in overall_words(overall)


def test_a_kernel_counts_at_the_largest_size_that_all_have():
    growing = {"cupy sort": lambda n: 1e-6, "numba sort": times(1, up_to=4096)}
    run = make_run(
        curves("numpy", 1, 1, 1) | curves("numba", 1, 1, 1) | curves("cupy", 1, 1, 1) | growing
    )
    (overall,) = overall_of(run)
    assert overall.sizes == {"softmax": 2**20, "sort": 4096, "triad": 2**20}
    assert overall.written["cupy"].speedup == pytest.approx(4.096 ** (1 / 3))


def test_close_backends_share_a_place_but_a_chain_of_them_does_not():
    factors = {"numpy": 1, "numba": 0.93, "jax-cpu": 0.86}
    run = make_run({k: v for name, f in factors.items() for k, v in curves(name, f, f, f).items()})
    places = {name: score.place for name, score in overall_of(run)[0].written.items()}
    assert places == {"jax-cpu": 1, "numba": 1, "numpy": 3}


def test_each_mode_has_its_own_and_the_cpu_enters_both():
    run = make_run(
        curves("numpy", 1, 1, 1)
        | curves("cupy", 0.1, 0.1, 0.1)
        | curves("cupy", 4, 4, 4, mode="roundtrip")
    )
    assert {each.mode: speedups(each.written) for each in overall_of(run)} == {
        "resident": {"cupy": (10, 1), "numpy": (1, 2)},
        "roundtrip": {"numpy": (1, 1), "cupy": (0.25, 2)},
    }


def test_a_narrow_later_run_is_named_and_spoils_nothing():
    whole = make_run(curves("numpy", 1, 1, 1) | curves("numba", 2, 2, 2))
    narrow = make_run({"jax-cpu sort": linear, "numba sort": times(2)}, name="2")
    (overall,) = overall_of(whole, narrow)
    assert list(overall.written) == ["numpy", "numba"]
    assert "jax-cpu has too few of these kernels. It joins times across runs." in overall_words(
        overall
    )
    assert not overall_of(whole)[0].across_runs


def test_two_computations_or_one_backend_make_no_overall_ranking():
    core = ("dot", "vectorized", "matmul")
    both = curves("numpy", 1, 1, 1, kernels=core) | curves("numba", 1, 1, 1, kernels=core)
    assert overall_of(make_run(both)) == overall_of(make_run(curves("numpy", 1, 1, 1))) == []


def test_tf32_is_held_against_true_float32_and_never_ranked_with_it():
    given = curves("numpy", 1, 1, 1) | curves("cupy", 1, 1, 1)
    given |= {"numpy matmul": linear, "cupy matmul": times(2), "cupy matmul_tf32": times(0.1)}
    (findings,) = analyse([make_run(given)])
    found = [labels.verdict_words(v) for v in findings.verdicts if v.series.kernel == "matmul_tf32"]
    assert [text.partition("; ")[2] for text in found] == [
        "10× faster at 1,048,576 (against true float32)"
    ] * 2
    (ranking,) = (each for each in findings.rankings if each.computation == "matmul")
    assert [list(winner_range.winners) for winner_range in ranking.winner_ranges] == [["numpy"]]
    assert "matmul_tf32" not in overall_words(findings.overall[0])


def tuned_run():
    forms = {"numba triad_tuned": times(1 / 4), "numpy triad_tuned": linear}
    run = make_run(curves("numpy", 1, 1, 1) | curves("numba", 2, 1, 1) | forms)
    run.backends["numba"].tuned_forms.append("triad_tuned")
    for key, point in run.points.items():
        point.host_bytes = key.size * (12 if key.kernel == "triad_tuned" else 16)
    return run


def test_only_a_real_tuned_form_is_shown_as_one():
    (findings,) = analyse([tuned_run()])
    assert tuning_tables(findings)["float32"].rows == [
        ["numba triad", "1,048,576", "2.1 ms", "262 µs", "8×", "16.8 MB", "12.6 MB"]
    ]
    shown = {labels.label(s, findings) for s in findings.by_series() if s.kernel == "triad_tuned"}
    assert shown == {"numba", "numpy (plain)"}


def test_every_format_has_the_ranking_and_the_memory(cli, tmp_path):
    path = save(tuned_run(), tmp_path / "run.jsonl")
    for form in ("table", "markdown"):
        text = cli(f"report --format {form}", path).stdout
        for part in ("Overall, float32", "largest size that all have", "peak memory", "16.8 MB"):
            assert part in text
    found = json.loads(cli("report --format json", path).stdout)
    assert [(row["form"], row["backend"], row["place"]) for row in found["overall"]] == [
        *(("written", "numpy", 1), ("written", "numba", 2)),
        *(("tuned", "numba", 1), ("tuned", "numpy", 2)),
    ]
    assert (found["points"][0]["host_bytes"], found["points"][0]["device_bytes"]) == (256, None)
    assert cli("report --format csv", path).stdout.splitlines()[1].endswith(",256,,False,")


def test_a_group_of_kernels_selects_those_that_the_runs_have(cli, tmp_path):
    path = save(
        make_run({"numpy dot": linear, "numpy black_scholes": linear}), tmp_path / "r.jsonl"
    )

    def kernels(typed):
        points = json.loads(cli("report --format json --kernel", typed, path).stdout)["points"]
        return {point["kernel"] for point in points}

    assert kernels("Workloads") == kernels("Black-Scholes") == {"black_scholes"}
    assert (kernels("core"), kernels("all")) == ({"dot"}, {"dot", "black_scholes"})
