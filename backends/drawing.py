"""What the adapters share for functions that draw random numbers."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

from arraybench.adapter.base import Backend


class Drawing(Backend):
    """The base of an adapter that has a counterpart of `numpy.random`."""

    @abstractmethod
    def _make_random(self) -> Any:
        """Import and make that counterpart. A function that draws nothing never pays for this."""

    @cached_property
    def _random(self) -> Any:
        return self._make_random()

    def _draws_once(self, value: Any) -> Any:
        """Serve as `rebind`'s hook for a function that draws, if at all, only to fill a table."""
        return self._always_numpy.counterpart(value)

    @cached_property
    def _always_numpy(self) -> Any:
        random = self._make_random()
        random.uses_numpy = True
        return random

    def same_draws(self) -> AbstractContextManager[None]:
        """Return a context in which compiled functions draw the numbers that NumPy would."""
        context: AbstractContextManager[None] = self._random.same_draws()
        return context

    def shares_draws(self) -> bool:
        """Tell whether the last call under `same_draws` drew the very numbers of NumPy."""
        return bool(self._random.matches_numpy)
