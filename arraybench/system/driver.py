"""Ask the NVIDIA driver about itself, without starting CUDA."""

from contextlib import suppress
from dataclasses import dataclass

import pynvml

from arraybench.system import nvml

# The compute capability that CUDA 13 needs.
_CUDA_13_FROM = (7, 5)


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
    if nvml.start_error() is not None:
        return None
    version = nvml.UNKNOWN
    try:
        cuda = pynvml.nvmlSystemGetCudaDriverVersion()
        with suppress(UnicodeDecodeError):
            version = pynvml.nvmlSystemGetDriverVersion()
    except pynvml.NVMLError:
        return None
    gpus = [(gpu.name, gpu.ask("CudaComputeCapability")) for gpu in nvml.gpus()]
    old = (name for name, capability in gpus if capability and (*capability,) < _CUDA_13_FROM)
    return Driver(version, cuda // 1000, tuple(name for name, _ in gpus), tuple(old))
