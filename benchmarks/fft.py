"""The spectrum of real samples."""

from .declare import ladder, without_pinned

track_resident, track_roundtrip = without_pinned(
    "np.fft.rfft(x)", ["float32", "float64"], ladder(2**10, 2**22, 4)
)
