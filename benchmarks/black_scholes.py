"""Prices of European options."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "call and put by the Black-Scholes formula", ["float32", "float64"], size_range(2**10, 2**22, 4)
)
