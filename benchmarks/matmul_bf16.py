"""The matrix product in bfloat16, where a library offers it."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "a @ b", ["bfloat16"], ladder(128, 4096, 2)
)
