"""One layer of attention."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "softmax(q @ k.T / 8) @ v", ["float32", "float64"], size_range(32, 2048, 4)
)
