"""What CuPy's two switches share. Each records a function once, and then runs none of its code."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.user_code import UserCode

from .adapter import CupyBackend

# A cause and its remedy, by a pattern for the library's own message.
Refusals = Mapping[str, tuple[str, str]]


class CupyWithSwitch(CupyBackend):
    """The base of an adapter that applies one switch to each function that CuPy would run."""

    switch_of = "cupy"
    tuned_forms: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def _switched(self, function: Function) -> Function:
        """Apply the switch to a function on CuPy's arrays."""

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Rebind a function to CuPy, and apply the switch."""
        plain = super().compile(kernel, function, dtype)
        switched = self._switched(plain)
        vars(switched).update(vars(plain))
        return switched

    def compile_with_draws(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Refuse a function that draws random numbers."""
        raise Unsupported(
            f"it draws random numbers, and {self.switch} would not draw new ones in each call",
            "draw them outside the function, and pass them in as an array",
        )


def refusal(error: Exception, function: Function, refusals: Refusals) -> Unsupported:
    """Word an error by the first pattern that its message has. The last must match any message."""
    matches = (re.search(pattern, str(error)) for pattern in refusals)
    found = next(filter(None, matches))
    cause, remedy = refusals[found.re.pattern]
    return Unsupported(found.expand(cause), remedy, UserCode(function).last_place(error))


def changes_python_values(switch: str) -> Unsupported:
    """Make the refusal of a function whose Python code has an effect that outlasts the call."""
    return Unsupported(
        f"it changes a Python variable or object, which {switch} would not repeat in later calls",
        "return the new values, or write them into an array in place",
    )
