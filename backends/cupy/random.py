"""`numpy.random` on `cupy.random`."""

from functools import partialmethod
from typing import Any

import cupy

from arraybench.adapter.distributions import PARAMETERS, Distributions, Shape
from arraybench.adapter.numpy_random import NumpyRandom


class CupyRandom(NumpyRandom):
    """Draws on the GPU, from the generator that the same code would make with CuPy imported."""

    def generator(self, seed: int | None, is_legacy: bool) -> Distributions:
        """Make CuPy's `RandomState` or its `Generator`."""
        generator: Distributions = (_Legacy if is_legacy else _Modern)(seed)
        return generator

    def native(self, values: Any) -> Any:
        """Return an array or a list as CuPy's array."""
        return cupy.asarray(list(values) if isinstance(values, range) else values)

    def on_host(self, array: Any) -> Any:
        """Copy an array to the host."""
        return cupy.asnumpy(array)


class _OnRandomState(Distributions):
    xp = cupy

    def __init__(self, seed: int | None) -> None:
        self._generator = cupy.random.RandomState(seed)

    def seed(self, seed: int | None) -> None:
        self._generator.seed(seed)

    def random(self, size: Shape, dtype: str = "float64") -> Any:
        return self._generator.random_sample(size, dtype)

    def integers(self, size: Shape, low: int, high: int) -> Any:
        return self._generator.randint(low, min(high, 2**63), size)

    def permutation(self, count: int) -> Any:
        return self._generator.permutation(count)

    def direct(self, name: str, size: Shape, *parameters: Any, **dtype: str) -> Any:
        """Call the generator's method of this name."""
        return getattr(self._generator, name)(*parameters, size=size, **dtype)


class _OnGenerator(Distributions):
    xp = cupy

    def __init__(self, seed: int | None) -> None:
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._generator = cupy.random.default_rng(seed)

    def integers(self, size: Shape, low: int, high: int) -> Any:
        return self._generator.integers(low, min(high, 2**63), size)

    def direct(self, name: str, size: Shape, *parameters: Any, **dtype: str) -> Any:
        """Call the generator's method of this name, some of which read any array as float64."""
        given = (
            each.astype("float64", copy=False) if isinstance(each, cupy.ndarray) else float(each)
            for each in parameters
        )
        return getattr(self._generator, name)(*given, size=size, **dtype)


def _with_methods_of(kind: type, base: Any) -> Any:
    """Return a subclass that draws directly from each distribution that CuPy's class has."""
    names = (name for name in PARAMETERS if hasattr(kind, name))
    return type(kind.__name__, (base,), {n: partialmethod(base.direct, n) for n in names})


_Legacy = _with_methods_of(cupy.random.RandomState, _OnRandomState)
_Modern = _with_methods_of(cupy.random.Generator, _OnGenerator)
