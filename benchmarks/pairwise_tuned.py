"""The distances between points, tuned on Numba and CuPy and plain elsewhere."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "pairwise, rewritten for speed where the library allows",
    ["float32", "float64"],
    ladder(32, 1024, 2),
)
