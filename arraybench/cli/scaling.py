"""Select the points of a run that splits dot and matmul over one device, two, and so on."""

from dataclasses import replace

from arraybench.adapter.registry import split_names
from arraybench.errors import InputError
from arraybench.modes import RESIDENT
from arraybench.results.model import Key
from arraybench.runner.plan import expand
from arraybench.selection import RawSelection
from arraybench.system.gpu_selection import visible_gpus
from arraybench.system.nvml import gpus

# Powers of two. Several GPUs pay only beyond the usual size ranges.
_ON_GPUS = {"dot": range(18, 29), "matmul": range(8, 14)}
_ON_VIRTUAL = {"dot": range(14, 25), "matmul": range(6, 12)}


def scaling_points(
    selection: RawSelection, virtual: int | None, devices: dict[str, str]
) -> RawSelection:
    """Select each point on one device, on two, and so on."""
    if virtual and devices:
        raise InputError("--virtual uses no GPU; give either it or --device")
    visible = visible_gpus(devices)
    if not virtual and visible is None and gpus():
        raise InputError("it is unclear which GPUs CUDA would use; name them, as in --device 0,1")
    if not virtual and not visible:
        raise InputError(
            "no NVIDIA GPU is visible; see `arraybench doctor`, or try the splitting on virtual "
            "CPU devices with --virtual 2"
        )
    backends = split_names(
        "jax-virtual-cpu" if virtual else "jax-gpu", virtual or len(visible or ())
    )
    if not backends:
        raise InputError("the installed arraybench is older than this one; run `pip install -e .`")
    size_ranges = _ON_VIRTUAL if virtual else _ON_GPUS
    chosen = selection.read((), size_ranges)
    keys: list[Key] = []
    for kernel in chosen.kernels or size_ranges:
        sizes = chosen.sizes or [2**power for power in size_ranges[kernel]]
        keys += expand(backends, [kernel], chosen.dtypes or ["float32"], [RESIDENT], sizes)
    if not keys:
        raise InputError("no selected kernel has that dtype; choose float32 or float64")
    return replace(selection, points=tuple(keys))
