"""Old GPUs, old drivers and libraries' quirks get the right advice and the right record."""

import platform
import runpy
import sys
from importlib.metadata import version
from types import SimpleNamespace
from unittest.mock import MagicMock

import psutil
import pynvml
import pytest

from arraybench.adapter.base import Unavailable
from arraybench.adapter.registry import load_backend
from arraybench.backends import support
from arraybench.doctor import gpus, libraries
from arraybench.system import metadata, nvml
from arraybench.system.driver import read_driver
from scripts import gpu_extra

V100 = {"Name": "Tesla V100", "CudaComputeCapability": [7, 0]}
WITH_12, WITH_13 = '-e ".[cuda12,torch]"', '-e ".[cuda13]" "torch>=2.11"'


def problems_of(packages, broken=()):
    asked = ["cupy", "jax-gpu"]
    return list(libraries.library_problems(packages.split(), read_driver(), broken, asked))


def refusal_of(backend):
    with pytest.raises(Unavailable) as refusal:
        load_backend(backend).open()
    return str(refusal.value)


@pytest.mark.parametrize(
    ("plugged", "extra"),
    [
        ([V100], "[cuda12]"),
        ([{}, V100], "[cuda12]"),
        ([{"CudaComputeCapability": [7, 5]}], "[cuda13]"),
        ([{"CudaComputeCapability": [12, 0]}], "[cuda13]"),
        ([{"CudaComputeCapability": None}], "[cuda13]"),
    ],
)
def test_the_extra_suits_the_oldest_gpu(fake_gpus, capsys, plugged, extra):
    fake_gpus(*plugged)
    gpu_extra.main()
    assert capsys.readouterr().out.strip() == extra
    assert extra in support.gpu_remedy()


@pytest.mark.parametrize(
    ("packages", "broken", "install"),
    [
        ("cupy-cuda13x", [], "cupy-cuda12x[ctk]"),
        ("cupy-cuda11x", ["cupy"], "cupy-cuda12x[ctk]"),
        ("cupy-cuda12x jax jax-cuda13-plugin", [], "jax[cuda12]"),
    ],
)
def test_doctor_blames_an_old_gpu_and_not_its_driver(fake_gpus, packages, broken, install):
    fake_gpus(V100)
    (problem,) = problems_of(packages, broken)
    assert "the Tesla V100 runs CUDA 12" in problem.what
    assert "driver" not in problem.what
    assert install in problem.remedies[-1][0]


def test_only_a_forbidden_gpu_is_passed_over(fake_gpus):
    fake_gpus(V100 | {"is_forbidden": True}, {"Name": "ours"})
    driver = read_driver()
    assert (driver.gpus, driver.extra) == (("ours",), "cuda13")


def test_a_driver_too_old_to_list_processes_is_no_problem(fake_gpus, monkeypatch):
    if not hasattr(pynvml, "NVMLLibraryMismatchError"):
        pytest.skip("these bindings raise an NVMLError")
    mismatch = MagicMock(side_effect=pynvml.NVMLLibraryMismatchError)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetComputeRunningProcesses", mismatch)
    assert list(gpus.sharing_problems(fake_gpus({}))) == []
    assert mismatch.called


def test_bindings_may_lack_the_error_of_a_mismatch(fake_gpus, monkeypatch):
    fake_gpus({"MemoryInfo": None})
    monkeypatch.delattr(pynvml, "NVMLLibraryMismatchError", raising=False)
    assert runpy.run_path(nvml.__file__)["Gpu"](0).used_mib is None


@pytest.mark.parametrize(
    ("machine", "gpu", "install"),
    [
        ({"cuda": 13}, {}, WITH_13),
        ({"cuda": 12}, {}, WITH_12),
        ({"cuda": 13}, V100, WITH_12),
        ({"cuda": 11}, {}, '-e ".[torch]"'),
        ({"error": pynvml.NVML_ERROR_LIBRARY_NOT_FOUND}, {}, '-e ".[torch]"'),
    ],
)
def test_a_missing_pytorch_is_installed_with_the_extra(
    fake_gpus, monkeypatch, machine, gpu, install
):
    fake_gpus(gpu, **machine)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert f"`pip install {install}`" in refusal_of("torch-cpu")


@pytest.mark.parametrize("built_for", [None, "13.0"])
@pytest.mark.parametrize(
    ("system", "parts"), [("Linux", ["uninstall torch", WITH_12]), ("Windows", ["pytorch.org"])]
)
def test_an_unsuitable_pytorch_is_replaced(fake_gpus, monkeypatch, built_for, system, parts):
    fake_gpus({}, cuda=12)
    torch = MagicMock(__version__="2.11", version=SimpleNamespace(cuda=built_for))
    torch.cuda.synchronize.side_effect = RuntimeError("the driver is too old")
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr(platform, "system", lambda: system)
    refusal = refusal_of("torch-gpu")
    assert [part for part in parts if part not in refusal] == []


@pytest.mark.parametrize(("cuda", "install"), [(12, WITH_12), (13, WITH_13)])
def test_installing_cupy_keeps_pytorch_working(fake_gpus, monkeypatch, cuda, install):
    fake_gpus({}, cuda=cuda)
    for packages in ("torch", "torch cupy cupy-cuda12x"):
        (problem,) = problems_of(packages)
        assert problem.remedies[-1][0].endswith(install.replace('"', "'"))
    monkeypatch.setattr(support, "find_spec", lambda name: True)
    assert install in support.gpu_remedy()


@pytest.mark.parametrize("is_windows", [False, True])
def test_no_other_load_is_claimed_on_windows(monkeypatch, is_windows):
    readings = iter([0.0, 5.0])
    monkeypatch.setattr(metadata.LoadMeter, "_others_seconds", lambda _: next(readings))
    monkeypatch.setattr(metadata, "monotonic", iter([0.0, 10.0]).__next__)
    monkeypatch.setattr(psutil, "WINDOWS", is_windows)
    assert metadata.LoadMeter([0]).read() == (10.0, 0.0 if is_windows else 0.5)


@pytest.mark.parametrize(("installed", "recorded"), [(12040, "12.4"), (OSError(), "12.9")])
def test_cupy_records_the_installed_cuda(monkeypatch, installed, recorded):
    cupy = MagicMock(__version__="14.0")
    cupy.cuda.runtime.runtimeGetVersion.return_value = 12090
    cupy.cuda.get_local_runtime_version.side_effect = [installed]
    for module in ("cupy", "cupyx"):
        monkeypatch.setitem(sys.modules, module, cupy)
    assert load_backend("cupy").open().versions["cuda"] == recorded


def test_jaxlib_gives_its_own_version(opened, monkeypatch):
    backend = opened("jax-cpu")
    monkeypatch.delattr("jax.lib", raising=False)
    assert backend.open().versions["jaxlib"] == version("jaxlib")
