"""The matrix product in bfloat16, where a library offers it."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned("a @ b", ["bfloat16"], size_range(128, 4096, 2))
