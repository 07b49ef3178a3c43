"""GPUs behind the real pynvml's functions, from a description in JSON."""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

import pynvml

GB = 10**9
SOUND = {
    "Name": "fake",
    "CudaComputeCapability": [9, 0],
    "MemoryInfo": {"total": 80 * GB, "free": 79 * GB, "used": 2**30},
    "UtilizationRates": {"gpu": 0, "memory": 0},
    "ComputeRunningProcesses": [],
    "CurrentClocksEventReasons": 0x1,
    "ClockInfo": 1500,
    "CurrPcieLinkWidth": 16,
    "MaxPcieLinkWidth": 16,
    "MaxPcieLinkGeneration": 5,
    "GpuMaxPcieLinkGeneration": 5,
    "EnforcedPowerLimit": 700_000,
    "PowerManagementDefaultLimit": 700_000,
    "TopologyCommonAncestor": pynvml.NVML_TOPOLOGY_HOSTBRIDGE,
    # The statuses for reading, writing and NVLink.
    "P2PStatus": [0, 0, 5],
    # Watts, and the seconds between the counter's steps.
    "TotalEnergyConsumption": [300, 0.05],
    "CurrentClocksThrottleReasons": None,
    "ComputeMode": pynvml.NVML_COMPUTEMODE_DEFAULT,
    "MaxMigDeviceCount": 7,
}
# In place of a text: the bytes that driver 555 returns on WSL2.
NOT_UTF_8 = "not UTF-8"


def install(setattr=setattr):
    """The description is read for each query, so a test can change it meanwhile."""

    def described():
        return json.loads(Path(os.environ["FAKE_NVML"]).read_text())

    def start():
        if described()["error"]:
            raise pynvml.NVMLError(described()["error"])

    def handle_of(index):
        if described()["gpus"][index].get("is_forbidden"):
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)
        return SimpleNamespace(index=index, bus=f"00000000:1{index}:00.0", part={})

    def slice_of(handle, place):
        """A GPU's "slices" are described like GPUs. None is one that this process may not use."""
        slices = described()["gpus"][handle.index]["slices"]
        if place >= len(slices) or slices[place] is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return SimpleNamespace(**vars(handle) | {"part": slices[place]})

    def slice_by_uuid(uuid):
        for index, gpu in enumerate(described()["gpus"]):
            for place, part in enumerate(gpu.get("slices", ())):
                if part and uuid in (part["UUID"], f"MIG-GPU-{index}abc/{place}/0"):
                    return slice_of(handle_of(index), place)
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)

    def text(value):
        return b"\xf8\x95\xa0\x81\x8e".decode() if value == NOT_UTF_8 else value

    def query(name):
        def ask(handle, *more):
            known = {"UUID": f"GPU-{handle.index}abc", "PciInfo": {"busId": handle.bus}}
            own = described()["gpus"][handle.index]
            known["MigMode"] = [int("slices" in own)] * 2
            value = text((known | SOUND | own | handle.part)[name])
            if value is None:
                raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
            if name == "TotalEnergyConsumption":
                return round(1000 * value[0] * value[1] * (time.monotonic() // value[1]))
            if name == "ComputeRunningProcesses":
                return [SimpleNamespace(pid=pid) for pid in value]
            if name == "P2PStatus":
                return value[more[1]]
            return SimpleNamespace(**value) if isinstance(value, dict) else value

        return ask

    functions = {
        "nvmlInit": start,
        "nvmlShutdown": lambda: None,
        "nvmlSystemGetDriverVersion": lambda: text(os.environ.get("FAKE_DRIVER", "580.1")),
        "nvmlSystemGetCudaDriverVersion": lambda: described()["cuda"] * 1000,
        "nvmlDeviceGetCount": lambda: len(described()["gpus"]),
        "nvmlDeviceGetHandleByIndex": handle_of,
        "nvmlDeviceGetMigDeviceHandleByIndex": slice_of,
        "nvmlDeviceGetHandleByUUID": slice_by_uuid,
        **{f"nvmlDeviceGet{name}": query(name) for name in (*SOUND, "UUID", "PciInfo", "MigMode")},
    }
    for name, function in functions.items():
        getattr(pynvml, name)  # only what the library really has
        setattr(pynvml, name, function)
