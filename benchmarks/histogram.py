"""Counts in equal bins."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "np.histogram(x, 1024, (0, 1))", ["float32", "float64"], size_range(2**12, 2**22, 4)
)
