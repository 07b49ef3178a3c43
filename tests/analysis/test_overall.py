"""The ranking over all workloads, what tuning buys, and verdicts on reduced precision."""

import json

import pytest
from records import linear, make_run, save

from arraybench.analysis.effort import Level
from arraybench.analysis.verdicts import analyse
from arraybench.report import labels
from arraybench.report.summary import overall_table, overall_words, tuning_tables
from arraybench.results.model import Status

SHARED = ("triad", "softmax", "sort")


def times(factor, up_to=2**40):
    return lambda n: factor * linear(n) if n <= up_to else Status.SKIPPED


def curves(backend, *factors, kernels=SHARED, mode=""):
    return {f"{backend} {k} {mode}": times(f) for k, f in zip(kernels, factors, strict=True)}


def overall_of(*runs):
    return analyse(runs)[0].overall


def speedups(overall, level=Level.AS_WRITTEN):
    return {name: (round(s.speedup, 3), s.place) for name, s in overall.scores[level].items()}


def test_it_is_the_geometric_mean_over_the_kernels_that_all_have():
    run = make_run(
        curves("numpy", 1, 1, 1)
        | curves("numba", 1 / 8, 1, 1)
        | curves("cupy", 1 / 1000, 1 / 10, 10)
        | {"numpy fft": linear, "cupy fft": times(1e-6), "numba fft": lambda n: Status.UNSUPPORTED}
        | {"numba triad_tuned": times(1 / 8000)}
    )
    run.backends["numba"].tuned_forms.append("triad_tuned")
    (overall,) = overall_of(run)
    assert speedups(overall) == {"cupy": (10, 1), "numba": (2, 2), "numpy": (1, 3)}
    assert speedups(overall, Level.REWRITTEN) == {
        "numba": (20, 1),
        "cupy": (10, 2),
        "numpy": (1, 3),
    }
    assert "fft is left out: it is not ranked on numba." in overall_words(overall)


def launching(launch_s):
    return lambda n: launch_s + linear(n) / 10


def with_a_slow_sort(up_to, kernels=(*SHARED, "fft")):
    """The GPUs' sort is within its launch cost up to size 8,192, and Numba's stops at `up_to`."""
    given = {}
    for name, factor in {"numpy": 1, "numba": 2, "cupy": 0.1, "jax-gpu": 0.2}.items():
        given |= curves(name, *[factor] * len(kernels), kernels=kernels)
    slow = {"numba sort": times(2, up_to), "cupy sort": launching(1e-6)}
    return overall_of(make_run(given | slow))


def test_a_kernel_counts_at_the_largest_size_that_all_have_if_the_gpu_is_past_its_launch():
    (overall,) = with_a_slow_sort(up_to=16384)
    assert overall.sizes == {"fft": 2**20, "softmax": 2**20, "sort": 16384, "triad": 2**20}
    assert "launch" not in overall_words(overall)


def test_a_slow_library_never_holds_the_gpu_to_its_launch_cost():
    everyone, gpu, cpu = with_a_slow_sort(up_to=8192)
    assert list(everyone.sizes) == ["fft", "softmax", "triad"]
    assert speedups(everyone)["cupy"] == (10, 1)
    assert "a GPU is within its launch cost: sort (numba)." in overall_words(everyone)
    assert (gpu.reference, gpu.sizes["sort"], list(speedups(gpu))) == (
        "jax-gpu",
        2**20,
        ["cupy", "jax-gpu"],
    )
    assert (cpu.sizes["sort"], speedups(cpu)) == (8192, {"numpy": (1, 1), "numba": (0.5, 2)})


def test_it_says_so_where_slow_libraries_leave_too_few_kernels():
    everyone, *others = with_a_slow_sort(up_to=8192, kernels=SHARED)
    table = overall_table(everyone)
    assert (table.rows, [each.device for each in others]) == ([], ["gpu", "cpu"])
    assert "too few kernels" in table.title
    assert "sort (numba)" in table.note


@pytest.mark.parametrize(
    ("kernels", "start"), [(SHARED, "Even"), ((*SHARED, "fft"), "Left out, since even")]
)
def test_sizes_that_end_within_the_launch_cost_count_only_if_they_must(kernels, start):
    given = {"cupy sort": launching(1)}
    for name in ("numpy", "cupy"):
        given = curves(name, *[1] * len(kernels), kernels=kernels) | given
    (overall,) = overall_of(make_run(given))
    assert ("sort" in overall.sizes, len(overall.sizes)) == (start == "Even", 3)
    words = f"{start} at its largest size a GPU is within its launch cost: sort."
    assert words in overall_words(overall)


