"""Each problem that `doctor` knows is named with its command, and only where it is there."""

import pynvml
import pytest
from fake_nvml import GB

from arraybench.cli import doctor
from arraybench.doctor import backends, driver, gpus, libraries, processor
from arraybench.system import gpu_counters
from arraybench.system.driver import Driver, read_driver


def text_of(problems):
    return "\n".join(f"{p.what}: {'; '.join(c for c, _ in p.remedies)}" for p in problems)


def assert_names(problems, parts):
    problems = list(problems)
    assert len(problems) == bool(parts), problems
    assert [part for part in parts if part not in text_of(problems)] == []


@pytest.mark.parametrize(
    ("packages", "cuda", "broken", "parts"),
    [
        ("cupy-cuda13x jax jax-cuda13-plugin", 13, "", []),
        ("cupy-cuda12x jax jax-cuda12-plugin", 13, "", []),
        ("cupy jax jax-cuda13-plugin", 14, "", []),
        ("cupy-cuda13x jax", 13, "jax-gpu", ["CPU only", "install --upgrade 'jax[cuda13]'"]),
        ("cupy-cuda13x", 12, "", ["CUDA 12 at most", "-y cupy-cuda13x", "'cupy-cuda12x[ctk]'"]),
        ("cupy-cuda12x", 13, "cupy", ["for CUDA 12", "-y cupy-cuda12x", "'cupy-cuda13x[ctk]'"]),
        ("cupy cupy-cuda12x", 12, "", ["twice", "-y cupy cupy-cuda12x", "'cupy-cuda12x[ctk]'"]),
        ("cupy-cuda13x", 13, "cupy", ["CUDA libraries", "install 'cupy-cuda13x[ctk]'"]),
        ("cupy-xarray", 12, "cupy", ["not installed", "install 'cupy-cuda12x[ctk]'"]),
        ("cupy jax jax-cuda13-pjrt", 12, "jax-gpu", ["-y jax-cuda13-pjrt", "'jax[cuda12]'"]),
    ],
)
def test_libraries(packages, cuda, broken, parts):
    given = packages.split(), Driver("1", cuda, ("gpu",)), [broken], ["cupy", "jax-gpu"]
    assert_names(libraries.library_problems(*given), parts)


@pytest.mark.parametrize(
    ("error", "cuda", "on_bus", "packages", "parts"),
    [
        (None, 13, "0x10de", [], []),
        (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, 0, "0x8086", [], []),
        (pynvml.NVML_ERROR_DRIVER_NOT_LOADED, 0, "0x10de", [], ["no driver", "ubuntu-drivers"]),
        (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, 0, "", ["cupy"], ["--gpus all", "uninstall -y cupy"]),
        (pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH, 0, "0x10de", [], ["sudo reboot"]),
        (pynvml.NVML_ERROR_NO_PERMISSION, 0, "0x10de", [], ["usermod"]),
        (None, 11, "0x10de", [], ["CUDA 11 at most", "ubuntu-drivers"]),
    ],
)
def test_driver(fake_gpus, monkeypatch, tmp_path, error, cuda, on_bus, packages, parts):
    fake_gpus({}, cuda=cuda, error=error)
    (slot := tmp_path / "pci/0").mkdir(parents=True)
    (slot / "vendor").write_text(f"{on_bus}\n")
    (slot / "class").write_text("0x030200\n")
    monkeypatch.setattr(driver, "_PCI", slot.parent)
    release = {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}
    monkeypatch.setattr(driver.platform, "freedesktop_os_release", lambda: release)
    assert_names(driver.driver_problems(read_driver(), packages), parts)


@pytest.mark.parametrize(
    ("variables", "parts"),
    [
        ({"CUDA_VISIBLE_DEVICES": "1,0"}, []),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, ["every GPU", "unset CUDA_VISIBLE_DEVICES"]),
        ({"CUDA_VISIBLE_DEVICES": "1"}, ["1 of 2", "unset CUDA_VISIBLE_DEVICES"]),
        ({"CUDA_VISIBLE_DEVICES": "1", "SLURM_JOB_ID": "7"}, []),
        ({"CUDA_VISIBLE_DEVICES": "", "SLURM_JOB_ID": "7"}, ["srun --gpus=1"]),
        ({"JAX_PLATFORMS": "cpu"}, ["unset JAX_PLATFORMS"]),
    ],
)
def test_hidden_gpus(fake_gpus, monkeypatch, variables, parts):
    fake_gpus({}, {})
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert_names(driver.visibility_problems(), parts)


