"""The STREAM triad."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "b + 3 * c", ["float32", "float64"], ladder(2**12, 2**24, 4)
)