def test_each_level_has_a_library_once_with_its_best_switch_for_each_kernel():
    run = make_run(
        curves("numpy", 1, 1, 1)
        | curves("cupy", 1, 1, 1)
        | curves("cupy-fuse", 1 / 16, 5, 0.99)
        | curves("cupy-graph", 1 / 2, 0.99 / 4, 3)
        | curves("jax-gpu", 0.5, 0.5, 0.5)
        | {"cupy triad_tuned": times(1 / 128)}
    )
    run.backends["cupy"].tuned_forms.append("triad_tuned")
    table = overall_table(*overall_of(run))
    assert table.heads[1:6:2] == ["as written", "one switch", "rewritten"]
    assert {row[0]: [cell.partition(" (")[0] for cell in row[1:7]] for row in table.rows} == {
        "jax-gpu": ["2×", "1", "2×", "2", "2×", "2"],
        "cupy": ["1×", "2", "4×", "1", "8.1×", "1"],
        "numpy": ["1×", "2", "1×", "3", "1×", "3"],
    }
    assert {row[-1] for row in table.rows} == {"", "a CUDA graph (1), cupy.fuse (1)"}


@pytest.mark.parametrize(("substituted", "counted"), [(["sort"], 3), (SHARED, 4)])
def test_as_written_holds_no_substitute(substituted, counted):
    kernels = (*SHARED, "fft")
    run = make_run(
        curves("numpy", 1, 1, 1, 1, kernels=kernels) | curves("numba", 2, 2, 2, 2, kernels=kernels)
    )
    for key, point in run.points.items():
        point.substituted = key.backend == "numba" and key.kernel in substituted
    (overall,) = overall_of(run)
    assert len(overall.sizes) == counted
    assert ("numba" in speedups(overall)) == (counted == 3)
    assert ("no time as written: sort (numba)" in overall_words(overall)) == (counted == 3)
    assert speedups(overall, Level.REWRITTEN)["numba"] == (0.5, 2)


def test_close_backends_share_a_place_but_a_chain_of_them_does_not():
    factors = {"numpy": 1, "numba": 0.93, "jax-cpu": 0.86}
    run = make_run({k: v for name, f in factors.items() for k, v in curves(name, f, f, f).items()})
    places = {name: score.place for name, score in overall_of(run)[0].scores[0].items()}
    assert places == {"jax-cpu": 1, "numba": 1, "numpy": 3}


def test_each_mode_has_its_own_and_the_cpu_enters_both():
    run = make_run(
        curves("numpy", 1, 1, 1)
        | curves("cupy", 0.1, 0.1, 0.1)
        | curves("cupy", 4, 4, 4, mode="roundtrip")
    )
    assert {each.mode: speedups(each) for each in overall_of(run)} == {
        "resident": {"cupy": (10, 1), "numpy": (1, 2)},
        "roundtrip": {"numpy": (1, 1), "cupy": (0.25, 2)},
    }


def test_a_narrow_later_run_is_named_and_spoils_nothing():
    whole = make_run(curves("numpy", 1, 1, 1) | curves("numba", 2, 2, 2))
    narrow = make_run({"jax-cpu sort": linear, "numba sort": times(2)}, name="2")
    (overall,) = overall_of(whole, narrow)
    assert list(speedups(overall)) == ["numpy", "numba"]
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
        text = cli(f"report --full --format {form}", path).stdout
        for part in ("Overall, float32", "largest size that all have", "peak memory", "16.8 MB"):
            assert part in text
    found = json.loads(cli("report --format json", path).stdout)
    assert [(row["form"], row["backend"], row["place"]) for row in found["overall"]] == [
        *(("written", "numpy", 1), ("written", "numba", 2)),
        *(("tuned", "numba", 1), ("tuned", "numpy", 2)),
    ]
    assert (found["points"][0]["host_bytes"], found["points"][0]["device_bytes"]) == (256, None)
    assert cli("report --format csv", path).stdout.splitlines()[1].endswith(",256,,False,,")


def test_a_group_of_kernels_selects_those_that_the_runs_have(cli, tmp_path):
    path = save(
        make_run({"numpy dot": linear, "numpy black_scholes": linear}), tmp_path / "r.jsonl"
    )

    def kernels(typed):
        points = json.loads(cli("report --format json --kernel", typed, path).stdout)["points"]
        return {point["kernel"] for point in points}

    assert kernels("Workloads") == kernels("Black-Scholes") == {"black_scholes"}
    assert (kernels("core"), kernels("all")) == ({"dot"}, {"dot", "black_scholes"})
