"""Record a run's GPU telemetry, and the links between its devices."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import permutations

from arraybench.modes import GPU
from arraybench.protocol import Failure, MeasureLink, MeasurePower, Timing
from arraybench.results.gpu import GpuState, Link, Window
from arraybench.results.model import BackendInfo, Key, Series
from arraybench.results.writer import RecordWriter
from arraybench.runner.plan import Plan
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.gpu_counters import IDLE_BELOW, UTILISATION_WINDOW_S, occupancy
from arraybench.system.gpu_selection import gpu_in_use, visible_gpus
from arraybench.system.nvml import UNKNOWN, link_between


class GpuMonitor:
    """Records the GPU's state. It does nothing unless NVML can read a GPU that a backend uses."""

    def __init__(self, plan: Plan, writer: RecordWriter) -> None:
        self._plan = plan
        self._writer = writer
        self._gpu = None if plan.telemetry == "off" else gpu_in_use(plan.devices)
        self._backends: set[str] = set()
        self._clocks: dict[Key, int | None] = {}

    def add_backend(self, info: BackendInfo) -> None:
        """Monitor a backend if it runs on this GPU alone. A plugin's may be another maker's."""
        if self._gpu and info.device == GPU and (info.devices or 1) == 1:
            name = self._gpu.model or "NVIDIA"
            if name in str(info.device_name) or str(info.device_name) in name:
                self._backends.add(info.name)

    def gpu_of(self, key: Key) -> int | None:
        """Return the number of the GPU that a worker should read after this point's samples."""
        return self._gpu.index if self._gpu and key.backend in self._backends else None

    def record_occupancy(self, after_round: int) -> None:
        """Record other programs' use of the GPU. No worker may be running."""
        if self._gpu and self._backends:
            self._writer.add("occupancy", occupancy(self._gpu, after_round))

    def state_to_keep(self, key: Key, timing: Timing) -> GpuState | None:
        """Return the GPU's state in round one, and in a later one if it ran differently."""
        if (state := timing.gpu_state) is None or state == GpuState():
            return None
        is_news = key not in self._clocks or self._clocks[key] != state.sm_mhz
        self._clocks.setdefault(key, state.sm_mhz)
        return state if is_news or state.throttle else None

    def record_power(
        self, timed: Iterable[Key], done: set[Key], worker_of: Callable[[str], WorkerProcess]
    ) -> None:
        """Record utilisation and power. It follows all timing, since the load warms the GPU."""
        if self._plan.telemetry != "full" or not self._gpu:
            return
        keys = sorted((key for key in timed if key.backend in self._backends), key=lambda k: k.size)
        if not self._plan.sizes_named:
            keys = list({Series.of(key): key for key in keys}.values())
        keys = [key for key in keys if key not in done]
        timeout_s = self._plan.timeout_s + 3 * UTILISATION_WINDOW_S
        for backend in sorted({key.backend for key in keys}):
            is_alone = (occupancy(self._gpu, 0).utilisation or 0.0) < IDLE_BELOW
            with closing(worker_of(backend)) as worker:
                for key in (key for key in keys if key.backend == backend):
                    reply = worker.ask(MeasurePower(key, self._gpu.index), timeout_s)
                    if isinstance(reply, Failure):
                        self._writer.error(key, "power", reply.reason)
                    else:
                        window = reply.window if is_alone else _without_counters(reply.window)
                        self._writer.add("window", window, key)


def _without_counters(window: Window) -> Window:
    """Drop the counters, which are the whole GPU's and cannot tell one program from another."""
    return replace(window, utilisation=None, memory_utilisation=None, watts=None)


def measure_links(worker: WorkerProcess, plan: Plan) -> Iterator[Link]:
    """Measure a copy in each direction between every two of a backend's devices."""
    count, on_gpus = worker.info.devices or 1, worker.info.device == GPU
    gpus = (visible_gpus(plan.devices) or []) if on_gpus else []
    for source, target in permutations(range(count), 2):
        kind = UNKNOWN if on_gpus else "host memory"
        if len(gpus) >= count:
            kind = link_between(gpus[source], gpus[target])
        reply = worker.ask(MeasureLink(source, target), plan.timeout_s)
        figures = (None, reply.reason) if isinstance(reply, Failure) else (reply.bytes_per_s, None)
        yield Link(source, target, kind, *figures)
