"""Start a round's workers ahead of their turns, and have them load what is compiled."""

from collections.abc import Callable, Container, Mapping

from arraybench.results.model import Key
from arraybench.runner.compile_tasks import loads_ahead, needs_little_memory
from arraybench.runner.plan import Plan
from arraybench.runner.worker_process import WorkerProcess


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
        self._prepare(worker, [key for key in keys if loads_ahead(self._plan, key)])

    def _start(self, worker: WorkerProcess) -> None:
        is_later = (name := worker.info.name) in self._earlier
        # JAX takes a second to reserve most of a large GPU and to give it back.
        worker.start(is_later and all(needs_little_memory(self._plan, k) for k in self._keys[name]))
        if is_later:  # it was one of so many that even its CPU time grew
            worker.startup_s = None
