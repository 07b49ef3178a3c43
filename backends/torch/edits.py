"""Record the lines that need the adapter's help, during one call that is not timed."""

from typing import Any

from arraybench.adapter.base import Edit, Function
from arraybench.adapter.source_edits import (
    Change,
    Rewrite,
    Span,
    as_refusal,
    edits_from,
    running_span,
)

# The changes of the call that is being recorded. It is empty otherwise, which is quick to test.
RECORDING: list[dict[tuple[Span, str], Change]] = []


def note(cause: str, rewrite: Rewrite, span: Span | None = None) -> None:
    """Record a change to the expression that is running, or to that at `span`."""
    if RECORDING and (span := span or running_span()):
        RECORDING[-1].setdefault((span, cause), Change(span, cause, rewrite))


def noting(function: Function, cause: str, rewrite: Rewrite) -> Function:
    """Wrap a function that PyTorch lacks, so that each use of it is recorded."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        note(cause, rewrite)
        return function(*arguments, **keywords)

    return call


def recorded(function: Function, arguments: tuple[Any, ...]) -> tuple[Any, list[Edit]]:
    """Make one call, and return its outputs and the edits that it needed."""
    RECORDING.append({})
    try:
        outputs = function(*arguments)
    finally:
        changes = RECORDING.pop()
    return outputs, edits_from(changes.values())


def refusing_edits(function: Function) -> Function:
    """Wrap a translated function, so that its first call at each size refuses any edit."""
    passed = set()

    def call(*arguments: Any) -> Any:
        shapes = tuple([getattr(each, "shape", None) for each in arguments])
        if shapes in passed:
            return function(*arguments)
        outputs, edits = recorded(function, arguments)
        if edits:
            raise as_refusal(edits[0])
        passed.add(shapes)
        return outputs

    vars(call).update(vars(function))
    return call
