"""What is recorded beside a point's time is true, and an error there leaves the time."""

import json
from unittest.mock import Mock

import pytest

from arraybench.protocol import Timing
from arraybench.results.model import Key
from arraybench.runner.plan import Plan
from arraybench.runner.recorder import Recorder


def test_an_error_in_measuring_memory_is_reported_and_costs_no_worker(sweep, cli, fake_plugins):
    points = sweep(["no-memory"], [16, 32], rounds=2)
    reason = "RuntimeError: the allocator keeps no statistics"
    for point in points:
        assert (point.is_ranked, len(point.rounds), point.host_bytes) == (True, 2, None)
        assert point.errors == {"memory": reason}
    assert len({entry["pid"] for entry in fake_plugins()}) == 1
    done = cli("report run.jsonl --format json")
    exported = json.loads(done.stdout)
    assert (done.returncode, exported["points"][0]["errors"]) == (0, {"memory": reason})
    caution = f"no-memory has no memory figure at 2 of its points, whose times still hold: {reason}"
    assert caution in [each["words"] for each in exported["cautions"]]


def test_a_figure_of_the_wrong_type_leaves_the_record_readable(sweep):
    (point,) = sweep(["half-a-byte"], [16])
    assert point.is_ranked
    assert "the adapter gave a bad value" in point.errors["memory"]


@pytest.mark.slow
def test_errors_in_measuring_the_parts_and_the_power_are_recorded(sweep, fake_gpus):
    fake_gpus({})
    points = sweep(["no-parts"], [16], telemetry="full")
    errors = dict.fromkeys(("breakdown", "power"), "RuntimeError: the profiler is busy")
    assert [(p.is_ranked, p.window, p.errors) for p in points] == [(True, None, errors)] * 3


def test_a_first_call_is_not_cold_after_a_later_round_of_a_resumed_run():
    writer, timing = Mock(), Timing(1, [1e-3], first_call_s=0.1)
    recorder = Recorder(writer, Plan(()), Mock())
    recorder.samples(Key("jax-cpu", "dot", "float32", 16, "resident"), 2, timing)
    recorder.point(Key("jax-cpu", "dot", "float32", 32, "resident"), timing, None)
    assert writer.point.call_args.args[0].first_call_caches == "other-sizes"
