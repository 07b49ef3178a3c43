"""Each library's own dot product."""

from .declare import VECTOR_LENGTHS, in_each_mode

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "np.dot(a, b)", ["float32", "float64"], VECTOR_LENGTHS
)
