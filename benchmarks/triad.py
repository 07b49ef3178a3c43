"""The STREAM triad."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "b + 3 * c", ["float32", "float64"], size_range(2**12, 2**24, 4)
)
