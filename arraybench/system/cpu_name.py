"""Find the name of the CPU's model."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")
# On Arm, Linux gives only the numbers of the designer and the core. lscpu has names for them, but
# those depend on its version. Adding an entry here renames the machines that have that core.
_ARM_DESIGNERS = {
    0x41: "Arm",
    0x43: "Cavium",
    0x46: "Fujitsu",
    0x48: "HiSilicon",
    0x4E: "NVIDIA",
    0x51: "Qualcomm",
    0x61: "Apple",
    0x6D: "Microsoft",
    0xC0: "Ampere",
}
_ARM_CORES = {
    (0x41, 0xD03): "Cortex-A53",
    (0x41, 0xD05): "Cortex-A55",
    (0x41, 0xD07): "Cortex-A57",
    (0x41, 0xD08): "Cortex-A72",
    (0x41, 0xD0B): "Cortex-A76",
    (0x41, 0xD0C): "Neoverse-N1",
    (0x41, 0xD40): "Neoverse-V1",
    (0x41, 0xD42): "Cortex-A78AE",
    (0x41, 0xD49): "Neoverse-N2",
    (0x41, 0xD4F): "Neoverse-V2",
    (0x41, 0xD83): "Neoverse-V3AE",
    (0x41, 0xD84): "Neoverse-V3",
    (0x41, 0xD85): "Cortex-X925",
    (0x41, 0xD87): "Cortex-A725",
    (0x41, 0xD8E): "Neoverse-N3",
    (0x46, 0x001): "A64FX",
    (0x48, 0xD01): "Kunpeng-920",
}


def cpu_name() -> str:
    """Return the CPU's model, or its architecture if the system does not tell."""
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            command = ["sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(command, text=True).strip()
        info = _CPU_INFO.read_text()
        # Arm comes first, since a model's name there gives only the architecture.
        # The other fields are those of x86, POWER and RISC-V.
        models = _values(info, "model name") or _values(info, "cpu") or _values(info, "uarch")
        if name := _arm_name(info) or next(iter(models), ""):
            return name
    return platform.processor() or platform.machine()


def _arm_name(info: str) -> str:
    """Name each kind of core, since one Arm CPU may have several."""
    pairs = zip(_values(info, "CPU implementer"), _values(info, "CPU part"), strict=False)
    names = []
    for designer, core in sorted({(int(a, 16), int(b, 16)) for a, b in pairs}):
        core_name = _ARM_CORES.get((designer, core), f"{core:#05x}")
        names.append(f"{_ARM_DESIGNERS.get(designer, f'Arm {designer:#04x}')} {core_name}")
    return " + ".join(names)


def _values(info: str, field: str) -> list[str]:
    return [" ".join(each.split()) for each in re.findall(rf"^{field}\s*:(.+)$", info, re.M)]
