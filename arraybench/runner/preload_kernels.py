"""Start a round's workers ahead of their turns, and have them load what is compiled."""

from collections.abc import Callable, Container, Mapping

from arraybench.results.model import Key
from arraybench.runner.plan import Plan
from arraybench.runner.worker_process import WorkerProcess

# A user's function is loaded by a call, and the workers of one round share the GPU's memory.
_MOST_NUMPY_S_TO_LOAD, _MOST_BYTES_TO_LOAD = 0.05, 2**27
# Points up to this size leave even a small GPU room for an allocator that grows in pieces.
_MOST_BYTES_TO_SHARE = 2**31


class Loader:
    """Loads each backend's points of one round, in one step or several."""

    def __init__(
        self,
        plan: Plan,
        keys: Mapping[str, list[Key]],
        earlier: Container[str],
        prepare: Callable[[WorkerProcess, list[Key]], object],
    ) -> None:
        """`earlier` has the backends that have had a turn."""
        self._plan, self._keys, self._earlier, self._prepare = plan, keys, earlier, prepare
        self._loaded: dict[str, set[Key]] = {}

    def load(self, compiled: Container[Key], worker: WorkerProcess) -> None:
        """Start a worker if need be, and load those of its points that it lacks and may load."""
        if (name := worker.info.name) not in self._loaded:
            self._start(worker)
        loaded = self._loaded.setdefault(name, set())
        keys = [key for key in self._keys[name] if key in compiled and key not in loaded]
        loaded.update(keys)
        self._prepare(worker, [key for key in keys if _loads_ahead(self._plan, key)])

    def _start(self, worker: WorkerProcess) -> None:
        is_later = (name := worker.info.name) in self._earlier
        # JAX takes a second to reserve most of a large GPU and to give it back.
        fits = all(_needs_little_memory(self._plan, key) for key in self._keys[name])
        worker.start(shares_device=is_later and fits)
        if is_later:  # it was one of so many that even its CPU time grew
            worker.startup_s = None


def _loads_ahead(plan: Plan, key: Key) -> bool:
    """Tell whether a point that is compiled may be loaded before its round, beside other work."""
    info = plan.kernels[key.kernel]
    is_quick = info.relative_time(key.size) <= _MOST_NUMPY_S_TO_LOAD and not info.traits.loops
    fits = info.memory_bytes(key.size, key.dtype) <= _MOST_BYTES_TO_LOAD
    return bool(info.counts) or (is_quick and fits)


def _needs_little_memory(plan: Plan, key: Key) -> bool:
    """Tell whether a point is sure to fit on a GPU whose memory was not reserved in one piece."""
    info = plan.kernels[key.kernel]
    return bool(info.counts) and info.memory_bytes(key.size, key.dtype) <= _MOST_BYTES_TO_SHARE
