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
    """Compute a dot product of split vectors, for which XLA adds up the devices' partial sums."""
    return a @ b


def matmul(a: Array, b: Array) -> Any:
    """Multiply split matrices, dropping `b`'s padding. A call includes gathering all of `b`."""
    return a @ b[: a.shape[1]]


class _Sharded(MultiDevice, JaxBackend):
    """The base of the JAX adapters that split each array by rows over several devices."""

    uploads_arguments = False

    def open(self) -> Description:
        """Start JAX, build a mesh of the devices, and wrap the split kernels in `jit`."""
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
        """Return the split form of `dot` or `matmul`, and refuse any other kernel."""
        if kernel not in self._splits:
            raise Unsupported("only dot and matmul are split over devices")
        split: Function = self._splits[kernel]
        return split

    def upload(self, array: NDArray[Any]) -> Any:
        """Split an array by rows, padded to equal shares with zeros, which change no product."""
        if missing := -len(array) % self.devices:
            array = np.pad(array, [(0, missing)] + [(0, 0)] * (array.ndim - 1))
        return self._jax.device_put(array, self._by_rows)

    def download(self, array: Any) -> NDArray[Any]:
        """Gather an array on the host, and drop the padding rows of a square matrix."""
        host = np.asarray(array)
        return host[: host.shape[1]] if host.ndim == 2 else host

    def copy_to(self, array: Any, device: int) -> Any:
        """Copy an array to one device with `device_put`, never sharing its memory."""
        return self._jax.device_put(array, self._devices[device], may_alias=False)

    def allocated_by(self, function: Any, arguments: tuple[Any, ...]) -> None:
        """Return None, since XLA's figure covers only one device."""


class JaxSplitOnGpus(_Sharded, OnGpu):
    """The adapter for JAX with its arrays split over several GPUs."""

    modes = ("resident",)


class JaxSplitOnVirtualCpus(_Sharded, OnCpu):
    """The adapter for JAX with its arrays split over virtual CPU devices, to try out splitting."""

    def environment(self, cache: Path) -> dict[str, str]:
        """Ask JAX for the virtual devices, as well as setting the CPU's variables."""
        return {**super().environment(cache), "JAX_NUM_CPU_DEVICES": str(self.devices)}

    def open(self) -> Description:
        """Start JAX, and name the device as virtual."""
        return replace(super().open(), device_name="virtual CPU device")
