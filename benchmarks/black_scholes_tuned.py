"""Prices of European options, tuned on Numba and CuPy and plain elsewhere."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "black_scholes, rewritten for speed where the library allows",
    ["float32", "float64"],
    ladder(2**10, 2**22, 4),
)
