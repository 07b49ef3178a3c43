"""Decide for each shape of a function's arguments whether it runs as it is or is translated."""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

import jax
import numpy as np
from jax.extend.core import jaxpr_as_fun

from arraybench.adapter.base import Edit, Function, Unsupported
from arraybench.adapter.rebind import rebind
from arraybench.adapter.source_edits import Change, Span, edits_from
from arraybench.adapter.user_code import UserCode, definition_of
from arraybench.errors import first_line

from ..errors import explain
from . import methods, reasons  # noqa: F401
from .conversion import on_values, to_jax, values_in
from .extents import refuse_padded
from .interpreter import interpreted
from .namespace import numpy, wrapped
from .tracing import Attempt, Refusal, Stop, TooLong, current
from .values import Scalar, cast, new_array

# A function that needs no other edit keeps Python loops of up to this many iterations in all.
_ITERATIONS_AS_IT_IS = 256
# XLA compiles this many unrolled operations within about half a minute.
MOST_OPERATIONS = 3000
_MOST_ITERATIONS = 100_000
_NUMPY = re.compile(r"\b(np|numpy)\.")


@dataclass
class _Plan:
    """How a function runs for one shape of its arguments."""

    # Makes the attempt that translates it, or is None if it runs as it is.
    attempt: Callable[[], Attempt] | None = None
    changes: list[Change] = field(default_factory=list)


@dataclass
class _Trace:
    """A traced function."""

    jaxpr: Any
    outputs: Any
    plan: _Plan = field(default_factory=_Plan)

    def inline(self, arguments: Sequence[Any]) -> Any:
        """Add its operations to the trace that is under way, and return its outputs."""
        found = jaxpr_as_fun(self.jaxpr)(*filter(_is_array, arguments))
        return jax.tree.unflatten(jax.tree.structure(self.outputs), found)

    @property
    def dtypes(self) -> list[Any]:
        """List the dtypes of its outputs."""
        return [each.dtype for each in jax.tree.leaves(self.outputs)]


