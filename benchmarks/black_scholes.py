"""Prices of European options."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "call and put by the Black-Scholes formula", ["float32", "float64"], ladder(2**10, 2**22, 4)
)
