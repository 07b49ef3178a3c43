"""Choose which ceilings each backend measures."""

from collections.abc import Iterable

from arraybench.kernels.matmul import matmul
from arraybench.kernels.registry import KERNELS
from arraybench.modes import PINNED, ROUNDTRIP
from arraybench.protocol import MeasureCeiling
from arraybench.results.model import BackendInfo, Key, Limit


def probes_for(info: BackendInfo, timed: Iterable[Key], leads: bool) -> list[MeasureCeiling]:
    """The first backend on a device `leads`, and measures what the others would only repeat."""
    dtypes = {
        KERNELS[key.kernel].computation.precision or key.dtype
        for key in timed
        if leads or KERNELS[key.kernel].function is matmul
    }
    dtypes = (dtypes | ({"float32"} if leads else set())) - set(info.slow_dtypes)
    limits = [Limit.LATENCY] + [Limit.MEMORY] * leads
    if ROUNDTRIP in info.modes:
        limits += [Limit.UPLOAD, Limit.DOWNLOAD]
    if PINNED in info.modes:
        limits += [Limit.UPLOAD_PINNED, Limit.DOWNLOAD_PINNED]
    return [
        *map(MeasureCeiling, limits),
        *(MeasureCeiling(Limit.MATMUL, dtype) for dtype in sorted(dtypes)),
    ]


def probes_for_a_user(leads: bool) -> list[MeasureCeiling]:
    """All that an explanation can hold against a function with no counted work."""
    return [MeasureCeiling(Limit.LATENCY)] + [MeasureCeiling(Limit.MEMORY)] * leads
