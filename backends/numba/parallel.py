"""Numba with one switch: `njit(parallel=True)`, and `prange` for the loops that allow it."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any, NoReturn

import numpy as np

from arraybench.adapter.base import Description, Function, Unsupported
from arraybench.adapter.user_code import is_installed
from arraybench.user.nested import as_tuple

from .adapter import NumbaBackend
from .errors import places_in, without_colours

_SETTINGS = {
    "parallel": "True, with prange for loops whose iterations are independent",
    "fastmath": "off; only a parallel reduction changes the order of its terms",
    "random draws": "on one thread",
}


class NumbaParallelBackend(NumbaBackend):
    """The adapter for Numba with `parallel=True` on a kernel's functions."""

    switch_of = "numba"
    switch = "parallel=True"
    tuned_forms = ()

    def __init__(self) -> None:
        super().__init__()
        self._draws_on_threads = False
        self._races: dict[Function, str | None] = {}

    def open(self) -> Description:
        """Open Numba, and name the compiler's settings."""
        description = super().open()
        # Numba gives this for each function without a parallel loop. Only the whole kernel counts.
        warnings.filterwarnings("ignore", r"(?s).*'parallel=True' was specified but no")
        return replace(description, settings=description.settings | _SETTINGS)

    def _compiled(
        self, kernel: str, function: Function, dtype: str, random: Function | None = None
    ) -> Function:
        from .parallel_compiler import ParallelCompiler, has_parallel_loop
        from .thread_plan import ThreadPlan, has_own_prange

        compiler: Any = type("Parallel", (ParallelCompiler, self._compiler(kernel, dtype)), {})
        compiled: Any = self._njit(kernel, function, compiler, random)
        self._draws_on_threads |= bool(random) and has_own_prange(function)

        def prepare(arguments: tuple[Any, ...]) -> None:
            if overlaps := _overlap(arguments):
                compiled._cache = self._numba.core.caching.NullCache()
            compiler.plan = ThreadPlan(compiled.py_func, self.translates, overlaps)

        def check(arguments: tuple[Any, ...]) -> None:
            own = self._compiled_for(compiled, arguments)
            if not any(map(has_parallel_loop, [own] if own else compiled.overloads.values())):
                raise Unsupported(
                    "parallel=True does nothing here, since Numba found no array operation or "
                    "loop that it can safely share among threads",
                    "use plain Numba, or write numba.prange where you know that to be safe",
                )

        def blame(error: Exception, arguments: tuple[Any, ...]) -> NoReturn:
            if isinstance(error, Unsupported | MemoryError):
                raise error
            if isinstance(error, AssertionError) and str(error).startswith("Sizes of"):
                raise _cannot_broadcast(error) from None
            self._without_switch(kernel, function, dtype, random is not None)(*arguments)
            cause = f"Numba runs it only without parallel=True, which raises {type(error).__name__}"
            place = next(iter(places_in(without_colours(error))), None)
            raise Unsupported(cause, "use plain Numba", place) from error

        return _guarded(compiled, prepare, check, blame)

    def _without_switch(self, kernel: str, function: Function, dtype: str, draws: bool) -> Function:
        """Compile for plain Numba, which raises any error that is not due to the switch."""
        plain = NumbaBackend()
        plain.translates, plain._numba = self.translates, self._numba
        return plain._compiled(
            kernel, function, dtype, plain._random.counterpart if draws else None
        )

    def _make_random(self) -> Any:
        from .parallel_hazards import SerialRandom

        return SerialRandom()

    def shares_draws(self) -> bool:
        """Tell whether NumPy's numbers were drawn. In a user's `prange`, threads draw their own."""
        return super().shares_draws() and not self._draws_on_threads

    def race_in(self, written: Function, small: tuple[Any, ...]) -> str | None:
        """Describe a race in one of the user's own `prange` loops, if a trial in Python has one."""
        from .races import race_in
        from .thread_plan import has_own_prange

        if written not in self._races:
            self._races[written] = race_in(written, small) if has_own_prange(written) else None
        return self._races[written]


def _guarded(
    compiled: Any,
    prepare: Callable[[tuple[Any, ...]], None],
    check: Callable[[tuple[Any, ...]], None],
    blame: Callable[[Exception, tuple[Any, ...]], NoReturn],
) -> Function:
    """Wrap a dispatcher, to `prepare` its first call and `check` each signature that it gains."""
    overloads, checked = compiled.overloads, 0

    def call(*arguments: Any) -> Any:
        nonlocal checked
        if not overloads:
            prepare(arguments)
        try:
            result = compiled(*arguments)
        except Exception as error:
            blame(error, arguments)
        if len(overloads) != checked:
            check(arguments)
            checked = len(overloads)
        return result

    vars(call).update(overloads=overloads, py_func=compiled.py_func, dispatcher=compiled)
    return call


def _overlap(arguments: tuple[Any, ...]) -> bool:
    arrays = (each for each in as_tuple(arguments) if isinstance(each, np.ndarray))
    return any(np.may_share_memory(*pair) for pair in combinations(arrays, 2))


def _cannot_broadcast(error: AssertionError) -> Unsupported:
    """Word the failure of Numba's check that the operands of a parallel loop have one shape."""
    found = re.search(r" on (.+) \((\d+)\)", str(error))
    place = (found[1], int(found[2])) if found and not is_installed(found[1]) else None
    cause = "Numba's parallel=True cannot broadcast an axis of length 1"
    return Unsupported(cause, "use plain Numba, or write that step as a loop", place)
