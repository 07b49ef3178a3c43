"""Prices of European options, tuned on Numba and CuPy and plain elsewhere."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "black_scholes, rewritten for speed where the library allows",
    ["float32", "float64"],
    size_range(2**10, 2**22, 4),
)
