"""A long run gives its slow calls fewer rounds, and no warm-up where that changes nothing."""

import pytest
from fakes import Plain

from arraybench.protocol import MeasureTime, Timing
from arraybench.results.model import Key
from arraybench.results.reader import read_run
from arraybench.runner.plan import Plan, expand
from arraybench.runner.skip_rules import SlowCallRule
from arraybench.runner.sweep import run_sweep
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References

LONG, CORE = ["dot", "triad", "matmul"], ["dot", "loop", "matmul"]
KEY = Key("numpy", "dot", "float32", 16, "resident")


def observed(kernels, rounds=5, seconds=0.1, first_s=0.102, cores=1.0, device="cpu"):
    rule = SlowCallRule(Plan(expand(["numpy"], kernels), rounds=rounds))
    rule.observe(KEY, Timing(1, [seconds], cores, first_call_s=first_s), device)
    return rule


@pytest.mark.parametrize(("asked", "given"), [(1, 1), (2, 2), (3, 3), (5, 3), (9, 6)])
def test_rounds_of_a_slow_call(asked, given):
    assert observed(LONG, asked).rounds_of(KEY) == given
    assert observed(LONG, asked, seconds=0.001).rounds_of(KEY) == asked
    assert observed(CORE, asked).rounds_of(KEY) == asked


@pytest.mark.parametrize(
    ("kernels", "how", "warms_up"),
    [
        (LONG, {}, False),
        (LONG, {"cores": 4.0, "device": "gpu"}, False),
        (LONG, {"cores": 4.0}, True),
        (LONG, {"first_s": 0.11}, True),
        (LONG, {"first_s": 0.01, "seconds": 0.01}, True),
        (CORE, {}, True),
    ],
)
def test_which_calls_need_no_warm_up(kernels, how, warms_up):
    assert observed(kernels, **how).warms_up(KEY) is warms_up


def test_a_worker_that_has_loaded_nothing_still_warms_up(tmp_path):
    job = MeasureTime(KEY, validate=False, mutates=False, warms_up=False)
    fresh, prepared = (
        PointMeasurer(Plain(), References(tmp_path), lambda *phase: None) for _ in range(2)
    )
    prepared.precompile([KEY])
    assert fresh.measure_time(job).first_call_s > 0
    assert prepared.measure_time(job).first_call_s is None


def test_the_record_and_the_report_show_the_rounds(fake_plugins, cli, tmp_path):
    plan = Plan(expand(["slow-triad"], LONG, ["float32"], sizes=[16]), ceilings=False)
    run_sweep(plan, tmp_path / "run.jsonl")
    points = read_run(tmp_path / "run.jsonl").points
    assert {key.kernel: len(p.rounds) for key, p in points.items()} == {
        "dot": 5,
        "matmul": 5,
        "triad": 3,
    }
    assert "rounds of slow calls: 3" in cli("report run.jsonl").stdout
