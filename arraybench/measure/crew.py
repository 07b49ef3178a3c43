"""Start a sweep's workers. In a long run on many cores, they start and compile side by side.

Nothing is timed meanwhile, and a worker that waits for its turn is idle.
"""

import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from arraybench.adapter.ahead import CompilesEachShape, CompilesOnce, StandsBy
from arraybench.kernels import KERNELS
from arraybench.measure.allowance import Allowance
from arraybench.measure.plan import Plan
from arraybench.measure.process import Worker
from arraybench.measure.protocol import Prepare, Reply
from arraybench.measure.timing import SAMPLING_S
from arraybench.results.model import Key

_FEWEST_CORES = 8
# The core kernels are two, and a short run has more to lose in its first calls than to gain.
_FEWEST_COMPUTATIONS = 3
# XLA's tuning for a GPU is most of all compilation.
_CORES_PER_TUNER, _CORES_PER_COMPILER = 3, 8
# XLA times its candidates on the card. Another process could cut into the time of a larger one.
_MOST_FLOPS, _MOST_BYTES = 1e11, 2**29
_TIMEOUTS_TO_PREPARE = 3
_AS_QUICK, _ONE_CORE = 1.05, 1.2


def works_side_by_side(plan: Plan, allowance: Allowance) -> bool:
    computations = {plan.outlines[key.kernel].computation for key in plan.keys}
    is_long = plan.briefing is None and len(computations) >= _FEWEST_COMPUTATIONS
    return is_long and len(allowance.cores) >= _FEWEST_CORES


def needs_no_warm_up(reply: Reply, device: str) -> bool:
    """A slow call that was as quick at first. Threads on the CPU need a call to be found by."""
    seconds = min(reply.seconds)
    is_alone = device != "cpu" or (reply.cores or 0) <= _ONE_CORE
    return is_alone and seconds >= SAMPLING_S and (reply.first_call_s or 0) <= _AS_QUICK * seconds


class Crew:
    def __init__(self, plan: Plan, allowance: Allowance, scratch: Path, side_by_side: bool) -> None:
        self._plan = plan
        self._allowance = allowance
        self._scratch = scratch
        self.side_by_side = side_by_side
        self._source = plan.briefing.source.save(scratch) if plan.briefing else None
        self._met: dict[str, Worker] = {}
        # The seconds of compilation that were done ahead of each first call.
        self.spared: dict[Key, float] = {}

    def worker(self, backend: str, cache: str = "cache", purpose: str = "time") -> Worker:
        folders = self._scratch / "references", self._scratch / cache / backend
        source = self._source if purpose == "time" else None
        return Worker(backend, *folders, self._allowance, purpose, source)

    def meet(self, backends: list[str]) -> list[Worker]:
        """Each has described itself and ended. Always together, since nothing is allocated yet."""
        self._met = {name: self.worker(name, "unused", "describe") for name in backends}
        _together(Worker.close, self._met.values())
        return list(self._met.values())

    def stands_by(self, backend: str) -> bool:
        return self._is(backend, StandsBy)

    def compile_ahead(self, keys: Mapping[str, list[Key]]) -> None:
        """Fill the run's compile caches."""
        tasks = {backend: deque(self._tasks(backend, own)) for backend, own in keys.items()}
        lost = set()

        def compile_tasks(worker: Worker) -> None:
            with suppress(IndexError), closing(worker):
                while task := tasks[worker.info.name].popleft():
                    if seconds := self._prepare(worker, task):
                        self.spared.update(zip(task, seconds, strict=True))
                    else:
                        lost.add(worker.info.name)
                        return

        lanes = (name for name in tasks for _ in range(min(self._lanes(name), len(tasks[name]))))
        _together(compile_tasks, [self.worker(name, purpose="compile") for name in lanes])
        for backend in lost:
            # What it left there would pass for a cold first call.
            shutil.rmtree(self._scratch / "cache" / backend, ignore_errors=True)
        self.spared = {key: each for key, each in self.spared.items() if key.backend not in lost}

    @contextmanager
    def for_round(
        self, keys: Mapping[str, list[Key]], is_first: bool
    ) -> Iterator[Callable[[str], Worker]]:
        """Gives each backend's worker, started."""
        workers = {name: self.worker(name) for name in keys}

        def load(worker: Worker) -> None:
            # In round one, whatever was not compiled ahead has its first call still to come.
            own = keys[worker.info.name]
            self._prepare(worker, [key for key in own if not is_first or key in self.spared])

        def take(backend: str) -> Worker:
            if not self.stands_by(backend):
                workers[backend].start()
            return workers[backend]

        with ExitStack() as stack:
            for worker in workers.values():
                stack.callback(worker.close)
            _together(load, [workers[name] for name in keys if self.stands_by(name)])
            yield take

    def _is(self, backend: str, trait: type) -> bool:
        return self.side_by_side and trait.__name__ in self._met[backend].traits

    def _lanes(self, backend: str) -> int:
        tunes = self._is(backend, CompilesEachShape) and self._met[backend].info.device == "gpu"
        cores_each = _CORES_PER_TUNER if tunes else _CORES_PER_COMPILER
        return max(1, len(self._allowance.cores) // cores_each)

    def _tasks(self, backend: str, keys: list[Key]) -> list[list[Key]]:
        """Dense arithmetic first, since it takes longest to compile."""
        each_shape = self._is(backend, CompilesEachShape)
        if each_shape:
            # Validation calls at the odd size too.
            odd = [key._replace(size=KERNELS[key.kernel].computation.odd_size) for key in keys]
            keys = list(filter(self._is_small, dict.fromkeys(keys + odd)))
        elif not self._is(backend, CompilesOnce):
            return []
        tasks = defaultdict(list)
        for key in keys:
            # Numba has one index for a function's dtypes, which two processes would both write.
            tasks[self._plan.outlines[key.kernel].computation, each_shape and key.dtype].append(key)
        return sorted(tasks.values(), key=lambda task: -max(map(self._flops, task)))

    def _is_small(self, key: Key) -> bool:
        # XLA takes as long to compile `loop` for a GPU as it is long: half an hour at the top.
        if key.kernel == "loop":
            return False
        needed = self._plan.outlines[key.kernel].memory_bytes(key.size, key.dtype)
        return self._flops(key) <= _MOST_FLOPS and needed <= _MOST_BYTES

    def _flops(self, key: Key) -> float:
        return self._plan.outlines[key.kernel].work(key.size)

    def _prepare(self, worker: Worker, keys: list[Key]) -> list[float]:
        return worker.measure(Prepare(keys), _TIMEOUTS_TO_PREPARE * self._plan.timeout_s).seconds


def _together(work: Callable[[Worker], None], given: Iterable[Worker]) -> None:
    """Start each worker, and do `work` with it."""
    workers = list(given)

    def start_and_work(worker: Worker) -> None:
        worker.start()
        work(worker)

    with ThreadPoolExecutor(max(1, len(workers))) as pool:
        try:
            list(pool.map(start_and_work, workers))
        except BaseException:
            # Otherwise an interrupt would wait for them to finish.
            for worker in workers:
                worker.dismiss()
            raise
