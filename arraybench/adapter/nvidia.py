"""Ask the NVIDIA driver about itself, without starting CUDA."""

from dataclasses import dataclass

import pynvml


@dataclass(frozen=True)
class Driver:
    version: str
    cuda_major: int
    gpus: tuple[str, ...]

    @property
    def extra(self) -> str | None:
        """The project's extra that suits this driver. Newer drivers run older CUDA builds."""
        return f"cuda{min(self.cuda_major, 13)}" if self.cuda_major >= 12 else None


def read_driver() -> Driver | None:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    try:
        handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        return Driver(
            version=pynvml.nvmlSystemGetDriverVersion(),
            cuda_major=pynvml.nvmlSystemGetCudaDriverVersion() // 1000,
            gpus=tuple(map(pynvml.nvmlDeviceGetName, handles)),
        )
    except pynvml.NVMLError:
        return None
    finally:
        pynvml.nvmlShutdown()
