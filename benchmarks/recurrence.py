"""A small recurrent network."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "32 times: h = tanh(x[t] + h @ w)", ["float32", "float64"], size_range(1, 4096, 4)
)
