"""The dot product as array operations."""

from .declare import VECTOR_LENGTHS, in_each_mode

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "(a * b).sum()", ["float32", "float64"], VECTOR_LENGTHS
)
