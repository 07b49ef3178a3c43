"""Needs a real GPU. JAX runs only in child processes, since it keeps most of the memory."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import checks
import numpy as np
import ordinary
import pytest
from own import measure_own

from arraybench.analysis.verdicts import analyse
from arraybench.kernels.registry import KERNELS
from arraybench.results.reader import read_run
from arraybench.system.cpu import usable_cores
from arraybench.system.metadata import describe_machine
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.timing import time_calls
from scripts.targets.diagnosis import busy_gpu

SUPPORT = Path(checks.__file__).parent
pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def cupy_backend(opened):
    return opened("cupy")


@pytest.fixture
def with_torch():
    if not find_spec("torch"):
        pytest.skip("needs the extra torch")


@pytest.mark.usefixtures("with_torch")
def test_the_built_in_adapters_conform(cli):
    done = cli("doctor --backend cupy,jax-gpu,torch-gpu,jax-gpu-eager")
    print(done.stdout)
    assert (done.returncode, done.stdout.count("\n  ok ")) == (0, 4 * 5)


def test_the_doctor_notices_a_real_adapter_that_never_waits(cli, fake_plugins):
    done = cli("doctor --backend never-waits")
    assert (done.returncode, done.stdout.count("\n  ok ")) == (1, 4), done.stdout
    assert "wrong   waiting" in done.stdout


@pytest.mark.usefixtures("with_torch")
def test_every_kernel_and_ceiling_in_every_mode_on_torch_and_without_jit(cli, tmp_path):
    selection = "--backend torch-gpu,jax-gpu-eager --sizes 17 --quick --format json"
    found = json.loads(cli(f"run {selection} --output run.jsonl").stdout)
    assert [p for p in found["points"] if p["status"] != "ok"] == []
    assert len(found["points"]) == (3 + 2) * 11
    assert [each for each in read_run(tmp_path / "run.jsonl").readings if each.reason] == []


@pytest.mark.usefixtures("with_torch")
def test_ports_that_work_on_the_host_or_in_tf32_are_caught(cli):
    selection = "--backend cupy,jax-gpu,torch-gpu --dtype float32 --quick --format json"
    done = cli(f"compare {selection}", SUPPORT / "gpu_ports.py")
    expected = {
        "honest": ("ok", ""),
        "mixed_outputs": ("ok", ""),
        "stays_on_the_host": ("wrong", "the result was on the cpu"),
        "goes_there_and_back": ("wrong", "it works on the host"),
        "hides_it_better": ("wrong", "it works on the host"),
        "product": ("inaccurate", "TF32"),
    }
    points = json.loads(done.stdout)["points"]
    assert len(points) == (3 + 2 + 3) * len(expected)
    for point in points:
        status, named = expected[point["kernel"]]
        assert (point["status"], named in (point["reason"] or "")) == (status, True), point[
            "reason"
        ]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["cupy", "torch-gpu"])
def test_ordinary_code_in_every_mode(opened, tmp_path, name):
    backend, missed = opened(name), []
    for function in (*ordinary.EVERYWHERE, *ordinary.LIMITS):
        is_limit = name.partition("-")[0] in ordinary.LIMITS.get(function, ())
        for mode in backend.modes:
            args = ordinary.ARGS[function.__name__]
            reply = measure_own(backend, name, tmp_path, function, args, mode=mode)
            if reply.status != ("unsupported" if is_limit else "ok"):
                missed.append((function.__name__, mode, reply.status, reply.reason))
    assert missed == []


def test_every_kernel_and_ceiling_in_every_mode_with_cupy_after_jax(cli, tmp_path):
    threads = max(1, usable_cores() - 1)
    selection = f"--backend jax-gpu,cupy --sizes 17 --threads {threads} --quick --format json"
    found = json.loads(cli(f"run {selection} --output run.jsonl", CUPY_TF32="1").stdout)
    assert [p for p in found["points"] if p["status"] != "ok" or not p["share"]] == []
    assert len(found["points"]) == (2 + 3) * 11
    assert [each for each in read_run(tmp_path / "run.jsonl").readings if each.reason] == []
    assert len(found["ceilings"]) == 2 + 3 + 4
    for backend in found["runs"][0]["backends"]:
        assert backend["versions"].keys() >= {"cuda", "cublas"}


def test_an_adapter_that_never_waits_is_flagged(sweep, tmp_path):
    sweep(["never-waits"], [8, 2048], "matmul", ceilings=True)
    points = analyse([read_run(tmp_path / "run.jsonl")])[0].points
    reasons = [point.reason for key, point in points.items() if key.mode == "resident"]
    assert [reason[:16] for reason in reasons] == ["impossible speed"] * 2


def test_a_write_to_a_large_input_on_the_device_is_noticed(sweep):
    points = sweep(["scribbles-on-gpu"], [4096, 65_536])
    resident = [(p.status, p.mutates) for p in points if p.key.mode == "resident"]
    assert resident == [("ok", False), ("ok", True)]


def test_the_machine_record_names_the_gpu():
    machine = describe_machine()
    assert machine.gpu
    assert machine.gpu_driver


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cupy_tuned_at_any_length_and_alignment(cupy_backend, dtype):
    lengths = [*range(40), 511, 512, 513, 2047, 2049, 4096, 4097, 100_003, 5_000_011]
    checks.tuned_is_exact(cupy_backend, dtype, lengths)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", checks.TUNED_SHAPES)
def test_cupy_tuned_workloads_at_any_shape_and_alignment(cupy_backend, name, dtype):
    checks.tuned_form_agrees_with_numpy(cupy_backend, name, dtype)


@pytest.mark.parametrize("name", ["cupy", "torch-gpu"])
def test_memory_on_the_device(opened, name):
    checks.blow_up_is_measured(opened(name), fused=False)


@pytest.mark.usefixtures("with_torch")
@pytest.mark.parametrize("name", ["cupy", "jax-gpu", "torch-gpu"])
def test_reduced_precision_stays_under_its_own_name(measured, name):
    """`recurrence` multiplies in float32 after `matmul_tf32` has switched TF32 on and off."""
    kernels = "matmul_tf32,matmul_bf16,recurrence"
    points = measured(f"--backend {name} --kernel {kernels} --dtype f32,bf16 --sizes 128")
    assert {point["status"] for point in points} == {"ok"}
    errors = {point["kernel"]: point["error"] for point in points}
    assert errors["recurrence"] < 2e-5 < errors["matmul_tf32"] < errors["matmul_bf16"]


def test_workloads_prepared_side_by_side_in_every_mode(cli):
    kernels = "softmax,softmax_tuned,stencil,fft,histogram"
    selection = f"--backend cupy,jax-gpu --kernel {kernels} --dtype f32 --sizes 64 --rounds 2"
    found = json.loads(
        cli(f"run {selection} --mode resident,roundtrip,pinned --format json").stdout
    )
    assert found["runs"][0]["conditions"]["side_by_side"] == (usable_cores() >= 8)
    assert len(found["points"]) == (3 + 2) * 5
    for point in found["points"]:
        assert (point["status"], len(point["rounds_s"])) == ("ok", 2)
        assert (
            (point["first_call_s"] > 0.01)
            or point["mode"] != "resident"
            or point["kernel"] == "fft"
        )
        if point["kernel"] == "softmax_tuned":
            travels = point["mode"] != "resident"
            assert point["device_bytes"] == pytest.approx(512_000, rel=0.01)
            assert point["host_bytes"] == pytest.approx(512_000 * travels, abs=20_000)


def test_cupy_precision_is_as_asked(cupy_backend):
    checks.float64_stays_float64(cupy_backend)
    checks.float32_matmul_is_not_tf32(cupy_backend)


def test_the_gpu_is_idle_when_the_clock_stops(cupy_backend):
    import cupy

    matmul = cupy_backend.compile("matmul", KERNELS["matmul"].function, "float32")
    operands = Operands(cupy_backend, (np.ones((8192, 8192), "float32"),) * 2)
    call = make_call(cupy_backend, matmul, operands, "resident")
    idle = []
    time_calls(call, 2, clock=lambda: idle.append(cupy.cuda.get_current_stream().done) or 0.0)
    assert idle == [True, True]


def test_only_the_pinned_mode_has_page_locked_inputs(cupy_backend):
    from cupy.cuda import runtime

    operands = Operands(cupy_backend, (np.ones(2**20),))
    kinds = [
        runtime.pointerGetAttributes(operands.placed(mode)[0].ctypes.data).type
        for mode in ("roundtrip", "pinned")
    ]
    assert kinds == [runtime.memoryTypeUnregistered, runtime.memoryTypeHost]


def test_a_full_gpu_skips_the_larger_sizes(measured):
    selection = "--backend cupy --kernel tuned --dtype f32 --mode resident --sizes 2^10,2^24,2^25"
    points = measured(selection, CUPY_GPU_MEMORY_LIMIT=str(2**26))
    assert [point["status"] for point in points] == ["ok", "skipped", "skipped"]
    assert "out of memory" in points[2]["reason"]


JAX_CHECKS = """
import checks, jax, numpy as np
from arraybench.adapter.registry import load_backend
from arraybench.kernels.registry import KERNELS
from arraybench.worker.calls import Operands, observe
from arraybench.worker.validation.tolerances import judge_precision

