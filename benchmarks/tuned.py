"""The dot product as an expert writes it in each library."""

from .declare import VECTOR_LENGTHS, in_each_mode

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "np.dot(a, b), rewritten for speed where the library allows",
    ["float32", "float64"],
    VECTOR_LENGTHS,
)
