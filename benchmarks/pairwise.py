"""The distances between points."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "sqrt(((x[:, None] - x[None]) ** 2).sum(2))", ["float32", "float64"], size_range(32, 1024, 2)
)
