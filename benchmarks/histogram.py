"""Counts in equal bins."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "np.histogram(x, 1024, (0, 1))", ["float32", "float64"], ladder(2**12, 2**22, 4)
)
