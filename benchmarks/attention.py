"""One layer of attention."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "softmax(q @ k.T / 8) @ v", ["float32", "float64"], ladder(32, 2048, 4)
)
