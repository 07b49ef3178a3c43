"""Turn workers' replies into the lines of a record."""

from collections import defaultdict
from collections.abc import Mapping

from arraybench.protocol import Reply, note_call
from arraybench.results.gpu import Parts
from arraybench.results.model import CACHE_STATES, Key, Point, Samples, Status
from arraybench.results.typed import build
from arraybench.results.writer import RecordWriter
from arraybench.runner.gpu_monitor import GpuMonitor
from arraybench.runner.kernel_info import KernelInfo


class Recorder:
    def __init__(
        self, writer: RecordWriter, kernel_infos: Mapping[str, KernelInfo], watch: GpuMonitor
    ) -> None:
        self._writer = writer
        self._outlines = kernel_infos
        self._watch = watch
        self._sizes_called: dict[tuple[str, str, str], set[int]] = defaultdict(set)
        # The points whose times stand.
        self.timed: set[Key] = set()

    def enter(self, key: Key, round_number: int, reply: Reply, ahead_s: float = 0.0) -> None:
        """`ahead_s` is the compilation that was done before its first call."""
        if round_number == 1:
            self._writer.point(self._point(key, reply, ahead_s))
        elif not reply.status.is_timed:
            self.withdraw(key, reply.status, f"in round {round_number}: {reply.reason}")
        if reply.status.is_timed:
            self.timed.add(key)
            gauges = reply.cores, reply.yardstick_s, self._watch.state_to_keep(key, reply)
            self._writer.samples(key, Samples(round_number, reply.number, reply.seconds, *gauges))

    def withdraw(self, key: Key, status: Status, reason: str) -> None:
        self.timed.discard(key)
        self._writer.status(key, status, reason)

    def _point(self, key: Key, reply: Reply, ahead_s: float) -> Point:
        caches = self._caches_before(key, reply)
        return Point(
            key,
            self._outlines[key.kernel].computation,
            reply.status,
            reply.reason,
            reply.error,
            reply.first_call_s and reply.first_call_s + ahead_s,
            None if reply.first_call_s is None else caches,
            mutates=reply.mutates,
            host_bytes=reply.host_bytes,
            device_bytes=reply.device_bytes,
            parts=build(Parts, reply.found) if reply.found else None,
        )

    def _caches_before(self, key: Key, reply: Reply) -> str:
        """The worker knows which kernels are one function, but not what a lost worker cached."""
        on_disk = note_call(self._sizes_called[key.backend, key.kernel, key.dtype], key.size)
        return max(on_disk, reply.first_call_caches, key=CACHE_STATES.index)
