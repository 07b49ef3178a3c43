"""Start a sweep's workers. In a long run on many cores, they start and compile side by side.

Nothing is timed meanwhile, and a worker that waits for its turn is idle. If the GPU admits only one
process, each worker that may use it runs alone.
"""

import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from arraybench.adapter.precompile import CompilesEachShape, CompilesOnce, StartsAhead
from arraybench.modes import GPU
from arraybench.protocol import ComputeReferences, Failure, Precompile
from arraybench.results.model import Key
from arraybench.runner.memory_cap import stated_cap
from arraybench.runner.plan import Plan
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.compute_mode import admits_one_process
from arraybench.system.cpu import ThreadLimit

_FEWEST_CORES = 8
# XLA's tuning for a GPU is the largest part, so it gets the most processes.
_CORES_PER_TUNER, _CORES_PER_COMPILER = 3, 5
_TIMEOUTS_TO_PREPARE = 3
# XLA times its candidates on the GPU. Another process could cut into the time of a larger one.
_MOST_FLOPS, _MOST_BYTES = 1e11, 2**29


class WorkerPool:
    """Makes a run's workers, with the folders that they share."""

    def __init__(self, plan: Plan, thread_limit: ThreadLimit, scratch: Path) -> None:
        stated_cap()  # refuses a bad value before the run has a record
        self._plan = plan
        self.thread_limit = thread_limit
        self._scratch = scratch
        self._timeout_s = _TIMEOUTS_TO_PREPARE * plan.timeout_s
        # A short run has more to lose in its first calls than to gain.
        self.side_by_side = plan.is_long and len(thread_limit.cores) >= _FEWEST_CORES
        self._is_gpu_exclusive = admits_one_process(plan.devices)
        self._source = source.save(scratch) if (source := plan.kernel_set.source) else None
        self._described: dict[str, WorkerProcess] = {}
        # The seconds of compilation that were done ahead of each first call.
        self.precompiled_s: dict[Key, float] = {}

    def worker(self, backend: str, cache: str = "cache", purpose: str = "time") -> WorkerProcess:
        """Make a worker, not yet started, whose compile cache is under the folder `cache`."""
        folders = self._scratch / "references", self._scratch / cache / backend
        source = self._source if purpose == "time" else None
        return WorkerProcess(backend, *folders, self.thread_limit, purpose, source)

    def describe_backends(self, backends: list[str]) -> list[WorkerProcess]:
        """Start all backends once, and return the ended workers with their metadata."""
        self._described = {name: self.worker(name, "unused", "describe") for name in backends}
        workers = list(self._described.values())
        # Only a started worker can tell whether its backend uses the GPU.
        for group in [[each] for each in workers] if self._is_gpu_exclusive else [workers]:
            _together(WorkerProcess.close, group)
        return workers

    def compile_ahead(self, keys: Mapping[str, list[Key]]) -> None:
        """Fill the run's compile caches, and meanwhile work out its references."""
        tasks = {backend: deque(self._tasks(backend, own)) for backend, own in keys.items()}
        lost = set()

        def work_through_tasks(worker: WorkerProcess) -> None:
            with suppress(IndexError), closing(worker):
                while task := tasks[worker.info.name].popleft():
                    if seconds := self._prepare(worker, task):
                        self.precompiled_s.update(zip(task, seconds, strict=True))
                    else:
                        lost.add(worker.info.name)
                        return

        names = (n for n in tasks for _ in range(min(self._compilers(n), len(tasks[n]))))
        work = {self.worker(name, purpose="compile"): work_through_tasks for name in names}
        # A named size may prove too slow for every backend, and so for the reference too.
        if "numpy" in keys and self.side_by_side and not self._plan.sizes_named:
            work[self.worker("numpy")] = partial(self._compute_references, keys["numpy"])
        _together(lambda worker: work[worker](worker), work)
        for backend in lost:
            # What it left there would pass for a cold first call.
            shutil.rmtree(self._scratch / "cache" / backend, ignore_errors=True)
            for key in keys[backend]:
                self.precompiled_s.pop(key, None)

    @contextmanager
    def for_round(
        self, keys: Mapping[str, list[Key]], is_first: bool
    ) -> Iterator[Callable[[str], WorkerProcess]]:
        """Provide a function that returns a backend's started worker, and close them all after."""
        workers = {name: self.worker(name) for name in keys}

        def load(worker: WorkerProcess) -> None:
            # In round one, whatever was not compiled ahead has its first call still to come.
            own = keys[worker.info.name]
            self._prepare(worker, [key for key in own if not is_first or key in self.precompiled_s])

        def take(backend: str) -> WorkerProcess:
            if not self._is(backend, StartsAhead):
                workers[backend].start()
            return workers[backend]

        with ExitStack() as stack:
            for worker in workers.values():
                stack.callback(worker.close)
            _together(load, [workers[name] for name in keys if self._is(name, StartsAhead)])
            yield take

    def _compute_references(self, keys: list[Key], worker: WorkerProcess) -> None:
        with closing(worker):
            worker.ask(ComputeReferences(keys), self._timeout_s)

    def _is(self, backend: str, ability: type) -> bool:
        described = self._described[backend]
        runs_alone = self._is_gpu_exclusive and described.info.device == GPU
        return self.side_by_side and not runs_alone and ability.__name__ in described.abilities

    def _compilers(self, backend: str) -> int:
        tunes = self._is(backend, CompilesEachShape) and self._described[backend].info.device == GPU
        cores_each = _CORES_PER_TUNER if tunes else _CORES_PER_COMPILER
        return max(1, len(self.thread_limit.cores) // cores_each)

    def _tasks(self, backend: str, keys: list[Key]) -> list[list[Key]]:
        each_shape = self._is(backend, CompilesEachShape)
        compiles = each_shape or self._is(backend, CompilesOnce)
        return compile_tasks(self._plan, keys, each_shape) if compiles else []

    def _prepare(self, worker: WorkerProcess, keys: list[Key]) -> list[float]:
        reply = worker.ask(Precompile(keys), self._timeout_s)
        return [] if isinstance(reply, Failure) else reply.seconds


def _together(work: Callable[[WorkerProcess], None], given: Iterable[WorkerProcess]) -> None:
    """Start each worker, and do `work` with it."""
    workers = list(given)

    def start_and_work(worker: WorkerProcess) -> None:
        worker.start()
        work(worker)

    with ThreadPoolExecutor(max(1, len(workers))) as pool:
        try:
            list(pool.map(start_and_work, workers))
        except BaseException:
            # Otherwise an interrupt would wait for them to finish.
            for worker in workers:
                worker.cancel()
            raise


def compile_tasks(plan: Plan, keys: list[Key], each_shape: bool) -> list[list[Key]]:
    """Cut compilation into tasks for separate processes, those with the most FLOPs first."""
    counts = {name: info.counts for name, info in plan.kernels.items() if info.counts}

    def flops(key: Key) -> int:
        return counts[key.kernel].flops(key.size)

    def is_small(key: Key) -> bool:
        info = plan.kernels[key.kernel]
        fits = flops(key) <= _MOST_FLOPS and info.memory_bytes(key.size, key.dtype) <= _MOST_BYTES
        # XLA's time to compile a loop for a GPU grows with its length, to 13 s at half a million.
        return fits and not info.traits.steps_grow

    if each_shape:
        # Validation calls at the odd size too. What is left out compiles in its turn.
        odd = [key._replace(size=counts[key.kernel].odd_size) for key in keys]
        keys = list(filter(is_small, dict.fromkeys(keys + odd)))
    tasks = defaultdict(list)
    for key in keys:
        # Numba has one index for a function's dtypes, which two processes would both write.
        shape = (key.dtype, key.size) if each_shape else None
        tasks[counts[key.kernel].name, shape].append(key)
    return sorted(tasks.values(), key=lambda task: -max(map(flops, task)))
