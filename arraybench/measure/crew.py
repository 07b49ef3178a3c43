"""Start a sweep's workers. Where cores are many, they start and compile side by side.

Nothing is timed meanwhile, and a worker that waits for its turn is idle.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from arraybench.adapter.ahead import CompilesEachShape, CompilesOnce, StandsBy
from arraybench.kernels import KERNELS
from arraybench.measure.allowance import Allowance
from arraybench.measure.plan import Plan
from arraybench.measure.process import Worker
from arraybench.measure.protocol import Prepare
from arraybench.results.model import Key

_T = TypeVar("_T")
_FEWEST_CORES = 8
# The core kernels are two, and a short run has more to lose in its first calls than to gain.
_FEWEST_COMPUTATIONS = 3
_CORES_PER_COMPILER = 4
_TIMEOUTS_TO_PREPARE = 10


def works_side_by_side(plan: Plan, allowance: Allowance) -> bool:
    computations = {plan.outlines[key.kernel].computation for key in plan.keys}
    is_long = plan.briefing is None and len(computations) >= _FEWEST_COMPUTATIONS
    return is_long and len(allowance.cores) >= _FEWEST_CORES


class Crew:
    def __init__(self, plan: Plan, allowance: Allowance, scratch: Path, side_by_side: bool) -> None:
        self._plan = plan
        self._allowance = allowance
        self._scratch = scratch
        self._side_by_side = side_by_side
        self._source = plan.briefing.source.save(scratch) if plan.briefing else None
        self._traits: dict[str, list[str]] = {}
        self._compiled_ahead: set[str] = set()

    def worker(self, backend: str, cache: str = "cache", times: bool = True) -> Worker:
        folders = self._scratch / "references", self._scratch / cache / backend
        return Worker(backend, *folders, self._allowance, times, self._source if times else None)

    def meet(self, backends: list[str]) -> list[Worker]:
        """Each has described itself and ended. Always together, since nothing is allocated yet."""
        workers = [self.worker(backend, "unused", times=False) for backend in backends]

        def describe(worker: Worker) -> None:
            with worker:
                pass

        _together(describe, workers, workers)
        self._traits = {worker.info.name: worker.traits for worker in workers}
        return workers

    def compile_ahead(self, keys: Mapping[str, list[Key]]) -> dict[Key, float]:
        """Fill the run's compile caches. Returns the seconds that first calls are spared."""
        shares = []
        for backend, own in keys.items():
            if self._is(backend, CompilesEachShape):
                # One process, since two that tune their kernels on one card would misjudge them.
                shares.append([*own, *_at_odd_sizes(own)])
            elif self._is(backend, CompilesOnce):
                shares += _split(own, max(1, len(self._allowance.cores) // _CORES_PER_COMPILER))
        tasks = [(self.worker(share[0].backend), share) for share in shares if share]

        def compile_share(task: tuple[Worker, list[Key]]) -> list[float]:
            with task[0] as worker:
                return self._prepare(worker, task[1])

        answers = _together(compile_share, tasks, [worker for worker, _ in tasks])
        spared = {
            key: seconds
            for (_, share), answer in zip(tasks, answers, strict=True)
            for key, seconds in zip(share, answer, strict=False)
        }
        lost = {key.backend for _, share in tasks for key in share if key not in spared}
        for backend in lost:
            # What it left there would pass for a cold first call.
            shutil.rmtree(self._scratch / "cache" / backend, ignore_errors=True)
        self._compiled_ahead = {key.backend for key in spared} - lost
        return {key: seconds for key, seconds in spared.items() if key.backend not in lost}

    @contextmanager
    def for_round(
        self, keys: Mapping[str, list[Key]], is_first: bool
    ) -> Iterator[Callable[[str], Worker]]:
        """Gives each backend's worker, started. In round one each starts alone, to time that."""
        early = [] if is_first else [name for name in keys if self._is(name, StandsBy)]
        workers = {name: self.worker(name) for name in keys}

        def ready(backend: str) -> None:
            workers[backend].start()
            if backend in early or backend in self._compiled_ahead:
                self._prepare(workers[backend], keys[backend])

        def take(backend: str) -> Worker:
            if backend in early:
                workers[backend].startup_s = None
            else:
                ready(backend)
            return workers[backend]

        with ExitStack() as stack:
            for worker in workers.values():
                stack.callback(worker.close)
            _together(ready, early, workers.values())
            yield take

    def _is(self, backend: str, trait: type) -> bool:
        return self._side_by_side and trait.__name__ in self._traits[backend]

    def _prepare(self, worker: Worker, keys: list[Key]) -> list[float]:
        return worker.measure(Prepare(keys), _TIMEOUTS_TO_PREPARE * self._plan.timeout_s).seconds


def _together(
    work: Callable[[_T], object], items: list[_T], workers: Iterable[Worker]
) -> list[Any]:
    with ThreadPoolExecutor(max(1, len(items))) as pool:
        try:
            return list(pool.map(work, items))
        except BaseException:
            # Otherwise an interrupt would wait for them to finish.
            for worker in workers:
                worker.kill()
            raise


def _at_odd_sizes(keys: list[Key]) -> list[Key]:
    """Validation makes these calls."""
    odd = (key._replace(size=KERNELS[key.kernel].computation.odd_size) for key in keys)
    return [key for key in dict.fromkeys(odd) if key not in keys]


def _split(keys: list[Key], parts: int) -> list[list[Key]]:
    """A kernel stays whole, since Numba keeps one index of the cache for each function."""
    kernels = list(dict.fromkeys(key.kernel for key in keys))
    return [[key for key in keys if key.kernel in kernels[i::parts]] for i in range(parts)]
