"""Reading the GPU, against a fake NVML."""

import json
import time

import pynvml
import pytest
from fake_nvml import SOUND
from fakes import Gpu

from arraybench.kernels.registry import KERNELS
from arraybench.results.reader import read_run
from arraybench.runner.plan import Plan, expand, telemetry_level
from arraybench.runner.sweep import run_sweep
from arraybench.system import gpu_counters
from arraybench.worker import power
from arraybench.worker.breakdown import issue_seconds, transfer_seconds
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.timing import Call
from arraybench.worker.validation.reference import make_inputs

BUSY = {"UtilizationRates": {"gpu": 90, "memory": 40}, "ComputeRunningProcesses": [1]}


@pytest.fixture
def report(cli, fake_plugins, tmp_path):
    """Measure one point on NumPy and on the fake GPU, and give the report."""

    def measure(options="", telemetry="basic"):
        keys = expand(["numpy", "gpu"], ["dot"], ["float32"], ["resident"], [64])
        plan = Plan(keys, rounds=2, ceilings=False, telemetry=telemetry)
        run_sweep(plan, tmp_path / "run.jsonl")
        return cli(f"report run.jsonl --full {options}")

    return measure


def on_gpu(run):
    (point,) = (point for key, point in run.points.items() if key.backend == "gpu")
    return point


@pytest.mark.parametrize(("mode", "copy_s"), [("roundtrip", Gpu.COPY), ("pinned", Gpu.PINNED_COPY)])
def test_each_leg_of_a_round_trip_is_timed_by_itself(mode, copy_s):
    gpu, kernel = Gpu(), KERNELS["dot"]
    operands = Operands(gpu, make_inputs(kernel.computation, "float32", 64, seed=0))
    function = gpu.compile("dot", kernel.function, "float32")
    resident = make_call(gpu, function, operands, "resident")
    gpu.wait(function(*resident.arguments))
    transfers = transfer_seconds(gpu, function, operands, mode, gpu.clock)
    assert transfers == pytest.approx((2 * copy_s, copy_s))
    assert issue_seconds(resident, gpu.clock) == pytest.approx(Gpu.LAUNCH)


def test_a_throttled_point_is_marked_and_still_ranked(report, fake_gpus, tmp_path):
    fake_gpus({"CurrentClocksEventReasons": 0x4 | 0x20, "ClockInfo": 900})
    done = report()
    point = on_gpu(run := read_run(tmp_path / "run.jsonl"))
    assert (point.is_ranked, point.throttle) == (True, ["heat", "power cap"])
    assert (point.gpu_state.sm_mhz, point.gpu_state.used_mib, point.window) == (900, 1024, None)
    assert [p.gpu_state for p in run.points.values() if p is not point] == [None]
    assert done.stdout.count("s†") == 1
    assert "throttled (heat, power cap) at 1 of the points" in done.stdout


def test_a_window_gives_the_energy_of_a_call(cli, report, fake_gpus, tmp_path):
    fake_gpus({})
    points = json.loads(report("--format json", "full").stdout)["points"]
    window = on_gpu(read_run(tmp_path / "run.jsonl")).window
    assert window.seconds > gpu_counters.UTILISATION_WINDOW_S
    assert window.watts == pytest.approx(300, rel=0.2)
    energies = {p["backend"]: p["joules_per_call"] for p in points}
    assert energies == {"numpy": None, "gpu": window.watts * window.seconds / window.calls}
    assert "energy a call" in cli("report run.jsonl --full").stdout
    assert ",joules_per_call,port,edits,queued_s\n" in cli("report run.jsonl --format csv").stdout


@pytest.mark.parametrize("counter", [[300, 0.4], [300, 5], None])
def test_no_energy_from_a_counter_that_is_too_slow_or_missing(fake_gpus, counter):
    (gpu,) = fake_gpus({"TotalEnergyConsumption": counter, **BUSY})
    window = power.measure_power(Call(time.sleep, (0.001,)), gpu)
    assert (window.joules_per_call, window.utilisation) == (None, 0.9)


@pytest.mark.slow
def test_a_busy_gpu_is_the_cause_and_has_no_energy(report, fake_gpus, tmp_path):
    fake_gpus(BUSY)
    found = json.loads(report("--explain --format json", "full").stdout)
    causes = {each["backend"]: each["cause"] for each in found["explanations"]}
    assert causes["gpu"] == "busy card" != causes["numpy"]
    assert any("GPU up to 90 % busy" in each["words"] for each in found["cautions"])
    window = on_gpu(read_run(tmp_path / "run.jsonl")).window
    assert (window.watts, window.utilisation) == (None, None)


def test_a_workers_own_work_passes_out_of_the_counter(fake_gpus, monkeypatch):
    (gpu,) = fake_gpus(BUSY)
    monkeypatch.setattr(gpu_counters, "sleep", lambda seconds: fake_gpus({}))
    assert gpu_counters.occupancy(gpu, 1).utilisation == 0


@pytest.mark.parametrize(
    ("gpu", "error", "option"),
    [
        ({}, pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, "full"),
        ({name: None for name in SOUND if name != "Name"}, None, "full"),
        ({"Name": "another maker's"}, None, "full"),
        ({}, None, "off"),
    ],
)
@pytest.mark.slow
def test_it_is_quiet_where_there_is_nothing_to_read(report, fake_gpus, gpu, error, option):
    fake_gpus(gpu, error=error)
    done = report("--format json", option)
    (point,) = (p for p in json.loads(done.stdout)["points"] if p["backend"] == "gpu")
    assert (done.returncode, point["status"]) == (0, "ok")
    assert {point[name] for name in ("sm_mhz", "throttle", "joules_per_call")} == {None}


def test_an_older_driver_has_another_name_for_throttling(fake_gpus):
    (gpu,) = fake_gpus({"CurrentClocksEventReasons": None, "CurrentClocksThrottleReasons": 0x80})
    assert gpu.throttle() == ["power brake"]


def test_the_level_comes_from_the_option_or_else_the_variable(cli, monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_TELEMETRY", " Full")
    assert (telemetry_level(), telemetry_level("OFF")) == ("full", "off")
    done = cli("run --telemetry on")
    assert (done.returncode, "choose from off, basic, full" in done.stderr) == (2, True)
