"""The spectrum of real samples."""

from .declare import in_each_mode, ladder

track_resident, track_roundtrip, track_pinned = in_each_mode(
    "np.fft.rfft(x)", ["float32", "float64"], ladder(2**12, 2**22, 4)
)
