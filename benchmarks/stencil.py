"""Heat spreading over a plate."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "32 times: u[1:-1, 1:-1] += 0.2 * laplacian(u)", ["float32", "float64"], ladder(32, 1024, 2)
)
