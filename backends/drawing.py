"""What the adapters share for functions that draw random numbers."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from arraybench.adapter.base import Backend


class Drawing(Backend):
    """The base of an adapter that has a counterpart of `numpy.random`."""

    # Made for the first function that draws, so that no other's first call pays for it.
    _random: Any = None

    def same_draws(self) -> AbstractContextManager[None]:
        """Return a context in which compiled functions draw the numbers that NumPy would."""
        return self._random.same_draws() if self._random else nullcontext()

    def shares_draws(self) -> bool:
        """Tell whether the last call under `same_draws` drew the very numbers of NumPy."""
        return bool(self._random and self._random.matches_numpy)