backend = load_backend("jax-gpu")
backend.open()
checks.float64_stays_float64(backend)
checks.float32_matmul_is_not_tf32(backend)

with jax.default_matmul_precision("tensorfloat32"):
    matmul = backend.compile("matmul", KERNELS["matmul"].function, "float32")
    run = lambda inputs: observe(backend, matmul, Operands(backend, inputs), "resident")
    print(judge_precision(KERNELS["matmul"].computation, "float32", 256, run).reason)
"""


def test_jax_precision_is_as_asked_and_real_tf32_is_caught(tmp_path):
    # The flag spares the autotuning, and leaves the precision as it is.
    variables = {**os.environ, "XLA_FLAGS": "--xla_gpu_enable_triton_gemm=false"}
    output = subprocess.check_output(
        [sys.executable, "-c", JAX_CHECKS], cwd=SUPPORT, env=variables, text=True
    )
    assert "computed in TF32" in output


def test_the_parts_of_a_round_trip_and_the_gpus_state_are_recorded(cli, tmp_path):
    selection = (
        "--backend cupy --kernel dot --dtype float32 --sizes 2^22 --telemetry full --device 0"
    )
    done = cli(f"run {selection} --quick --explain --format json --output run.jsonl")
    found = json.loads(done.stdout)
    trips = [each for each in found["explanations"] if each["mode"] != "resident"]
    assert [each["estimated"] for each in trips] == [False] * 2
    run = read_run(tmp_path / "run.jsonl")
    # An export withholds parts that do not add up, as they may not beside other tests.
    uploads = [p.parts.upload_s for key, p in run.points.items() if key.mode != "resident"]
    assert [seconds > 0 for seconds in uploads] == [True] * 2
    assert all(point.gpu_state.sm_mhz > 0 < point.window.calls for point in run.points.values())
    assert [each.after_round for each in run.occupancy] == [0, 1]


def test_the_doctor_names_a_second_process_and_hidden_gpus(cli):
    with busy_gpu():
        assert "% busy" in cli("doctor --backend numpy").stdout
    done = cli("doctor --backend cupy", CUDA_VISIBLE_DEVICES="")
    assert "hides every GPU\n    unset CUDA_VISIBLE_DEVICES" in done.stdout
    assert "pip install" not in done.stdout


def test_splitting_over_one_gpu(cli):
    done = cli("scaling --device 0 --sizes 100 --quick --format json")
    found = json.loads(done.stdout)
    assert [(p["backend"], p["status"]) for p in found["points"]] == [("jax-gpu-x1", "ok")] * 2
    assert any("nothing was split" in each["words"] for each in found["cautions"])


def test_cupy_keeps_the_strides_of_its_inputs(cupy_backend):
    checks.strides_are_kept(cupy_backend)


@pytest.mark.usefixtures("with_torch")
def test_torch_keeps_the_strides_of_its_inputs(opened):
    checks.strides_are_kept(opened("torch-gpu"), but=["reversed"])


DISTORTED = """import distorted
from arraybench import kernel

declared = kernel(args="n", sizes=[64, 128], dtypes=["float64"])
unused, constant_ones, weights = map(
    declared, (distorted.unused, distorted.constant_ones, distorted.weights)
)
column = kernel(inputs=lambda n, rng, dtype: (rng.random((n, 4))[:, 0],), sizes=[64, 128])(
    lambda x: x + 1
)
"""


def test_removed_work_draws_a_caution_and_a_flat_launch_cost_draws_none(cli, tmp_path):
    (tmp_path / "mine.py").write_text(DISTORTED)
    words = "compare mine.py --backend cupy,jax-gpu --dtype f64 --quick --format json"
    done = cli(words, PYTHONPATH=os.pathsep.join([str(SUPPORT), os.environ.get("PYTHONPATH", "")]))
    points = json.loads(done.stdout)["points"]
    unranked = {(p["backend"], p["kernel"], p["status"]) for p in points if p["status"] != "ok"}
    assert unranked == {("jax-gpu", name, "inaccurate") for name in ("unused", "constant_ones")}
    others = {(p["backend"], p["kernel"], p["mode"]) for p in points if p["cautions"]}
    assert {each for each in others if each[1] in ("weights", "column")} == {
        ("jax-gpu", "column", "resident")
    }
