"""Tell what the compile caches held before a call."""

from arraybench.results.model import CACHE_STATES


def note_call(sizes_called: set[int], size: int) -> str:
    """Add a call to a function's earlier ones, and return what the caches held before it."""
    empty, other_sizes, filled = CACHE_STATES
    state = filled if size in sizes_called else other_sizes if sizes_called else empty
    sizes_called.add(size)
    return state
