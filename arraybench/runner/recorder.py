"""Turn workers' replies into the lines of a record."""

from collections import Counter, defaultdict
from collections.abc import Collection

from arraybench.protocol import Blockers, Breakdown, Failure, Memory, Timing
from arraybench.results.cache_states import note_call
from arraybench.results.model import (
    CACHE_STATES,
    EMPTY_CACHES,
    Inspection,
    Key,
    Point,
    Samples,
    Status,
)
from arraybench.results.quoted_lines import BlockingLine
from arraybench.results.writer import RecordWriter
from arraybench.runner.gpu_monitor import GpuMonitor
from arraybench.runner.plan import Plan


class Recorder:
    """Writes each point and its rounds, and knows which points still have a time."""

    def __init__(self, writer: RecordWriter, plan: Plan, monitor: GpuMonitor) -> None:
        self._writer = writer
        self._plan = plan
        self._monitor = monitor
        self._sizes_called: dict[tuple[str, str, str], set[int]] = defaultdict(set)
        # The compilation with empty caches, where a pilot point paid for it.
        self._cold_s: dict[tuple[str, str, str], float] = {}
        # By backend: the compiler's set-up, which a program pays whichever function it compiles.
        self.set_up_s: dict[str, float] = {}
        self.timed: set[Key] = set()
        self.rounds = Counter[Key]()
        self.withdrawn: set[Key] = set()

    def restore(self, points: Collection[Point]) -> None:
        """Learn from the points of a run that is resumed."""
        self.timed = {point.key for point in points if point.round_medians}
        self.rounds.update({point.key: len(point.rounds) for point in points})

    def pilot(self, key: Key, timing: Timing) -> None:
        """Keep a pilot point's compilation for the function's first point, which is spared it."""
        if timing.first_call_caches == EMPTY_CACHES and timing.first_call_s:
            self._cold_s.setdefault(key[:3], timing.first_call_s - min(timing.seconds))

    def failure(self, key: Key, round_number: int, failure: Failure) -> None:
        """Write a point that has no time, or withdraw one that a later round lost."""
        if key in self.timed:
            self.withdraw(key, failure.status, f"in round {round_number}: {failure.reason}")
            return
        note_call(self._sizes_called[key[:3]], key.size)
        point = self._new_point(key, failure.status, failure.reason, failure.error)
        if point.added and not failure.is_wrong:
            # Nobody asked for this size, and a function need not work at it.
            point.status = Status.SKIPPED
            point.reason = f"at this size, which was added to narrow an interval: {failure.reason}"
        elif failure.blocker:
            point.blockers = [failure.blocker]
        self._writer.point(point)

    def _new_point(
        self, key: Key, status: Status, reason: str | None, error: float | None
    ) -> Point:
        computation = self._plan.kernels[key.kernel].computation
        return Point(key, computation, status, reason, error, added=key not in self._plan.fixed)

    def blockers(self, keys: list[Key], first: BlockingLine, found: Blockers | Failure) -> None:
        """Write what the search found for the points that were refused at the line `first`."""
        if isinstance(found, Failure):
            found = Blockers([], found.reason)
        lines = sorted([first, *(line for line in found.lines if line.place != first.place)])
        for key in keys if len(lines) > 1 or found.unfinished else ():
            self._writer.blockers(key, lines, found.unfinished)

    def point(self, key: Key, timing: Timing, precompiled_s: float | None) -> None:
        """Write a point after its first round. Its first call includes `precompiled_s`."""
        info = self._plan.kernels[key.kernel]
        point = self._new_point(key, timing.status, timing.reason, timing.error)
        point.mutates, point.work = timing.mutates, info.work(key.size, key.dtype)
        point.cautions, point.edits = timing.cautions, timing.edits
        # The worker knows which kernels are one function, but not what a lost worker cached.
        caches = note_call(self._sizes_called[key[:3]], key.size), timing.first_call_caches
        if timing.first_call_s is not None:
            point.first_call_s = timing.first_call_s + (precompiled_s or 0.0)
            point.first_call_caches = max(caches, key=CACHE_STATES.index)
            if (cold_s := self._cold_s.pop(key[:3], None)) is not None:
                point.first_call_s = max(point.first_call_s, cold_s + min(timing.seconds))
                point.first_call_caches = EMPTY_CACHES
            if point.first_call_caches == EMPTY_CACHES:
                point.first_call_s += self.set_up_s.get(key.backend, 0.0)
        point.first_call_disturbed = precompiled_s is not None
        self._writer.point(point)
        self.timed.add(key)

    def inspection(self, key: Key, memory: Memory | Failure, parts: Breakdown | Failure) -> None:
        """Write a point's memory and the parts of its call, or why they are unknown."""
        found = Inspection(parts=parts.parts if isinstance(parts, Breakdown) else None)
        if isinstance(memory, Memory):
            found.host_bytes, found.device_bytes = memory.host_bytes, memory.device_bytes
        self._writer.add("inspection", found, key)
        for measure, reply in (("memory", memory), ("breakdown", parts)):
            if isinstance(reply, Failure):
                self._writer.error(key, measure, reply.reason)

    def samples(
        self, key: Key, round_number: int, timing: Timing, queued_s: float | None = None
    ) -> None:
        """Write one round of a point, with its seconds per call in a queue if it has any."""
        self.rounds[key] += 1
        # In a resumed run, a later round is what fills the caches.
        note_call(self._sizes_called[key[:3]], key.size)
        load = timing.cores, timing.reference_loop_s, self._monitor.state_to_keep(key, timing)
        self._writer.add(
            "samples", Samples(round_number, timing.number, timing.seconds, *load, queued_s), key
        )

    def withdraw(self, key: Key, status: Status, reason: str) -> None:
        """Take back the time of a point that an earlier round measured."""
        self.timed.discard(key)
        self.withdrawn.add(key)
        self._writer.add("status", {"status": status, "reason": reason}, key)
