"""The dot product element by element, in order."""

from .declare import VECTOR_LENGTHS, in_each_mode

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "for i in range(n): total += a[i] * b[i]", ["float32", "float64"], VECTOR_LENGTHS
)
