"""Detect a missing or unusable NVIDIA driver, and GPUs that are hidden."""

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pynvml

from arraybench.doctor.libraries import pip
from arraybench.doctor.problem import Problem
from arraybench.system.driver import Driver
from arraybench.system.gpu_selection import visible_gpus
from arraybench.system.nvml import gpus, start_error

_PCI = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"
_INSTALLERS = {
    "ubuntu": "sudo ubuntu-drivers install",
    "debian": "sudo apt install nvidia-driver",
    "arch": "sudo pacman -S nvidia-open",
    "fedora": "sudo dnf install nvidia-open",
    "suse": "sudo zypper install nvidia-open",
}
_WITH_GPUS = "docker run --gpus all IMAGE", "in a container: start it anew, from its host"


def driver_problems(driver: Driver | None, gpu_packages: list[str]) -> Iterator[Problem]:
    """Yield the driver's problem, if any. With no GPU and no GPU library there is none."""
    if start_error() == pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH:
        yield Problem.of(
            "the NVIDIA driver was updated, and the old one is still loaded", "sudo reboot"
        )
    elif start_error() == pynvml.NVML_ERROR_NO_PERMISSION:
        remedy = 'sudo usermod -aG video "$USER"', "and log in again"
        yield Problem("this user may not use the GPU", [remedy])
    elif driver is None and _has_a_gpu():
        yield Problem("there is an NVIDIA GPU, and no driver for it", _install_commands())
    elif driver is None and gpu_packages:
        what = f"there is no NVIDIA driver for {' and '.join(gpu_packages)}"
        removal = pip("uninstall", "-y", *gpu_packages), "if this machine has no NVIDIA GPU"
        yield Problem(what, [*_install_commands(), removal])
    elif driver and not driver.gpus:
        yield Problem(
            "the driver shows no GPU", [_WITH_GPUS, ("srun --gpus=1 COMMAND", "under Slurm")]
        )
    elif driver and driver.extra is None:
        what = (
            f"the driver {driver.version} runs CUDA {driver.cuda_major} at most, and 12 is needed"
        )
        yield Problem(what, _install_commands())


def visibility_problems() -> Iterator[Problem]:
    """Yield the problems with variables that hide GPUs or make their numbering ambiguous."""
    if not (every := gpus()):
        return
    visible, value = visible_gpus(), os.environ.get("CUDA_VISIBLE_DEVICES")
    is_scheduled = "SLURM_JOB_ID" in os.environ
    if visible is None and not (value or "").startswith("MIG-"):
        what = "the GPUs differ, so CUDA and nvidia-smi may number them differently"
        yield Problem.of(
            f"{what}, and there is no telemetry", "export CUDA_DEVICE_ORDER=PCI_BUS_ID"
        )
    elif visible == [] and is_scheduled:
        yield Problem.of("this Slurm job has no GPU", "srun --gpus=1 arraybench doctor")
    elif visible is not None and len(visible) < len(every) and not is_scheduled:
        hidden = f"{len(every) - len(visible)} of {len(every)} GPUs" if visible else "every GPU"
        yield Problem.of(
            f"CUDA_VISIBLE_DEVICES={value!r} hides {hidden}", "unset CUDA_VISIBLE_DEVICES"
        )
    if is_jax_kept_off():
        yield Problem.of("JAX_PLATFORMS keeps JAX off the GPU", "unset JAX_PLATFORMS")


def is_jax_kept_off() -> bool:
    """Tell whether `JAX_PLATFORMS` keeps JAX off the GPU."""
    return os.environ.get("JAX_PLATFORMS", "").startswith("cpu")


def _has_a_gpu() -> bool:
    for device in _PCI.glob("*"):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text().strip() for name in ("vendor", "class"))
            if vendor == _NVIDIA and kind.startswith(_DISPLAY_CLASS):
                return True
    return False


def _install_commands() -> list[tuple[str, str]]:
    family: list[str] = []
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        family = [release["ID"], *release.get("ID_LIKE", "").split()]
    known = [(_INSTALLERS[name], "then reboot") for name in family if name in _INSTALLERS]
    elsewhere = "nvidia-smi", "must work, once you have the driver from nvidia.com/drivers"
    return [known[0] if known else elsewhere, _WITH_GPUS]
