"""The distances between points, tuned on Numba and CuPy and plain elsewhere."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "pairwise, rewritten for speed where the library allows",
    ["float32", "float64"],
    ladder(32, 1024, 2),
)
