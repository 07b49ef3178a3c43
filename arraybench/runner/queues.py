"""Decide which points are also timed in a queue of calls, and ask a worker for that time."""

import math

from arraybench.protocol import Failure, MeasureQueue, Timing
from arraybench.results.model import LONGEST_QUEUED_CALL_S, Key, Series
from arraybench.results.writer import RecordWriter
from arraybench.runner.worker_process import WorkerProcess

# The one wait is then a thirtieth of a wait for each call, or a few per cent of the queue's time.
_MOST_CALLS = 32
_QUEUE_S = 2 * LONGEST_QUEUED_CALL_S


class Queues:
    """Asks for each queued time apart from the single one, so that not even a crash costs that."""

    def __init__(self, writer: RecordWriter, timeout_s: float) -> None:
        self._writer = writer
        self._timeout_s = timeout_s
        # Over all rounds, so that a disturbed round still gets its queue.
        self._quickest_s: dict[Key, float] = {}
        # The smallest size at which a queue failed, since another try could take a whole timeout.
        self._failed_from: dict[Series, int] = {}

    def measure(self, worker: WorkerProcess, key: Key, timing: Timing) -> float | None:
        """Return the seconds per call in a queue, for a recorded point that was just timed."""
        if not timing.can_queue or key.size >= self._failed_from.get(Series.of(key), math.inf):
            return None
        self._quickest_s[key] = min(self._quickest_s.get(key, math.inf), *timing.seconds)
        longest = min(_MOST_CALLS, int(_QUEUE_S / self._quickest_s[key]))
        # A worker that replaced a lost one would compile again, only for this.
        if longest < 2 or not worker.is_running:
            return None
        reply = worker.ask(MeasureQueue(key, longest), self._timeout_s)
        if isinstance(reply, Failure):
            self._failed_from[Series.of(key)] = key.size
            self._writer.error(key, "queue", reply.reason)
            return None
        return reply.seconds
