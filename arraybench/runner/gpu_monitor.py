"""Record a run's GPU telemetry, and the links between its devices."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import permutations

from arraybench.modes import GPU
from arraybench.protocol import MeasureLink, MeasurePower, Reply
from arraybench.results.gpu import GpuState, Link, Window
from arraybench.results.model import Key, Series
from arraybench.results.typed import build
from arraybench.results.writer import RecordWriter
from arraybench.runner.plan import Plan
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.gpu_counters import IDLE_BELOW, UTILISATION_WINDOW_S, occupancy
from arraybench.system.gpu_selection import gpu_in_use, visible_gpus
from arraybench.system.nvml import UNKNOWN, link_between


class GpuMonitor:
    """It does nothing without a card that NVML can read, and a backend that runs on it."""

    def __init__(self, plan: Plan, writer: RecordWriter) -> None:
        self._plan = plan
        self._writer = writer
        self._gpu = None if plan.telemetry == "off" else gpu_in_use(plan.devices)
        self._backends: set[str] = set()
        self._clocks: dict[Key, int | None] = {}

    def follow(self, worker: WorkerProcess) -> None:
        """A plugin's GPU may be another maker's, and a split backend has several."""
        info = worker.info
        if self._gpu and info.device == GPU and not worker.refusal and (info.devices or 1) == 1:
            name = self._gpu.name
            if name in str(info.device_name) or str(info.device_name) in name:
                self._backends.add(info.name)

    def gpu_of(self, key: Key) -> int | None:
        return self._gpu.index if self._gpu and key.backend in self._backends else None

    def look(self, after_round: int) -> None:
        if self._gpu and self._backends:
            self._writer.occupancy(occupancy(self._gpu, after_round))

    def state_to_keep(self, key: Key, reply: Reply) -> GpuState | None:
        """That of the first round, and of any other in which the card ran differently."""
        if reply.card is None or (state := build(GpuState, reply.card)) == GpuState():
            return None
        is_news = key not in self._clocks or self._clocks[key] != state.sm_mhz
        self._clocks.setdefault(key, state.sm_mhz)
        return state if is_news or state.throttle else None

    def measure_power(
        self, timed: Iterable[Key], worker_of: Callable[[str], WorkerProcess]
    ) -> None:
        """After all timing, since seconds of load warm the card."""
        if self._plan.telemetry != "full" or not self._gpu:
            return
        keys = sorted((key for key in timed if key.backend in self._backends), key=lambda k: k.size)
        if not self._plan.sizes_named:
            keys = list({Series.of(key): key for key in keys}.values())
        timeout_s = self._plan.timeout_s + 3 * UTILISATION_WINDOW_S
        for backend in sorted({key.backend for key in keys}):
            is_alone = (occupancy(self._gpu, 0).utilisation or 0.0) < IDLE_BELOW
            with closing(worker_of(backend)) as worker:
                for key in (key for key in keys if key.backend == backend):
                    if found := worker.measure(MeasurePower(key, self._gpu.index), timeout_s).found:
                        window = build(Window, found)
                        self._writer.window(key, window if is_alone else _without_counters(window))


def _without_counters(window: Window) -> Window:
    """They are the card's, and cannot tell one program from another."""
    return replace(window, utilisation=None, memory_utilisation=None, watts=None)


def measure_links(worker: WorkerProcess, plan: Plan) -> Iterator[Link]:
    count, on_gpus = worker.info.devices or 1, worker.info.device == GPU
    gpus = (visible_gpus(plan.devices) or []) if on_gpus else []
    for source, target in permutations(range(count), 2):
        kind = UNKNOWN if on_gpus else "host memory"
        if len(gpus) >= count:
            kind = link_between(gpus[source], gpus[target])
        reply = worker.measure(MeasureLink(source, target), plan.timeout_s)
        yield Link(source, target, kind, reply.ceiling, reply.reason)
