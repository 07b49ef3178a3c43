"""Describe this machine by its hardware. The host name is never read."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from arraybench.adapter.nvidia import read_driver
from arraybench.errors import InputError
from arraybench.measure.cpu import usable_cores
from arraybench.measure.devices import card_in_use
from arraybench.results.model import Machine

_FILLER = re.compile(r"\((r|tm)\)|@.*|\b(nvidia|cpu|processor|\d+-core)\b")


def describe_machine(name: str | None = None, devices: dict[str, str] | None = None) -> Machine:
    """`devices` are the variables that choose a card. The machine is named after that one."""
    driver, card = read_driver(), card_in_use(devices)
    used = card and card.name
    gpus = tuple(sorted(driver.gpus if driver else (), key=lambda each: each != used))
    cpu, cores = _cpu_name(), usable_cores()
    name = name or os.environ.get("ARRAYBENCH_MACHINE", "").strip()
    # It becomes a folder, and asv writes it into its pages as raw HTML.
    if name and not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise InputError(
            f"{name!r} cannot name a machine; use up to 100 letters, digits, spaces and . _ + -"
        )
    return Machine(
        name=name or hardware_name(cpu, cores, gpus),
        os=platform.system(),
        arch=platform.machine(),
        cpu=cpu,
        cores=cores,
        memory_gb=round(psutil.virtual_memory().total / 2**30),
        gpu=", ".join(gpus) or None,
        gpu_driver=driver.version if driver else None,
    )


def hardware_name(cpu: str, cores: int, gpus: tuple[str, ...]) -> str:
    text = " ".join((*gpus[:1], cpu)).lower()
    return "-".join((*re.findall(r"[a-z0-9]+", _FILLER.sub(" ", text)), f"{cores}c"))


def available_memory() -> int:
    """Bytes that a worker may take. Inside a container the host's figure is too hopeful."""
    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        return min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available


def _cpu_name() -> str:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            command = ["sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(command, text=True).strip()
        if found := re.search(r"^model name\s*:(.+)$", Path("/proc/cpuinfo").read_text(), re.M):
            return " ".join(found[1].split())
    return platform.processor() or platform.machine()
