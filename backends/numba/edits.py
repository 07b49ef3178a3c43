"""Keep a function's edits in the metadata of its compiled form.

This is apart from the translation, so that a built-in kernel's first call does not import that.
"""

from collections.abc import Iterator
from typing import Any

from arraybench.adapter.base import Edit

EDITS = "arraybench_edits"


def edits_of(compiled: Any) -> list[Edit]:
    """Return the edits of one of a dispatcher's `overloads`."""
    return list((compiled.metadata or {}).get(EDITS, ()))


def add_edits(compiled: Any, state: Any, edits: list[Edit]) -> None:
    """Note some edits of a function, and those of all that it calls. `state` is its compiler's."""
    compiled.metadata[EDITS] = _merged([*edits, *edits_of(compiled), *_edits_of_callees(state)])


def _edits_of_callees(state: Any) -> Iterator[Edit]:
    from numba import types  # not before the adapter is open

    for call, signature in (state.calltypes or {}).items():
        if getattr(call, "op", None) == "call":
            callee = state.typemap[call.func.name]
            if isinstance(callee, types.Dispatcher):
                compiled = callee.dispatcher.overloads.get(signature.args)
                yield from edits_of(compiled) if compiled else ()
            # A function that is passed on may be called by code that notes no edits.
            for passed in (each for each in signature.args if isinstance(each, types.Dispatcher)):
                for compiled in passed.dispatcher.overloads.values():
                    yield from edits_of(compiled)


def _merged(edits: list[Edit]) -> list[Edit]:
    """Keep one edit for each line, which may have been compiled for several signatures."""
    by_place: dict[tuple[str, int], Edit] = {}
    for edit in edits:
        first = by_place.setdefault(edit.place, edit)
        if edit.cause not in first.cause:
            replacement = f"{first.replacement}\n\n{edit.replacement}"
            by_place[edit.place] = Edit(edit.place, f"{first.cause}; {edit.cause}", replacement)
    return [by_place[place] for place in sorted(by_place)]
