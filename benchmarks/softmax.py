"""The softmax of each row."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "exp(x - max) / sum, along rows of 1,000", ["float32", "float64"], ladder(4, 4096, 4)
)