@pytest.mark.parametrize(
    ("gpu", "parts"),
    [
        ({}, []),
        ({"ComputeRunningProcesses": [1, 2]}, ["2 other processes", "run --device 1"]),
        ({"ComputeMode": 3}, []),
        (
            {"ComputeMode": 3, "ComputeRunningProcesses": [1]},
            ["Exclusive_Process mode, and another process holds it", "run --device 1"],
        ),
        ({"ComputeMode": 2}, ["Prohibited mode", "--compute-mode=DEFAULT"]),
        # A process in another container is not listed.
        ({"UtilizationRates": {"gpu": 70}}, ["70 % busy", "nvidia-smi -i 0 --query-compute-apps"]),
        (
            {"MemoryInfo": {"total": 80 * GB, "free": 2 * GB, "used": 78 * GB}},
            ["only 2 GB of 80 GB", "XLA_PYTHON_CLIENT_PREALLOCATE=false"],
        ),
        ({"CurrPcieLinkWidth": 4}, ["4 of 16 lanes", "lspci -vv -s 0000:10:00.0"]),
        ({"MaxPcieLinkGeneration": 3}, ["its slot PCIe 3", "lspci"]),
        ({"CurrentClocksEventReasons": 0x40}, ["throttled: heat", "-d PERFORMANCE"]),
        ({"CurrentClocksEventReasons": 0x02}, ["--reset-gpu-clocks"]),
        ({"EnforcedPowerLimit": 300_000}, ["300 of its 700 W", "--power-limit=700"]),
    ],
)
def test_gpus(fake_gpus, monkeypatch, gpu, parts):
    monkeypatch.setattr(gpu_counters, "UTILISATION_WINDOW_S", 0)
    both = fake_gpus(gpu, {})
    own = *gpus.link_problems(both[0], is_awake=True), *gpus.throttle_problems(both[0])
    assert_names([*gpus.sharing_problems(both), *own], parts)


def test_an_idle_link_may_be_narrow(fake_gpus):
    assert_names(gpus.link_problems(*fake_gpus({"CurrPcieLinkWidth": 1}), is_awake=False), [])


@pytest.mark.parametrize(
    ("quota", "family", "parts"),
    [
        (16.0, "", []),
        (2.0, "", ["2 of 16 cores", "docker update --cpus 16"]),
        (None, "Haswell", ["unset OPENBLAS_CORETYPE"]),
    ],
)
def test_processor(monkeypatch, quota, family, parts):
    monkeypatch.setattr(processor, "cpu_quota", lambda: quota)
    monkeypatch.setattr(processor, "visible_cores", lambda: range(16))
    monkeypatch.setattr(processor.os, "environ", {"OPENBLAS_CORETYPE": family, "MKL_CBWR": "AUTO"})
    assert_names(processor.processor_problems(), parts)


def test_a_backend_that_runs_out_of_time_is_no_fault():
    (found,) = backends.check_in_parallel(["numba"], seconds=0.05)
    assert (found.is_done, found.is_fault) == (False, False)


def test_backends_that_gave_no_answer_are_a_problem(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_PATIENCE_S", 0)
    monkeypatch.setattr(doctor, "built_in_names", lambda: ["numpy", "numba"])
    monkeypatch.setattr(doctor, "backend_names", lambda on_request=False: ["numpy", "numba"])
    assert doctor.doctor(None) == 0
    printed = capsys.readouterr().out
    assert "Problem: numpy, numba gave no answer in time" in printed
    assert "arraybench doctor --backend numpy,numba" in printed
    assert "No problem" not in printed


def test_a_broken_backend_is_a_problem_and_an_absent_one_is_named(cli, fake_plugins, tmp_path):
    (tmp_path / "plugins/numba.py").write_text("raise ImportError('it needs an older NumPy')")
    printed = cli("doctor --backend missing,numba,absent").stdout
    assert "Problem: missing, numba did not start" in printed
    assert "Not checked, for the reasons above: missing, numba, absent" in printed
    assert "No problem" not in printed


def test_the_command_shows_the_gpus_the_backends_and_the_remedies(cli, fake_gpus):
    fake_gpus({"P2PStatus": [0, 0, 0]}, {"EnforcedPowerLimit": 100_000})
    # NumPy ignores this variable. Forcing its own BLAS's family crashes it on some processors.
    done = cli("doctor --backend numpy,absent", BLIS_ARCH_TYPE="haswell")
    assert done.returncode == 0
    for part in (
        "GPU 1: fake, 79 GB free of 80 GB, PCIe 5 ×16\n  GPU 0 to GPU 1: NVLink",
        "numpy: ok: CPU, numpy ",
        "\n    sudo nvidia-smi -i 1 --power-limit=700\n",
        "\n    unset BLIS_ARCH_TYPE\n",
    ):
        assert part in done.stdout
