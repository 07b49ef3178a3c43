"""JAX with each array's rows shared out among devices. XLA adds the traffic between them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arraybench.adapter.base import Description, Function, Unavailable, Unsupported
from arraybench.adapter.multi_device import MultiDevice
from arraybench.kernels.model import Array

from .adapter import JaxBackend, OnCpu, OnGpu


def dot(a: Array, b: Array) -> Any:
    return a @ b


def matmul(a: Array, b: Array) -> Any:
    """Each device needs all of `b`, so a call includes gathering it."""
    return a @ b[: a.shape[1]]


class _Sharded(MultiDevice, JaxBackend):
    uploads_arguments = False

    def open(self) -> Description:
        description, sharding = super().open(), self._jax.sharding
        self._devices = self._jax.devices(self.device)[: self.devices]
        if len(self._devices) < self.devices:
            raise Unavailable(f"JAX sees only {len(self._devices)} devices; ask for fewer")
        mesh = sharding.Mesh(np.array(self._devices), ("rows",))
        self._by_rows = sharding.NamedSharding(mesh, sharding.PartitionSpec("rows"))
        self._splits = {
            "dot": self._jax.jit(dot),
            "matmul": self._jax.jit(matmul, out_shardings=self._by_rows),
        }
        return description

    def compile_with_constants(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        if kernel not in self._splits:
            raise Unsupported("only dot and matmul are split over devices")
        split: Function = self._splits[kernel]
        return split

    def upload(self, array: NDArray[Any]) -> Any:
        """Shares must be equal, and rows of zeros change neither product."""
        if missing := -len(array) % self.devices:
            array = np.pad(array, [(0, missing)] + [(0, 0)] * (array.ndim - 1))
        return self._jax.device_put(array, self._by_rows)

    def download(self, array: Any) -> NDArray[Any]:
        host = np.asarray(array)
        return host[: host.shape[1]] if host.ndim == 2 else host

    def copy_to(self, array: Any, device: int) -> Any:
        return self._jax.device_put(array, self._devices[device], may_alias=False)

    def allocated_by(self, function: Any, arguments: tuple[Any, ...]) -> None:
        """XLA's account is of one device."""


class JaxSplitOnGpus(_Sharded, OnGpu):
    modes = ("resident",)


class JaxSplitOnVirtualCpus(_Sharded, OnCpu):
    def environment(self, cache: Path) -> dict[str, str]:
        return {**super().environment(cache), "JAX_NUM_CPU_DEVICES": str(self.devices)}

    def open(self) -> Description:
        return replace(super().open(), device_name="virtual CPU device")
