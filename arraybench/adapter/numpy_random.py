"""Offer `numpy.random` on another library's generators, or with NumPy's own numbers to validate."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.distributions import Distributions
from arraybench.adapter.generators import Generator, RandomState, StandIn
from arraybench.adapter.rebinding.names import LazyModule

_GENERATORS = np.random.Generator, np.random.RandomState


class NumpyRandom(ABC):
    """A library's counterpart of `numpy.random`. `counterpart` is the hook that `rebind` takes."""

    has_immutable_arrays = False

    def __init__(self) -> None:
        self.uses_numpy = False
        # False once rounding in a parameter may have changed the numbers that NumPy draws.
        self.matches_numpy = True
        # It serves all generators that were made before a call, so that no call pays to set it up.
        self.lasting = cache(partial(self.generator, None))
        # Classes, so that `isinstance` works on them.
        self._generator: Any = type("Generator", (Generator,), {"library": self})
        self._random_state: Any = type("RandomState", (RandomState,), {"library": self})

    @abstractmethod
    def generator(self, seed: int | None, is_legacy: bool) -> Distributions:
        """Make one of the library's generators, in place of a `Generator` or a `RandomState`."""

    @abstractmethod
    def native(self, values: Any) -> Any:
        """Return an array or a list as the library's own array, on its device."""

    @abstractmethod
    def on_host(self, array: Any) -> Any:
        """Return one of the library's own arrays as NumPy's."""

    def for_user(self, array: Any) -> Any:
        """Return one of the library's own arrays in the form that the user's code works on."""
        return array

    def number(self, array: Any) -> Any:
        """Return a single draw as a number that, like Python's, widens no array."""
        return array.item()

    def counterpart(self, value: Any) -> Any:
        """Return the counterpart of `numpy.random`, a name in it, a generator or its method."""
        if value is np.random:
            return LazyModule(value, lambda name: self.counterpart(getattr(value, name)))
        if isinstance(value, _GENERATORS):
            kind = self._generator if hasattr(value, "integers") else self._random_state
            return kind.standing_for(value)
        if isinstance(owner := getattr(value, "__self__", None), _GENERATORS):
            return getattr(self.counterpart(owner), value.__name__)
        return self._function(value)

    @contextmanager
    def same_draws(self) -> Iterator[None]:
        """Have NumPy's generators make every draw of a call, and upload their numbers."""
        self.matches_numpy = True
        with self.from_numpy():
            yield

    @contextmanager
    def from_numpy(self) -> Iterator[None]:
        """Have NumPy draw, as it must for values that a cache keeps until the validation."""
        before, self.uses_numpy = self.uses_numpy, True
        try:
            yield
        finally:
            self.uses_numpy = before

    def _function(self, value: Any) -> Any:
        name = getattr(value, "__name__", "")
        if name in ("seed", "sample", "ranf"):
            return getattr(self.counterpart(np.random.mtrand._rand), name)
        makers: dict[str, Function] = {
            "default_rng": self._default_rng,
            "Generator": self._generator,
            "RandomState": self._random_state,
        }
        # Bit generators and seed sequences stay NumPy's, and serve as seeds.
        return makers.get(name, value)

    def _default_rng(self, seed: Any = None) -> Any:
        return seed if isinstance(seed, StandIn) else self._generator(seed)
