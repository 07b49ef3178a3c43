"""The matrix product in TF32, where a library offers it."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "a @ b, in TF32", ["float32"], ladder(128, 4096, 2)
)
