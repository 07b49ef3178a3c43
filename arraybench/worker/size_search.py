"""Try a user's function on NumPy, inside a worker, to learn at which sizes to measure it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import perf_counter

from arraybench.adapter.tracing import traced_peak
from arraybench.adapter.user_code import Place, UserCode
from arraybench.errors import InputError
from arraybench.extrapolation import extrapolate
from arraybench.kernels.model import ODD_SIZE, Arguments, Computation, Kernel, Path, is_array
from arraybench.privacy import one_line
from arraybench.protocol import Files, Profile, SearchSizes
from arraybench.user.flattening import is_as_built, unflatten
from arraybench.worker.calls import copies
from arraybench.worker.error_messages import first_sentence, named_cause
from arraybench.worker.headings import dtypes_that_run
from arraybench.worker.measure_point import Announce
from arraybench.worker.memory import resident_growth
from arraybench.worker.validation.prerequisites import check_function, describe_and_repeat, is_same
from arraybench.worker.validation.reference import make_inputs, other_values
from arraybench.worker.validation.stored_results import (
    FollowedCall,
    Repeat,
    follow,
    stored_at,
    stored_once,
)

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
# Tracing its memory slows a Python loop severalfold, and the next size takes longer still.
_SHARE_OF_TIMEOUT = 1 / 25
_FLAT = 1.3
_STORED = (
    "later calls return a stored result, and skip {}; "
    "compare the function that computes it, without the cache"
)


def search_sizes(
    kernel: Kernel, request: SearchSizes, announce: Announce, files: Callable[[], Files]
) -> Profile:
    """Run a function at growing sizes, and report which sizes and dtypes suit it."""
    computation = kernel.computation
    given = sorted(request.sizes or computation.sizes)
    search = _SizeSearch(computation, request, given, announce)
    smaller = () if computation.has_one_size else _SIZE_RANGE
    search.try_sizes(sorted({*given, *(n for n in smaller if n < given[-1])}) if given else smaller)
    if not search.seconds:
        raise _refused(kernel, *search.refusal)
    tried, stored = list(search.seconds), search.stored()
    odd_sizes = () if computation.has_one_size else _ODD_SIZES
    odd_size = next((size for size in odd_sizes if search.suits_a_check(size)), tried[0])
    begin_step = partial(search.begin_step, odd_size)
    computation = replace(computation, odd_size=odd_size, begin_step=begin_step)
    trial, twice = describe_and_repeat(computation, search.dtype, search.changes)
    computation = replace(computation, **trial)
    inputs = make_inputs(computation, search.dtype, odd_size, seed=1)
    check_function(computation, inputs, search.dtype, twice)

    useful = [n for n in tried if not 0 < search.values[n] < _FEWEST_VALUES] or tried
    return Profile(
        sizes=given or useful,
        sizes_given=bool(given),
        dtypes=dtypes_that_run(computation, inputs, twice[-1]),
        trial=trial,
        tried=tried,
        seconds=list(search.seconds.values()),
        peak_bytes=list(search.peaks.values()),
        stored=stored and one_line(_STORED.format(stored)),
        files=files(),
    )


class _SizeSearch:
    def __init__(
        self, computation: Computation, request: SearchSizes, given: list[int], announce: Announce
    ) -> None:
        self._computation = computation
        self._request = request
        self._given = given
        self._announce = announce
        self.dtype = max(computation.dtypes)
        self.seconds: dict[int, float] = {}
        self.peaks: dict[int, float] = {}
        self.values: dict[int, float] = {}
        self.changes: list[Path] = []
        self._repeats: list[Repeat] = []
        self._stored_at: list[Place | None] = []
        self.refusal: tuple[int, Exception]

    def begin_step(self, size: int) -> None:
        """Tell the parent that a call begins, since the timeout limits each one."""
        phase = f"trying {self._computation.name} on NumPy at size {size:,}"
        self._announce(phase, "look for a loop that never ends, or raise the timeout")

    def try_sizes(self, sizes: Sequence[int]) -> None:
        for size in sizes:
            if self.seconds and self._is_beyond_reach(size):
                if not self._may_reach_given(size):
                    return
                if len(self.seconds) > 1 and size not in self._given:
                    continue
            try:
                self._try(size)
            except InputError:
                raise
            except Exception as error:
                if isinstance(error, MemoryError) and (self.seconds or size != sizes[0]):
                    return
                self.refusal = size, error
                if not self.seconds and size >= _GIVE_UP_AT and sizes is _SIZE_RANGE:
                    return

    def stored(self) -> Place | None:
        """Return a line whose result the function stores and reuses, if there is one."""
        if self._stored_at[-1] or len(self._repeats) < 2:
            return self._stored_at[-1]
        return stored_once(self._repeats[0], self._repeats[-1])

    def suits_a_check(self, size: int) -> bool:
        quickest = min(self.seconds.values())
        if quickest > _SLOWEST_CALL_S:
            return False
        if size > max(self.seconds) and _predicted(self.seconds, size) > _ODD_CALL_S:
            return False
        try:
            inputs = make_inputs(self._computation, self.dtype, size, seed=0)
            return min(self._seconds(size, inputs) for _ in range(3)) <= max(
                _ODD_CALL_S, 2 * quickest
            )
        except Exception:
            return False

    def _is_beyond_reach(self, size: int) -> bool:
        sizes, last_s = list(self.seconds), list(self.seconds.values())[-1]
        goes_far = self._request.has_gpu or len(sizes) < _FEWEST_SIZES
        slow_s = _SLOWEST_CALL_S if goes_far else _SLOW_CALL_S
        slow_s = min(slow_s, _SHARE_OF_TIMEOUT * self._request.timeout_s)
        return (
            last_s > slow_s
            or _predicted(self.seconds, size) > _LONGEST_STEP * slow_s
            or self._is_too_large(size)
        )

    def _is_too_large(self, size: int) -> bool:
        room = _GPU_ROOM if self._request.has_gpu else 1
        return (
            _predicted(self.peaks, size) > _MOST_BYTES * room
            or _predicted(self.values, size) > 1.1 * _MOST_VALUES * room
        )

    def _may_reach_given(self, size: int) -> bool:
        """Tell whether to go on with a function that is slow from the start, but may not grow."""
        if not self._given or self._is_too_large(size):
            return False
        first_s, *later_s = self.seconds.values()
        return later_s[-1] < _FLAT * first_s if later_s else size <= self._given[0]

    def _try(self, size: int) -> None:
        """Note one size's seconds, bytes at the peak, values in the inputs, and stored result."""
        inputs = make_inputs(self._computation, self.dtype, size, seed=0)
        repeat, peak = self._repeat(size, inputs)
        self.changes += repeat.first.changes
        line = stored_at(repeat, partial(self._repeat_on_others, size, inputs))
        # At a single size, a table that is built on first use can pass for a stored result.
        if line and self._stored_at and self._stored_at[-1]:
            seconds = repeat.first.seconds
        elif (seconds := repeat.second.seconds) < _SLOWEST_CALL_S:
            seconds = min(self._seconds(size, inputs) for _ in range(2))
        self.seconds[size], self.peaks[size] = seconds, peak
        self.values[size] = sum(array.size for array in filter(is_array, inputs))
        self._repeats.append(repeat)
        self._stored_at.append(line)

    def _repeat(self, size: int, inputs: Arguments) -> tuple[Repeat, int]:
        """Call the function twice on the same arrays, as the timing does, and note its peak."""
        before = unflatten(inputs)

        def first_call() -> tuple[Arguments, Arguments, FollowedCall]:
            built = unflatten(held := copies(inputs))
            return held, built, follow(self._computation.reference, built, before)

        self.begin_step(size)
        # Tracing slows a Python loop severalfold, and a script's call is not ours to shorten.
        with_peak = resident_growth if self._computation.is_captured else traced_peak
        (held, built, first), peak = with_peak(first_call)
        for copy, array in zip(filter(is_array, held), filter(is_array, inputs), strict=True):
            copy[...] = array
        if first.changes or not is_as_built(built, held):
            built = unflatten(held)
        self.begin_step(size)
        return Repeat(first, follow(self._computation.reference, built, before)), peak

    def _repeat_on_others(self, size: int, inputs: Arguments) -> Repeat | None:
        others = make_inputs(self._computation, self.dtype, size, seed=1)
        if not all(map(is_same, inputs, others)):
            return self._repeat(size, others)[0]
        if any(map(is_array, inputs)):
            with suppress(Exception):  # they need not be valid
                return self._repeat(size, other_values(inputs))[0]
        return None

    def _seconds(self, size: int, inputs: Arguments) -> float:
        arguments = unflatten(copies(inputs))
        self.begin_step(size)
        start = perf_counter()
        self._computation.reference(*arguments)
        return perf_counter() - start


def _predicted(by_size: dict[int, float], size: int) -> float:
    return extrapolate(list(by_size), list(by_size.values()))(size)


def _refused(kernel: Kernel, size: int, error: Exception) -> InputError:
    place = UserCode(kernel.function).last_place(error)
    at_size = "" if kernel.computation.has_one_size else f", at size {size:,}"
    return InputError(
        f"{kernel.name} fails on NumPy itself{at_size}{f', in {place}' if place else ''}: "
        f"{named_cause(error, first_sentence(error))}; check its arguments and sizes. "
        "In --args, 10 is an array of ten floats, steps=10 is a number, and n:index, n:int, "
        "n:uint8 and n:bool are arrays of other types"
    )
