"""Time calls in a queue, as a program makes them that waits only once."""

from time import perf_counter

from arraybench.adapter.base import Backend
from arraybench.modes import CPU, GPU
from arraybench.protocol import QueueTiming
from arraybench.user.nested import numbers_in
from arraybench.worker.memory import bytes_of
from arraybench.worker.timing import Call, Clock, time_queue

# A queue holds its outputs until the wait. On the CPU, more than this would leave the cache and
# take fresh pages each time, which a program that drops its outputs does not pay for.
_MOST_HELD_BYTES = {CPU: 2**23, GPU: 2**30}


class QueueTimer:
    """Times queues whose outputs fit in memory, once the allocator has grown to hold them."""

    def __init__(self, backend: Backend, clock: Clock = perf_counter) -> None:
        self._backend = backend
        self._clock = clock
        # The bytes of one call's outputs and the length, of each queue so far.
        self._allocated: set[tuple[int, int]] = set()

    def measure(self, call: Call, longest: int) -> QueueTiming:
        """Time a queue of up to `longest` calls, or none if the memory cannot hold two."""
        each = self._output_bytes(call)
        length = min(longest, _MOST_HELD_BYTES[self._backend.device] // max(each, 1))
        # A replay writes to the same outputs, and holding one would force a capture for the next.
        holds = not self._backend.replays_calls
        while length > 1:
            try:
                if (each, length) not in self._allocated:
                    time_queue(call, length, self._clock, holds)
                    self._allocated.add((each, length))
                return QueueTiming(time_queue(call, length, self._clock, holds))
            except Exception as error:
                if length < 4 or not self._backend.is_out_of_memory(error):
                    raise
            # A library that ran out has given back what its pool held.
            self._allocated.clear()
            length //= 2
        return QueueTiming()

    def _output_bytes(self, call: Call) -> int:
        outputs = call.function(*call.arguments)
        self._backend.wait(outputs)
        arrays = (each for _, each in numbers_in(outputs, []) if hasattr(each, "shape"))
        return sum(bytes_of(self._backend, array) for array in arrays)
