"""The softmax of each row."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "exp(x - max) / sum, along rows of 1,000", ["float32", "float64"], size_range(4, 4096, 4)
)
