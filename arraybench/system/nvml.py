"""Query GPUs through NVML, NVIDIA's management library, which may be missing in whole or part."""

from contextlib import suppress
from functools import cache
from typing import Any

import pynvml

# NVML also lists idling and a display's clock as reasons, but those slow no kernel.
_THROTTLES = {
    0x02: "clock limit",
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x10: "sync boost",
    0x60: "heat",
    0x80: "power brake",
}
# An old driver's lack of a function may raise this, which is no NVMLError. Early bindings lack it.
_MISMATCH = getattr(pynvml, "NVMLLibraryMismatchError", pynvml.NVMLError)
# Indices of NVML's peer-to-peer capabilities, written out since pynvml makes the first a tuple.
_READ, _NVLINK = 0, 2
_PATHS = {
    pynvml.NVML_TOPOLOGY_INTERNAL: "on one board",
    pynvml.NVML_TOPOLOGY_SINGLE: "through one switch",
    pynvml.NVML_TOPOLOGY_MULTIPLE: "through several switches",
    pynvml.NVML_TOPOLOGY_HOSTBRIDGE: "through a host bridge",
    pynvml.NVML_TOPOLOGY_NODE: "through several host bridges",
    pynvml.NVML_TOPOLOGY_SYSTEM: "across CPU sockets",
}
_EXCLUSIVE = (pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS, pynvml.NVML_COMPUTEMODE_EXCLUSIVE_THREAD)
UNKNOWN = "unknown"


@cache
def start_error() -> int | None:
    """Start NVML once, and return its error code or None. It stays open but holds no GPU memory."""
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return int(error.value)
    return None


def gpus() -> list["Gpu"]:
    """List the GPUs that NVML can access, which are none if it does not start."""
    count = _ask("Count") if start_error() is None else 0
    return [gpu for gpu in map(Gpu, range(count or 0)) if gpu.handle is not None]


def slice_by_uuid(uuid: str) -> "Gpu | None":
    """Return the MIG slice with this whole UUID, or None if there is none."""
    handle = _ask("HandleByUUID", uuid) if start_error() is None else None
    return None if handle is None else Gpu(0, handle)


class Gpu:
    """One GPU, identified by its number in nvidia-smi, or a MIG slice, by its `handle`."""

    def __init__(self, index: int, handle: Any = None) -> None:
        self.index = index
        self.handle = handle
        if handle is None and start_error() is None:
            self.handle = _ask("HandleByIndex", index)

    def ask(self, what: str, *arguments: Any) -> Any:
        """Return the result of `nvmlDeviceGet<what>` for this GPU, or None if that fails."""
        return None if self.handle is None else _ask(what, self.handle, *arguments)

    @property
    def model(self) -> str | None:
        """Return the GPU's model name, or None if the driver gives none that can be read."""
        name = self.ask("Name")
        return str(name) if name and str(name).isprintable() else None

    @property
    def name(self) -> str:
        """Return the model name, or else what sets the model apart: "NVIDIA GPU sm86 24GB"."""
        return self.model or " ".join(["NVIDIA GPU", *self._traits()])

    def _traits(self) -> list[str]:
        capability, memory = self.ask("CudaComputeCapability"), self.ask("MemoryInfo")
        traits = [f"sm{capability[0]}{capability[1]}"] if capability else []
        return traits + ([f"{round(memory.total / 2**30)}GB"] if memory else [])

    @property
    def bus(self) -> str:
        """Return the GPU's PCI bus id, or "" if it is unknown."""
        with suppress(UnicodeDecodeError):
            if info := self.ask("PciInfo"):
                return str(info.busId)
        return ""

    @property
    def is_exclusive(self) -> bool:
        """Tell whether the GPU's compute mode admits only one process at a time."""
        return self.ask("ComputeMode") in _EXCLUSIVE

    @property
    def is_prohibited(self) -> bool:
        """Tell whether the GPU's compute mode admits no process."""
        return bool(self.ask("ComputeMode") == pynvml.NVML_COMPUTEMODE_PROHIBITED)

    def slices(self) -> list["Gpu"]:
        """List the MIG slices that this process may use, which are none unless MIG is on."""
        if not (self.ask("MigMode") or [False])[0]:
            return []
        places = range(self.ask("MaxMigDeviceCount") or 0)
        handles = (self.ask("MigDeviceHandleByIndex", place) for place in places)
        return [Gpu(self.index, handle) for handle in handles if handle is not None]

    @property
    def used_mib(self) -> int | None:
        """Return the MiB of GPU memory that all programs use, or None if that is unknown."""
        memory = self.ask("MemoryInfo")
        return int(memory.used) >> 20 if memory else None

    def throttle(self) -> list[str]:
        """List the reasons for which the GPU's clocks are now reduced."""
        # Drivers before 535 know only the second name, and CUDA 14 drops it.
        reasons = self.ask("CurrentClocksEventReasons")
        reasons = self.ask("CurrentClocksThrottleReasons") if reasons is None else reasons
        return [name for bits, name in _THROTTLES.items() if bits & (reasons or 0)]


def _ask(what: str, *arguments: Any) -> Any:
    if query := getattr(pynvml, f"nvmlDeviceGet{what}", None):
        # On WSL2, driver 555 returns text that is not UTF-8.
        with suppress(pynvml.NVMLError, _MISMATCH, UnicodeDecodeError):
            return query(*arguments)
    return None


def link_between(a: Gpu, b: Gpu) -> str:
    """Describe how two GPUs are connected: by NVLink, or by which path through PCIe."""
    if a.ask("P2PStatus", b.handle, _NVLINK) == pynvml.NVML_P2P_STATUS_OK:
        return "NVLink"
    path = _PATHS.get(a.ask("TopologyCommonAncestor", b.handle))
    if path is None:
        return UNKNOWN
    is_refused = a.ask("P2PStatus", b.handle, _READ) not in (None, pynvml.NVML_P2P_STATUS_OK)
    return f"PCIe {path}" + ", without peer access" * is_refused
