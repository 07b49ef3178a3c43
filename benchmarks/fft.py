"""The spectrum of real samples."""

from .declare import size_range, without_pinned

track_resident, track_roundtrip = without_pinned(
    "np.fft.rfft(x)", ["float32", "float64"], size_range(2**10, 2**22, 4)
)
