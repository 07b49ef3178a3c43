"""`numpy.random` on PyTorch's generators."""

import secrets
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function
from arraybench.adapter.distributions import Distributions, Shape
from arraybench.adapter.numpy_random import NumpyRandom


class TorchRandom(NumpyRandom):
    """Draws tensors on one device, and wraps them as arrays of PyTorch's NumPy layer."""

    def __init__(self, place: str, upload: Function) -> None:
        super().__init__()
        self._place = place
        self._upload = upload

    def generator(self, seed: int | None, is_legacy: bool) -> Distributions:
        """Make a `torch.Generator`."""
        return _TorchDistributions(self._place, seed)

    def native(self, values: Any) -> Any:
        """Return an array or a list as a tensor."""
        if isinstance(values, np.ndarray):
            return self._upload(values)
        if isinstance(values, list | tuple) and any(map(_holds_array, values)):
            return torch.stack([self.native(each) for each in values])
        if isinstance(values, layer.ndarray | torch.Tensor):
            return getattr(values, "tensor", values)
        return self._upload(np.asarray(values))

    def on_host(self, array: Any) -> Any:
        """Return a tensor as a NumPy array."""
        return array.numpy(force=True)

    def for_user(self, array: Any) -> Any:
        """Wrap a tensor as an array of the NumPy layer."""
        return layer.ndarray(array)


def _holds_array(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_array, value))
    return isinstance(value, layer.ndarray)


class _TorchDistributions(Distributions):
    xp = torch

    def __init__(self, place: str, seed: int | None) -> None:
        self._place = place
        self._generator = torch.Generator(place)
        self._with = {"generator": self._generator, "device": place}
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._generator.manual_seed(secrets.randbits(63) if seed is None else seed)

    def random(self, size: Shape, dtype: str = "float64") -> Any:
        return torch.rand(size, dtype=getattr(torch, dtype), **self._with)

    def standard_normal(self, size: Shape, dtype: str = "float64") -> Any:
        return torch.randn(size, dtype=getattr(torch, dtype), **self._with)

    def standard_exponential(self, size: Shape, dtype: str = "float64") -> Any:
        return self._empty(size, dtype).exponential_(generator=self._generator)

    def standard_gamma(self, size: Shape, shape: Any, dtype: str = "float64") -> Any:
        # This is what torch.distributions.Gamma calls, which itself takes no generator.
        return torch._standard_gamma(self._filled(size, shape, dtype), self._generator)

    def poisson(self, size: Shape, lam: Any) -> Any:
        return torch.poisson(self._filled(size, lam), self._generator).long()

    def binomial(self, size: Shape, n: Any, p: Any) -> Any:
        return torch.binomial(self._filled(size, n), self._filled(size, p), self._generator).long()

    def integers(self, size: Shape, low: int, high: int) -> Any:
        return torch.randint(low, min(high, 2**63 - 1), size, **self._with)

    def permutation(self, count: int) -> Any:
        return torch.randperm(count, **self._with)

    def uniform(self, size: Shape, low: Any, high: Any) -> Any:
        if torch.is_tensor(low) or torch.is_tensor(high) or high < low:
            return super().uniform(size, low, high)
        return self._empty(size).uniform_(low, high, generator=self._generator)

    def normal(self, size: Shape, loc: Any, scale: Any) -> Any:
        if torch.is_tensor(loc) or torch.is_tensor(scale):
            return super().normal(size, loc, scale)
        return self._empty(size).normal_(loc, scale, generator=self._generator)

    def _empty(self, size: Shape, dtype: str = "float64") -> Any:
        return torch.empty(size, dtype=getattr(torch, dtype), device=self._place)

    def _filled(self, size: Shape, value: Any, dtype: str = "float64") -> Any:
        return torch.as_tensor(value, dtype=getattr(torch, dtype), device=self._place).expand(size)
