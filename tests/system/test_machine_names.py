"""A machine's name tells unlike hardware apart, whatever the driver or the system reports."""

import json
import subprocess
import sys

import pytest
from fake_nvml import NOT_UTF_8
from sites import ROOT

from arraybench.system import cpu_name
from arraybench.system.metadata import describe_machine, hardware_name

RTX = {"CudaComputeCapability": [8, 6], "MemoryInfo": {"total": 24 * 2**30, "used": 0, "free": 0}}
SMALL = {"Name": "NVIDIA A100 MIG 1g.5gb", "UUID": "MIG-11aa"}
LARGE = {"Name": "NVIDIA A100 MIG 3g.20gb", "UUID": "MIG-22bb"}


@pytest.mark.parametrize(
    ("gpu", "name"),
    [
        (RTX | {"Name": NOT_UTF_8}, "NVIDIA GPU sm86 24GB"),
        (RTX | {"Name": "\x01\x02"}, "NVIDIA GPU sm86 24GB"),
        ({"Name": None, "CudaComputeCapability": None, "MemoryInfo": None}, "NVIDIA GPU"),
    ],
)
def test_a_gpu_without_a_readable_name_is_described(fake_gpus, gpu, name):
    fake_gpus(gpu)
    assert describe_machine().gpu == name


def test_unreadable_texts_stop_neither_a_run_nor_make(fake_gpus, cli, monkeypatch):
    fake_gpus(RTX | {"Name": NOT_UTF_8, "UUID": NOT_UTF_8}, cuda=12)
    monkeypatch.setenv("FAKE_DRIVER", NOT_UTF_8)
    done = cli("run --backend numpy --kernel dot --dtype f32 --sizes 16 --quick --format json")
    assert json.loads(done.stdout)["points"][0]["machine"].startswith("gpu-sm86-24gb-")
    extra = subprocess.check_output([sys.executable, ROOT / "scripts/gpu_extra.py"], text=True)
    assert extra == "[cuda12]\n"


@pytest.mark.parametrize(
    ("slices", "visible", "start"),
    [
        ([SMALL, LARGE], "MIG-11aa", "a100-mig-1g-5gb-"),
        ([SMALL, LARGE], "MIG-22,MIG-11aa", "a100-mig-3g-20gb-"),
        ([SMALL, LARGE], "MIG-GPU-1abc/1/0", "a100-mig-3g-20gb-"),
        ([None, LARGE], None, "a100-mig-3g-20gb-"),
        ([RTX | {"UUID": "MIG-33", "Name": None}], "MIG-33", "gpu-sm86-24gb-mig-"),
        ([SMALL], "GPU-0abc", "t4-"),
    ],
)
def test_a_mig_slice_has_a_name_of_its_own(fake_gpus, monkeypatch, slices, visible, start):
    fake_gpus({"Name": "NVIDIA T4"}, {"Name": "NVIDIA A100", "slices": slices})
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert describe_machine().name.startswith(start)


def arm(*cores):
    return "".join(f"CPU implementer\t: {a}\nCPU part\t: {b}\n\n" for a, b in cores)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no /proc/cpuinfo")
@pytest.mark.parametrize(
    ("info", "name"),
    [
        (arm(("0x41", "0xd4f"), ("0x41", "0xd4f")), "arm-neoverse-v2-8c"),
        ("model name : ARMv8 Processor rev 1 (v8l)\n" + arm(("0x46", "0x001")), "fujitsu-a64fx-8c"),
        (arm(("0x41", "0xd0b"), ("0x41", "0xd05")), "arm-cortex-a55-arm-cortex-a76-8c"),
        (arm(("0xc0", "0xac3")), "ampere-0xac3-8c"),
        (arm(("0x99", "0x123")), "arm-0x99-0x123-8c"),
        ("cpu\t\t: POWER9\nmodel : 8335\n", "power9-8c"),
        ("cpu family\t: 25\nmodel name\t: AMD  EPYC\ncpu MHz : 2600\n", "amd-epyc-8c"),
    ],
)
def test_each_kind_of_cpu_has_a_name_of_its_own(monkeypatch, tmp_path, info, name):
    (tmp_path / "cpuinfo").write_text(info)
    monkeypatch.setattr(cpu_name, "_CPU_INFO", tmp_path / "cpuinfo")
    assert hardware_name(cpu_name.cpu_name(), 8, ()) == name


def test_the_published_h100_keeps_its_name(fake_gpus, monkeypatch, tmp_path):
    monkeypatch.setattr(cpu_name, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(cpu_name.sys, "platform", "linux")
    (tmp_path / "cpuinfo").write_text("model name\t: Intel(R) Xeon(R) Processor\n")
    fake_gpus({"Name": "NVIDIA H100 80GB HBM3"})
    assert describe_machine().name.startswith("h100-80gb-hbm3-intel-xeon-")
