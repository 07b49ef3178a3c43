"""The matrix product in TF32, where a library offers it."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "a @ b, in TF32", ["float32"], ladder(128, 4096, 2)
)
