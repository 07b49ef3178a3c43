"""Keep a function's edits in the metadata of its compiled form.

This is apart from the translation, so that a built-in kernel's first call does not import that.
"""

from typing import Any

from arraybench.adapter.base import Edit

EDITS = "arraybench_edits"


def edits_of(compiled: Any) -> list[Edit]:
    """Return the edits of one of a dispatcher's `overloads`."""
    return list((compiled.metadata or {}).get(EDITS, ()))
