import json

import checks
import pytest

from arraybench.adapter.registry import backend_names
from arraybench.backends import support
from arraybench.system.driver import Driver

CPU = ["numpy", "numba", "jax-cpu"]


def test_the_built_in_backends_are_found_with_the_baseline_first():
    by_default = ["numpy", "cupy", "jax-cpu", "jax-gpu", "numba", "torch-cpu", "torch-gpu"]
    assert backend_names() == by_default
    on_request = set(backend_names(on_request=True)) - set(by_default)
    switches = {"numba-parallel", "cupy-fuse", "cupy-graph"}
    switches |= {"torch-cpu-compile", "torch-gpu-compile"}
    assert on_request == {"jax-cpu-eager", "jax-gpu-eager", *switches}


def test_every_kernel_is_valid_on_every_cpu_backend(measured):
    points = measured(f"--backend {','.join(CPU)} --sizes 1,33")
    assert len(points) == 3 * 11 * 2
    others = {(p["backend"], p["dtype"], p["status"]) for p in points if p["status"] != "ok"}
    assert others == {("numba", "float16", "unsupported")}


@pytest.mark.parametrize("name", ["torch-cpu", "jax-cpu-eager"])
@pytest.mark.slow
def test_every_kernel_and_ceiling_on_the_further_backends(cli, opened, name):
    opened(name)
    found = json.loads(cli(f"run --backend {name} --sizes 33 --quick --format json").stdout)
    assert [point["status"] for point in found["points"]] == ["ok"] * 11
    assert all(ceiling["value"] for ceiling in found["ceilings"])


@pytest.mark.slow
def test_kernels_that_are_one_function_share_one_measurement(measured):
    points = measured("--backend jax-cpu,numba --kernel dot,tuned --dtype float32 --sizes 16")
    jax_dot, jax_tuned, numba_dot, numba_tuned = points
    assert jax_tuned == {**jax_dot, "kernel": "tuned"}
    assert numba_tuned["first_call_s"] != numba_dot["first_call_s"]


@pytest.mark.slow
def test_a_long_float32_sum_is_inaccurate_but_no_fault(measured):
    loop, tuned = measured("--backend numba --kernel loop,tuned --dtype float32 --sizes 2^25")
    assert (loop["status"], tuned["status"]) == ("inaccurate", "ok")
    assert loop["error"] > 0.01 > 1e-5 > tuned["error"]
    assert loop["median_s"] > 0


@pytest.mark.parametrize("name", [*CPU, "torch-cpu"])
def test_precision_is_as_asked(opened, name):
    checks.float64_stays_float64(opened(name))
    checks.float32_matmul_is_not_tf32(opened(name))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_numba_tuned_at_any_length_and_alignment(opened, dtype):
    lengths = [*range(70), 4095, 4096, 4097, 65_535, 65_536, 131_071, 131_072, 1_000_003]
    checks.tuned_is_exact(opened("numba"), dtype, lengths)


def test_gpu_backends_without_a_gpu_are_skipped_with_a_remedy(measured):
    selection = "--backend cupy,jax-gpu --kernel dot --dtype float32 --sizes 16"
    points = measured(selection, CUDA_VISIBLE_DEVICES="")
    assert len(points) == 5
    for point in points:
        assert (point["status"], point["median_s"]) == ("skipped", None)
        assert "install the driver" in point["reason"] or "unset it" in point["reason"]


@pytest.mark.parametrize(
    ("cuda", "remedy"), [(11, "update it"), (12, "[cuda12]"), (13, "[cuda13]"), (14, "[cuda13]")]
)
def test_the_remedy_suits_the_driver(monkeypatch, cuda, remedy):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(support, "read_driver", lambda: Driver("1", cuda, ("gpu",)))
    assert remedy in support.gpu_remedy()
