"""The softmax of each row, tuned on Numba and CuPy and plain elsewhere."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "softmax, rewritten for speed where the library allows",
    ["float32", "float64"],
    ladder(4, 4096, 4),
)
