"""The softmax of each row."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "exp(x - max) / sum, along rows of 1,000", ["float32", "float64"], ladder(4, 4096, 4)
)
