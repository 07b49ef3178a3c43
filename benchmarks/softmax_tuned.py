"""The softmax of each row, tuned on Numba and CuPy and plain elsewhere."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "softmax, rewritten for speed where the library allows",
    ["float32", "float64"],
    size_range(4, 4096, 4),
)
