"""Try a user's function on NumPy, inside a worker, to learn at which sizes to measure it."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from arraybench.adapter.tracing import traced_peak
from arraybench.adapter.user_code import UserCode
from arraybench.errors import InputError
from arraybench.extrapolation import extrapolate
from arraybench.kernels.model import ODD_SIZE, Arguments, Computation, Kernel, is_array
from arraybench.protocol import Profile, SearchSizes
from arraybench.worker.calls import PYTHON_NUMBERS, on_arrays
from arraybench.worker.error_messages import first_sentence
from arraybench.worker.validation.reference import by_numpy, make_inputs
from arraybench.worker.validation.relative_error import relative_error

_SIZE_RANGE = [2**power for power in range(2, 27)]
# It ends after a call this slow, or before inputs or a peak of memory this large.
_SLOW_CALL_S = 0.02
_MOST_VALUES = 2**23
_MOST_BYTES = 2**29
_FEWEST_SIZES = 6
# It goes further until it has that many, and beside a GPU, which needs more work to show its speed.
_SLOWEST_CALL_S = 0.25
_GPU_ROOM = 4
# Nor does it step to a call of this many times its limit, as cubic work would.
_LONGEST_STEP = 3.5
_FEWEST_VALUES = 16
# A function that has refused every size up to here will refuse the rest.
_GIVE_UP_AT = 4096
_ODD_SIZES = (ODD_SIZE, 31, 17, 7)
# A call of Python loops takes a hundred times as long on a GPU, and far more to unroll.
_ODD_CALL_S = 0.001
_MOST_OUTPUTS = 64


def search_sizes(kernel: Kernel, request: SearchSizes) -> Profile:
    """Run a function at growing sizes, and report which sizes and dtypes suit it."""
    computation = kernel.computation
    given = sorted(request.sizes or computation.sizes)
    search = _SizeSearch(computation, request.has_gpu)
    search.try_sizes(
        sorted({*given, *(n for n in _SIZE_RANGE if n < given[-1])}) if given else _SIZE_RANGE
    )
    if not search.seconds:
        raise _refused(kernel, *search.refusal)
    tried = list(search.seconds)
    odd_size = next((size for size in _ODD_SIZES if search.suits_a_check(size)), tried[0])
    computation = replace(computation, odd_size=odd_size)
    inputs = make_inputs(computation, search.dtype, odd_size, seed=1)
    fault = _check(computation, inputs, search.dtype)

    useful = [n for n in tried if not 0 < search.values[n] < _FEWEST_VALUES] or tried
    has_floats = any(is_array(each) and each.dtype.kind in "fc" for each in inputs)
    return Profile(
        sizes=given or ([odd_size] if fault else useful),
        sizes_given=bool(given),
        # Without such an input, every dtype would be the same measurement.
        dtypes=list(computation.dtypes) if has_floats else [search.dtype],
        odd_size=odd_size,
        tried=tried,
        seconds=list(search.seconds.values()),
        peak_bytes=list(search.peaks.values()),
        fault=fault,
    )


class _SizeSearch:
    def __init__(self, computation: Computation, has_gpu: bool) -> None:
        self._computation = computation
        self._has_gpu = has_gpu
        self.dtype = max(computation.dtypes)
        self.seconds: dict[int, float] = {}
        self.peaks: dict[int, float] = {}
        self.values: dict[int, float] = {}
        self.refusal: tuple[int, Exception]

    def try_sizes(self, sizes: Sequence[int]) -> None:
        for size in sizes:
            if self.seconds and self._is_beyond_reach(size):
                return
            try:
                self.seconds[size], self.peaks[size], self.values[size] = self._try(size)
            except InputError:
                raise
            except Exception as error:
                if isinstance(error, MemoryError) and (self.seconds or size != sizes[0]):
                    return
                self.refusal = size, error
                if not self.seconds and size >= _GIVE_UP_AT and sizes is _SIZE_RANGE:
                    return

    def suits_a_check(self, size: int) -> bool:
        quickest = min(self.seconds.values())
        if size > max(self.seconds) and _predicted(self.seconds, size) > _ODD_CALL_S:
            return False
        try:
            return self._try(size)[0] <= max(_ODD_CALL_S, 2 * quickest)
        except Exception:
            return False

    def _is_beyond_reach(self, size: int) -> bool:
        sizes, last_s = list(self.seconds), list(self.seconds.values())[-1]
        slow_s = _SLOWEST_CALL_S if self._has_gpu or len(sizes) < _FEWEST_SIZES else _SLOW_CALL_S
        room = _GPU_ROOM if self._has_gpu else 1
        return (
            last_s > slow_s
            or _predicted(self.seconds, size) > _LONGEST_STEP * slow_s
            or _predicted(self.peaks, size) > _MOST_BYTES * room
            or _predicted(self.values, size) > 1.1 * _MOST_VALUES * room
        )

    def _try(self, size: int) -> tuple[float, int, int]:
        """Return one size's seconds, bytes at the peak, and values in the inputs."""
        inputs = make_inputs(self._computation, self.dtype, size, seed=0)
        peak = traced_peak(lambda: by_numpy(self._computation, inputs))[1]
        values = sum(array.size for array in filter(is_array, inputs))
        return min(self._seconds(inputs) for _ in range(2)), peak, values

    def _seconds(self, inputs: Arguments) -> float:
        copies = on_arrays(np.copy, inputs)
        start = perf_counter()
        self._computation.reference(*copies)
        return perf_counter() - start


