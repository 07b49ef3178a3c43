"""A slow call gets no warm-up where that changes nothing, and a slower one is left out."""

from dataclasses import replace

import pytest
from fakes import Plain

from arraybench.kernels.registry import KERNELS
from arraybench.protocol import MeasureTime, Timing
from arraybench.results.model import Key
from arraybench.results.reader import read_run
from arraybench.runner.plan import Plan, expand
from arraybench.runner.skip_rules import SizeForecast, WarmUpRule
from arraybench.runner.sweep import run_sweep
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References

KEY = Key("numpy", "dot", "float32", 16, "resident")


@pytest.mark.parametrize(
    ("how", "warms_up", "next_size_warms_up"),
    [
        ({}, False, False),
        ({"cores": 4.0, "device": "gpu"}, False, True),
        ({"cores": 4.0}, True, True),
        ({"first_s": 0.11}, True, True),
        ({"first_s": 0.01, "seconds": 0.01}, True, True),
    ],
)
def test_which_calls_need_no_warm_up(how, warms_up, next_size_warms_up):
    rule, how = (
        WarmUpRule(),
        {"seconds": 0.1, "first_s": 0.102, "cores": 1.0, "device": "cpu"} | how,
    )
    timing = Timing(1, [how["seconds"]], how["cores"], first_call_s=how["first_s"])
    rule.observe(KEY, timing, how["device"])
    assert rule.warms_up(KEY) is warms_up
    assert rule.warms_up(KEY._replace(size=32), follows_a_smaller_size=True) is next_size_warms_up


def test_a_worker_that_has_loaded_nothing_still_warms_up(tmp_path):
    job = MeasureTime(KEY, validate=False, mutates=False, warms_up=False)
    fresh, prepared = (
        PointMeasurer(Plain(), References(tmp_path), lambda *phase: None) for _ in range(2)
    )
    prepared.precompile([KEY])
    assert fresh.measure_time(job).first_call_s > 0
    assert prepared.measure_time(job).first_call_s is None


def test_the_record_and_the_report_show_the_rounds(fake_plugins, cli, tmp_path):
    keys = expand(["slow-triad"], ["dot", "triad", "matmul"], ["float32"], sizes=[16])
    plan = Plan(keys, ceilings=False, commit="abc")
    run_sweep(plan, tmp_path / "run.jsonl")
    points = read_run(tmp_path / "run.jsonl").points
    assert {key.kernel: len(p.rounds) for key, p in points.items()} == {
        "dot": 5,
        "matmul": 5,
        "triad": 3,
    }
    assert "rounds of slow calls: 3" in cli("report run.jsonl --full").stdout


@pytest.mark.parametrize(
    ("kernel", "commit", "gpu", "limit_s"),
    [
        ("sort", "abc", "H100", 0.5),
        ("stencil_tuned", "abc", "H100", 0.5),
        ("sort", "abc", None, 0.05),
        ("sort", None, "H100", 0.05),
        ("loop", "abc", "H100", 0.02),
    ],
)
def test_under_asv_a_workload_goes_further_beside_a_gpu(kernel, commit, gpu, limit_s):
    plan = Plan((), commit=commit, machine=replace(Plan(()).machine, gpu=gpu))
    key = Key("numpy", kernel, "float32", 16, "resident")
    assert plan.call_limit_s(key) == pytest.approx(limit_s, rel=0.01)


@pytest.mark.parametrize("sizes_named", [False, True])
def test_a_size_for_gpus_is_measured_elsewhere_only_by_name(sizes_named):
    (size,) = KERNELS["softmax"].computation.gpu_sizes
    forecast = SizeForecast(Plan((), sizes_named=sizes_named), memory_bytes=10**12)
    forecast.gpu_backends = {"cupy"}
    ways = [("cupy", "resident"), ("cupy", "roundtrip"), ("numpy", "resident")]
    skips = [forecast.reason_to_skip(Key(b, "softmax", "float32", size, mode)) for b, mode in ways]
    assert [bool(skip) for skip in skips] == [False, not sizes_named, not sizes_named]
    assert all("--sizes" in skip.reason for skip in skips if skip)


def test_a_sweep_knows_which_backends_get_a_size_for_gpus(fake_plugins, tmp_path):
    (size,) = KERNELS["pairwise"].computation.gpu_sizes
    keys = expand(["numpy", "gpu"], ["pairwise"], ["float32"], ["resident"], [size])
    run_sweep(Plan(keys, rounds=1, ceilings=False), tmp_path / "run.jsonl")
    points = read_run(tmp_path / "run.jsonl").points
    assert ["only for data" in (points[key].reason or "") for key in keys] == [True, False]
