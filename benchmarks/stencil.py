"""Heat spreading over a plate."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "32 times: u[1:-1, 1:-1] += 0.2 * laplacian(u)", ["float32", "float64"], ladder(32, 1024, 2)
)
