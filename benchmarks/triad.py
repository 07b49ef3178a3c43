"""The STREAM triad."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "b + 3 * c", ["float32", "float64"], ladder(2**12, 2**24, 4)
)
