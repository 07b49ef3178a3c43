"""Ask the NVIDIA driver about itself, without starting CUDA."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pynvml

_CUDA_13_FROM_CAPABILITY = (7, 5)


@dataclass(frozen=True)
class Driver:
    """The NVIDIA driver's version, its newest CUDA major version, and the names of its GPUs."""

    version: str
    cuda_major: int
    gpus: tuple[str, ...]
    # The GPUs that CUDA 13 no longer supports, though its driver still runs them.
    old_gpus: tuple[str, ...] = ()

    @property
    def extra(self) -> str | None:
        """Return the pip extra that suits this driver and all its GPUs, or None below CUDA 12."""
        newest = 12 if self.old_gpus else 13
        return f"cuda{min(self.cuda_major, newest)}" if self.cuda_major >= 12 else None

    @property
    def requirements_with_torch(self) -> tuple[str, ...]:
        """Return arguments for `pip install -e` that give PyTorch and the extra the same CUDA."""
        # PyTorch 2.11 needs CUDA 13. pip picks an older one only if both are in one command.
        if self.extra == "cuda12":
            return (".[cuda12,torch]",)
        return (f".[{self.extra}]", "torch>=2.11") if self.extra else (".[torch]",)


def read_driver() -> Driver | None:
    """Ask NVML about the driver and its GPUs, or return None if it does not answer."""
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    try:
        gpus = list(_accessible_gpus())
        return Driver(
            version=pynvml.nvmlSystemGetDriverVersion(),
            cuda_major=pynvml.nvmlSystemGetCudaDriverVersion() // 1000,
            gpus=tuple(name for name, _ in gpus),
            old_gpus=tuple(name for name, handle in gpus if _is_too_old_for_cuda_13(handle)),
        )
    except pynvml.NVMLError:
        return None
    finally:
        pynvml.nvmlShutdown()


def _accessible_gpus() -> Iterator[tuple[str, object]]:
    """Yield each GPU's name and handle, skipping forbidden ones such as another job's."""
    for index in range(pynvml.nvmlDeviceGetCount()):
        with suppress(pynvml.NVMLError):
            handle = pynvml.nvmlDeviceGetHandleByIndex(index)
            yield pynvml.nvmlDeviceGetName(handle), handle


def _is_too_old_for_cuda_13(handle: object) -> bool:
    try:
        return tuple(pynvml.nvmlDeviceGetCudaComputeCapability(handle)) < _CUDA_13_FROM_CAPABILITY
    except pynvml.NVMLError:
        return False
