"""How two cards are connected."""

import pynvml

from arraybench.measure.nvml import Card

# pynvml declares the first of these as a tuple.
_READ, _NVLINK = 0, 2
_PATHS = {
    pynvml.NVML_TOPOLOGY_INTERNAL: "on one board",
    pynvml.NVML_TOPOLOGY_SINGLE: "through one switch",
    pynvml.NVML_TOPOLOGY_MULTIPLE: "through several switches",
    pynvml.NVML_TOPOLOGY_HOSTBRIDGE: "through a host bridge",
    pynvml.NVML_TOPOLOGY_NODE: "through several host bridges",
    pynvml.NVML_TOPOLOGY_SYSTEM: "across CPU sockets",
}
UNKNOWN = "unknown"


def link_between(a: Card, b: Card) -> str:
    if a.ask("P2PStatus", b.handle, _NVLINK) == pynvml.NVML_P2P_STATUS_OK:
        return "NVLink"
    path = _PATHS.get(a.ask("TopologyCommonAncestor", b.handle))
    if path is None:
        return UNKNOWN
    is_refused = a.ask("P2PStatus", b.handle, _READ) not in (None, pynvml.NVML_P2P_STATUS_OK)
    return f"PCIe {path}" + ", without peer access" * is_refused
