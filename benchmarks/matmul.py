"""The product of two square matrices."""

from .declare import MATRIX_SIDES, in_each_mode

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "a @ b", ["float16", "float32", "float64"], MATRIX_SIDES
)
