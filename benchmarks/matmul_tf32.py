"""The matrix product in TF32, where a library offers it."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "a @ b, in TF32", ["float32"], size_range(128, 4096, 2)
)