def _predicted(by_size: dict[int, float], size: int) -> float:
    return extrapolate(list(by_size), list(by_size.values()))(size)


def _refused(kernel: Kernel, size: int, error: Exception) -> InputError:
    place = UserCode(kernel.function).last_place(error)
    return InputError(
        f"{kernel.name} fails on NumPy itself, at size {size:,}{f', in {place}' if place else ''}: "
        f"{type(error).__name__}: {first_sentence(error)}; check its arguments and sizes. "
        "In --args, 10 is an array of ten values, and steps=10 is a number"
    )


def _check(computation: Computation, inputs: Arguments, dtype: str) -> str | None:
    """Refuse what no validation could judge. Returns why every point is wrong, if that is so."""
    name = computation.name
    again = make_inputs(computation, dtype, computation.odd_size, seed=1)
    if not all(_is_same(a, b) for a, b in zip(inputs, again, strict=True)):
        raise InputError(
            f"the inputs of {name} differ each time; draw them from the rng it is given"
        )
    outputs = by_numpy(computation, inputs)
    for output in outputs or (None,):
        if type(output).__module__.partition(".")[0] in ("jaxlib", "cupy", "torch", "tensorflow"):
            raise InputError(
                f"{name} returns an array of {type(output).__module__.partition('.')[0]}; "
                f"write it with NumPy, and attach this form with @{name}.on(BACKEND)"
            )
        is_plain = isinstance(output, (*PYTHON_NUMBERS, np.ndarray, np.generic))
        if not is_plain or np.asarray(output).dtype.kind not in "biufc":
            return (
                f"returned {output!r:.40} instead of numbers, so nothing can be validated; "
                "return the arrays that it computes or changes"
            )
    arrays = list(map(np.asarray, outputs))
    if len(arrays) > _MOST_OUTPUTS:
        raise InputError(f"{name} returns {len(arrays)} separate values; return them as one array")
    if not any(np.isfinite(array).any() for array in arrays):
        raise InputError(
            f"{name} returns no finite value for these inputs, so nothing can be validated; "
            "give it suitable ones with @kernel(inputs=...)"
        )
    repeated = list(map(np.asarray, by_numpy(computation, inputs)))
    if len(repeated) != len(arrays) or max(map(relative_error, repeated, arrays)) > 1e-6:
        raise InputError(
            f"{name} returns different results for the same inputs, so it cannot be validated; "
            "pass its random numbers or its state in as arguments"
        )
    return None


def _is_same(first: Any, second: Any) -> bool:
    if is_array(first):
        return np.array_equal(first, second, equal_nan=True)
    return repr(first) == repr(second)
