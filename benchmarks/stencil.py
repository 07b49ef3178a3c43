"""Heat spreading over a plate."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "32 times: u[1:-1, 1:-1] += 0.2 * laplacian(u)", ["float32", "float64"], size_range(32, 1024, 2)
)
