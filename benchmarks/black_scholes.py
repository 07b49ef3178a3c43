"""Prices of European options."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "call and put by the Black-Scholes formula", ["float32", "float64"], ladder(2**10, 2**22, 4)
)
