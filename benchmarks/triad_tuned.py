"""The STREAM triad, tuned on Numba and CuPy and plain elsewhere."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "triad, rewritten for speed where the library allows",
    ["float32", "float64"],
    size_range(2**12, 2**24, 4),
)
