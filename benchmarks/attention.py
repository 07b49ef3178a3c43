"""One layer of attention."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "softmax(q @ k.T / 8) @ v", ["float32", "float64"], ladder(64, 2048, 2)
)
