"""The distances between points."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "sqrt(((x[:, None] - x[None]) ** 2).sum(2))", ["float32", "float64"], ladder(32, 1024, 2)
)
