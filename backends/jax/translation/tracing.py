"""The state of one attempt to trace a function, and the ways in which an attempt can end."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

import jax

from arraybench.adapter.source_edits import Change, Rewrite, Span, running_span

# A cause, and how to write the code in JAX.
Reason = tuple[str, Rewrite]
# Marks the operations that only find places, some of which are never used. They are no user's work.
INDEXING = "arraybench_indexing"
_attempts: list["Attempt"] = []


class Stop(BaseException):
    """Ends an attempt. It is no `Exception`, so that the user's own handlers let it pass."""


class NeedsTranslation(Stop):
    """An attempt that only looks for such a line has found one that JAX cannot run as it is."""


class TooLong(Stop):
    """The unrolled loops have more operations than XLA compiles in good time."""


class Refusal(Stop):
    """The meaning of a line cannot be kept, at least while `loops` are rolled."""

    def __init__(self, cause: str, remedy: str, span: Span | None, loops: Iterable[Span]) -> None:
        self.cause, self.remedy, self.span, self.loops = cause, remedy, span, frozenset(loops)


@dataclass
class Attempt:
    """One run of a function on translated values."""

    # Whether it translates, or stops at the first line that needs that.
    translates: bool
    # What is left of the operations and the unrolled iterations that it may trace.
    operations: float
    iterations: float
    # The loops that could not be rolled, and why.
    unrolled: dict[Span, Refusal] = field(default_factory=dict)
    # Values are computed at once, so that Python can run the control flow.
    is_eager: bool = False
    is_printing: bool = False
    changes: dict[tuple[Span, str], Change] = field(default_factory=dict)
    # One of the changes is more than a way to compile quickly or to keep a dtype.
    is_needed: bool = False
    # The rolled loops that are under way, each with the number of its iteration.
    loops: list[tuple[Span, Any]] = field(default_factory=list)
    # The product of the lengths of the unrolled loops that are under way.
    copies: int = 1
    calls: int = 0
    journals: list[Any] = field(default_factory=list)
    # The statement that the interpreter is running, and the loop that it unrolled last.
    statement: Span | None = None
    last_unrolled: Span | None = None
    # The tokens of copies of selected items, which an edit pads with zeros.
    selections: set[Hashable] = field(default_factory=set)
    _tokens: dict[Hashable, Any] = field(default_factory=dict)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Make this the current attempt."""
        _attempts.append(self)
        try:
            yield
        finally:
            _attempts.pop()

    @contextmanager
    def setting(self, name: str, value: Any) -> Iterator[None]:
        """Change a field for the time of a block."""
        before = getattr(self, name)
        setattr(self, name, value)
        try:
            yield
        finally:
            setattr(self, name, before)

    def spend(self, operations: int = 1, iterations: int = 0) -> None:
        """Count traced work, and end the attempt if there is too much."""
        if not self.is_eager:
            self.operations -= operations
            self.iterations -= iterations
        if min(self.operations, self.iterations) < 0:
            raise TooLong

    def need(self, is_needed: bool = True) -> None:
        """Record that the function cannot run as it is, if that is so."""
        self.is_needed |= is_needed
        if is_needed and not self.translates:
            raise NeedsTranslation

    def shared(self, key: Hashable, new: Any = None) -> Any:
        """Return one object for all equal keys, so that a value computed twice is known as one."""
        return self._tokens.setdefault(key, object() if new is None else new)


def current() -> Attempt:
    """Return the attempt that is under way."""
    return _attempts[-1]


def is_under_way() -> bool:
    """Tell whether the running code works on translated values."""
    return bool(_attempts)


@contextmanager
def finding_places() -> Iterator[None]:
    """Mark the operations of a block as `INDEXING`."""
    with jax.named_scope(INDEXING):
        yield


def note(reason: Reason, span: Span | None = None, is_needed: bool = True) -> None:
    """Record that a line, by default the running one, is being translated."""
    attempt = current()
    attempt.need(is_needed)
    if span := span or running_span():
        attempt.changes.setdefault((span, reason[0]), Change(span, *reason))


def refuse(
    cause: str, remedy: str, loops: Iterable[Span] | None = None, span: Span | None = None
) -> NoReturn:
    """End the attempt. The next unrolls `loops`, or else the innermost loop that is rolled."""
    innermost = [loop for loop, _ in current().loops[-1:]]
    raise Refusal(cause, remedy, span or current().statement, loops or innermost)
