"""A small recurrent network."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "32 times: h = tanh(x[t] + h @ w)", ["float32", "float64"], ladder(1, 4096, 4)
)