class Translator:
    """Stands for a NumPy function under `jit`.

    `as_it_is` is that function on `jax.numpy`. The other arguments are those of `rebind`.
    """

    def __init__(
        self,
        function: Function,
        as_it_is: Function,
        upload: Function,
        random: Function,
        eagerly: Callable[[], AbstractContextManager[Any]],
    ) -> None:
        self._function, self._as_it_is = function, as_it_is
        self._upload, self._random, self._eagerly = upload, random, eagerly
        self._plans: dict[Hashable, _Plan] = {}
        self.__name__ = function.__name__
        # False while the latest trace has only loops that are rolled, or whose length is bounded.
        self.may_unroll = True

    def __call__(self, *arguments: Any) -> Any:
        """Trace the function."""
        if plan := self._plans.get(key := _signature(arguments)):
            if not plan.attempt:
                return self._as_it_is(*arguments)
            return self._run(plan.attempt(), *arguments)
        with _as_errors():
            trace = self._best_trace(arguments)
        self._plans[key] = trace.plan
        return trace.inline(arguments)

    def eagerly(self, *arguments: Any) -> Any:
        """Run the function without `jit`, translated unless none of its traces was."""
        if self._plans and not any(plan.attempt for plan in self._plans.values()):
            return self._as_it_is(*arguments)
        with _as_errors():
            return self._run(Attempt(True, math.inf, math.inf, is_eager=True), *arguments)

    def edits(self, arguments: Sequence[Any]) -> list[Edit]:
        """List the edits that a call with such arguments took."""
        # An assignment is worded last, since its key may have to change first.
        changes = self._plans[_signature(arguments)].changes
        edits = edits_from(sorted(changes, key=lambda each: each.cause == reasons.IMMUTABLE))
        return [replace(each, replacement=_NUMPY.sub("jnp.", each.replacement)) for each in edits]

    def _best_trace(self, arguments: Sequence[Any]) -> _Trace:
        """Trace the function as it is if that keeps its meaning and is quick to compile."""
        translated: _Trace | None = None
        with suppress(Stop, Exception):
            make = partial(Attempt, False, MOST_OPERATIONS, _ITERATIONS_AS_IT_IS)
            translated = self._trace(make, make(), arguments)
        self.may_unroll = False
        if translated is None:
            translated = self._translate(arguments)
            if translated and not all(map(_is_draw, translated.plan.changes)):
                return translated
            self.may_unroll = True
        changes = translated.plan.changes if translated else []
        try:
            plain = _traced(self._as_it_is, arguments)
        except Exception as error:
            if translated is None:
                raise
            translated.plan.changes = changes or [self._change_for(error)]
            return translated
        if translated and changes and translated.dtypes != plain.dtypes:
            return translated
        plain.plan.changes = list(filter(_is_draw, changes))
        return plain

    def _translate(self, arguments: Sequence[Any]) -> _Trace | None:
        """Roll every loop that can be. A failure gives None if the function may run as it is."""
        unrolled: dict[Span, Refusal] = {}
        make, is_needed = partial(Attempt, True, MOST_OPERATIONS, _MOST_ITERATIONS, unrolled), False
        while True:
            try:
                return self._trace(make, attempt := make(), arguments)
            except (Stop, Exception) as error:
                is_needed |= attempt.is_needed
                if isinstance(error, Refusal) and error.loops - unrolled.keys():
                    unrolled |= dict.fromkeys(error.loops - unrolled.keys(), error)
                elif not is_needed:
                    return None
                elif isinstance(error, TooLong):
                    raise _too_long(attempt) from None
                else:
                    raise

    def _trace(
        self, make: Callable[[], Attempt], attempt: Attempt, arguments: Sequence[Any]
    ) -> _Trace:
        trace = _traced(partial(self._run, attempt), arguments)
        trace.plan = _Plan(make, list(attempt.changes.values()))
        return trace

    def _run(self, attempt: Attempt, *arguments: Any) -> Any:
        with attempt.running():
            # Each attempt has its own copy of the globals, since one may end at any point.
            rebound = rebind(
                self._function,
                numpy,
                upload=lambda array: new_array(self._upload(array)),
                scipy=lambda: wrapped(import_module("jax.scipy")),
                random=self._random,
                eagerly=self._for_caches,
                native=on_values,
                translate=interpreted,
            )
            returned = rebound(*(_value(a) if _is_array(a) else a for a in arguments))
            for value in values_in(returned):
                for extent in value.extents.values():
                    refuse_padded(value, "a result", extent.span)
            return to_jax(returned, "a result")

    @contextmanager
    def _for_caches(self) -> Iterator[None]:
        with self._eagerly(), current().setting("is_eager", True):
            yield

    def _change_for(self, error: Exception) -> Change:
        """Describe a line that JAX refused, and that the translation ran without a rule for it."""
        code, told = UserCode(self._function), explain(error)
        file, line = code.last_place(error) or definition_of(self._function) or ("", 0)
        remedy = (told and told.remedy) or "write this line another way"
        return Change(Span(file, line, 0, line, 0), first_line(told or error), f"# {remedy}")


@contextmanager
def _as_errors() -> Iterator[None]:
    """Turn a last refusal into the error that the adapter reports."""
    try:
        yield
    except Refusal as refusal:
        if isinstance(refusal.__cause__, Exception):
            raise refusal.__cause__ from None
        place = refusal.span[:2] if refusal.span else None
        raise Unsupported(refusal.cause, refusal.remedy, place) from None


def _too_long(attempt: Attempt) -> Refusal:
    long = f"has over {MOST_OPERATIONS:,} operations, too many to compile"
    for why in reversed(attempt.unrolled.values()):
        return Refusal(f"{why.cause}, and unrolled the loop {long}", why.remedy, why.span, ())
    remedy = "write it as a for statement over a range or an array"
    return Refusal(f"unrolled, this code {long}", remedy, attempt.last_unrolled, ())


def _traced(function: Function, arguments: Sequence[Any]) -> _Trace:
    def on_arrays(*arrays: Any) -> Any:
        rest = iter(arrays)
        return function(*(next(rest) if _is_array(each) else each for each in arguments))

    return _Trace(*jax.make_jaxpr(on_arrays, return_shape=True)(*filter(_is_array, arguments)))


def _is_array(value: Any) -> bool:
    return isinstance(value, jax.Array)


def _is_draw(change: Change) -> bool:
    return change.cause == reasons.DRAW[0]


def _value(array: Any) -> Any:
    return (
        Scalar(cast(array, array.dtype), True)
        if array.weak_type and not array.ndim
        else new_array(array)
    )


def _signature(arguments: Sequence[Any]) -> tuple[Any, ...]:
    kinds = jax.Array, np.ndarray
    return tuple((a.shape, a.dtype) if isinstance(a, kinds) else (type(a), a) for a in arguments)
