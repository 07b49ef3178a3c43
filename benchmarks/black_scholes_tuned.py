"""Prices of European options, tuned on Numba and CuPy and plain elsewhere."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "black_scholes, rewritten for speed where the library allows",
    ["float32", "float64"],
    ladder(2**10, 2**22, 4),
)
