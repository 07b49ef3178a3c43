"""Start a sweep's workers. On many cores they start side by side, and may compile ahead.

Nothing is timed meanwhile, and a worker that waits for its turn is idle. If the GPU admits only one
process, each worker that may use it runs alone.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from arraybench.adapter.precompile import (
    CompilesEachShape,
    CompilesOnce,
    StartsAhead,
    TunesOnDevice,
)
from arraybench.modes import GPU, RESIDENT
from arraybench.protocol import ComputeReferences, Failure, Precompile
from arraybench.results.model import Key
from arraybench.runner.compile_tasks import compile_tasks
from arraybench.runner.memory_cap import stated_cap
from arraybench.runner.plan import Plan
from arraybench.runner.preload_kernels import Loader
from arraybench.runner.side_by_side import CompileQueues, Work, together
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.compute_mode import admits_one_process
from arraybench.system.cpu import ThreadLimit
from arraybench.system.metadata import available_memory

_FEWEST_CORES = 8
# XLA's tuning for a GPU is the largest part, so it gets the most processes.
_CORES_PER_TUNER, _CORES_PER_COMPILER = 3, 5
_CORES_FOR_REFERENCES = 2
_TIMEOUTS_TO_PREPARE = 3
# Workers of later rounds are launched together within these limits. Each holds about 0.4 GB.
_WAITING_PER_CORE, _FREE_BYTES_PER_WORKER = 3, 2.5e9


class WorkerPool:
    """Makes a run's workers, with the folders that they share."""

    def __init__(
        self, plan: Plan, thread_limit: ThreadLimit, scratch: Path, deadline: float = math.inf
    ) -> None:
        stated_cap()  # refuses a bad value before the run has a record
        self._plan = plan
        self.thread_limit = thread_limit
        self.deadline = deadline
        self._scratch = scratch
        self._timeout_s = _TIMEOUTS_TO_PREPARE * plan.timeout_s
        self.side_by_side = len(thread_limit.cores) >= _FEWEST_CORES
        self._is_gpu_exclusive = admits_one_process(plan.devices)
        self._source = source.save(scratch) if (source := plan.kernel_set.source) else None
        self._described: dict[str, WorkerProcess] = {}
        # By backend: the workers of coming rounds, which have imported their library.
        self._waiting: dict[str, list[WorkerProcess]] = defaultdict(list)
        self._has_had_a_turn: set[str] = set()
        # The points of this process's rounds. A resumed run's caches lack all others.
        self._cached: set[Key] = set()
        self._has_references = False
        # The seconds of compilation that were done ahead of each first call.
        self.precompiled_s: dict[Key, float] = {}

    def worker(self, backend: str, cache: str = "cache", purpose: str = "time") -> WorkerProcess:
        """Make a worker, not yet started, whose compile cache is under the folder `cache`."""
        folders = self._scratch / "references", self._scratch / cache / backend
        source = None if purpose == "describe" else self._source
        return WorkerProcess(backend, *folders, self.thread_limit, purpose, source, self.deadline)

    def close(self) -> None:
        """End the workers that are still waiting."""
        for worker in (each for own in self._waiting.values() for each in own):
            worker.close()

    def describe_backends(self, backends: list[str]) -> list[WorkerProcess]:
        """Start all backends once, and return the ended workers with their metadata."""
        self._described = {name: self.worker(name, "unused", "describe") for name in backends}
        work: Work = dict.fromkeys(self._described.values(), _describe)
        # Only a started worker can tell whether its backend uses the GPU.
        if self._is_gpu_exclusive:
            for worker in work:
                _describe(worker)
        else:
            work |= self._launches(dict.fromkeys(backends, int(self.side_by_side)))
            # A long run has more time for the references while it compiles ahead.
            if not (self._plan.is_long or self._plan.resumes):
                keys = self._plan.keys_of("numpy", [RESIDENT])
                work |= self._references([key for key in keys if not self._plan.is_gpu_size(key)])
            together(work)
        for name in (name for name in backends if not self._is(name, StartsAhead)):
            for worker in self._waiting.pop(name, []):
                worker.close()
        return list(self._described.values())

    def compiles_after_first_call(self, backend: str) -> bool:
        """Tell whether a backend compiles ahead in a short run too, once it has had one turn."""
        is_switch = bool(self._described[backend].info.switch_of)
        is_short = not (self._plan.is_long or self._plan.script)
        return is_switch and self._is(backend, CompilesEachShape) and is_short

    @contextmanager
    def for_round(
        self, keys: Mapping[str, list[Key]], new: Collection[Key], rounds: Mapping[str, int]
    ) -> Iterator[dict[str, WorkerProcess]]:
        """Provide each backend's worker, started if it may wait for its turn, and close them after.

        `new` has the points that have had no round, and `rounds` each backend's rounds to come.
        """
        ahead = [name for name in keys if self._is(name, StartsAhead)]
        work = self._references([key for own in keys.values() for key in own if key in new])
        work |= self._later_launches({name: rounds[name] for name in ahead})
        tasks = {name: self._tasks(name, own, new) for name, own in keys.items()}
        cached, self._cached = self._cached, self._cached.union(*keys.values())
        workers = {n: self._waiting[n].pop() if n in ahead else self.worker(n) for n in keys}
        earlier, self._has_had_a_turn = self._has_had_a_turn, self._has_had_a_turn | {*keys}
        loader = Loader(self._plan, keys, earlier, self._prepare)
        with ExitStack() as stack:
            for worker in workers.values():
                stack.callback(worker.close)
            if compilers := self._compilers(tasks):
                # A user's function is loaded by a call, which would disturb the tuning on a GPU.
                ready = {key for key in cached if self._plan.kernels[key.kernel].counts} - {*new}
                early = (workers[name] for name in ahead if name in earlier)
                together(compilers | work | dict.fromkeys(early, partial(loader.load, ready)))
                work = {}
            ready = self._cached.difference(new).union(self.precompiled_s)
            together(work | {workers[name]: partial(loader.load, ready) for name in ahead})
            yield workers

    def _later_launches(self, rounds: Mapping[str, int]) -> Work:
        """Return the work of launching the workers of several rounds, if any backend needs one."""
        if all(self._waiting[name] for name in rounds):
            return {}
        room = min(
            _WAITING_PER_CORE * len(self.thread_limit.cores),
            available_memory() / _FREE_BYTES_PER_WORKER,
        )
        most = 1 if self._has_had_a_turn.isdisjoint(rounds) else max(1, int(room / len(rounds)))
        wanted = {name: min(count, most) for name, count in rounds.items()}
        return self._launches({n: count - len(self._waiting[n]) for n, count in wanted.items()})

    def _launches(self, counts: Mapping[str, int]) -> Work:
        work: Work = {}
        for name in (name for name, count in counts.items() for _ in range(count)):
            self._waiting[name].append(worker := self.worker(name))
            work[worker] = WorkerProcess.launch
        return work

    def _references(self, keys: list[Key]) -> Work:
        """Return the work of computing the references of these points ahead."""
        # A named size may prove too slow for every backend, and so for the reference too.
        if not self.side_by_side or self._plan.sizes_named or self._has_references:
            return {}
        self._has_references = True

        def compute(own: list[Key], worker: WorkerProcess) -> None:
            with closing(worker):
                worker.ask(ComputeReferences(own), self._timeout_s)

        by_dtype = defaultdict(list)
        for key in self._plan.in_order({k._replace(backend="numpy", mode=RESIDENT) for k in keys}):
            by_dtype[key.dtype].append(key)
        return {self.worker("numpy"): partial(compute, own) for own in by_dtype.values()}

    def _compilers(self, tasks: Mapping[str, list[list[Key]]]) -> Work:
        """Return the work of filling the run's compile caches with each backend's tasks."""
        cores, first, helpers = len(self.thread_limit.cores), [], []
        room = int(min(cores - _CORES_FOR_REFERENCES, available_memory() / _FREE_BYTES_PER_WORKER))
        for name, own in tasks.items():
            tunes = self._tunes(name, own)
            share = max(1, cores // (_CORES_PER_TUNER if tunes else _CORES_PER_COMPILER))
            # More processes that tune would disturb each other's timings on the GPU.
            most = min(len(own), share if tunes else max(share, room))
            workers = [self.worker(name, purpose="compile") for _ in range(most)]
            first += workers[:share]
            helpers += workers[share:]
        return CompileQueues(tasks, self._compile).work(first, helpers, room)

    def _tunes(self, backend: str, tasks: list[list[Key]]) -> bool:
        """Tell whether compiling these tasks times candidates on the GPU."""
        on_gpu = self._described[backend].info.device == GPU
        # A user's function is compiled by a call, in which Triton chooses among its candidates.
        calls = not all(self._plan.kernels[task[0].kernel].counts for task in tasks)
        return on_gpu and self._is(backend, CompilesEachShape if calls else TunesOnDevice)

    def _compile(self, worker: WorkerProcess, task: list[Key]) -> bool:
        # What a lost worker left in the cache makes these first calls unusable too.
        self.precompiled_s |= dict.fromkeys(task, 0.0)
        if seconds := self._prepare(worker, task):
            self.precompiled_s.update(zip(task, seconds, strict=True))
        return bool(seconds)

    def _is(self, backend: str, ability: type) -> bool:
        described = self._described[backend]
        runs_alone = self._is_gpu_exclusive and described.info.device == GPU
        return self.side_by_side and not runs_alone and ability.__name__ in described.abilities

    def _tasks(self, backend: str, keys: list[Key], new: Collection[Key]) -> list[list[Key]]:
        each_shape = self._is(backend, CompilesEachShape)
        # A script's advice rests on first calls, which compiling side by side would lengthen.
        if self._plan.script or not (each_shape or self._is(backend, CompilesOnce)):
            return []
        every = backend in self._has_had_a_turn and self.compiles_after_first_call(backend)
        untried = [key for key in keys if key in new]
        measured = [key for key in keys if key not in new and key not in self._cached]
        tunes = self._is(backend, TunesOnDevice)
        return compile_tasks(self._plan, untried, measured, each_shape, every, tunes)

    def _prepare(self, worker: WorkerProcess, keys: list[Key]) -> list[float]:
        reply = worker.ask(Precompile(keys), self._timeout_s)
        return [] if isinstance(reply, Failure) else reply.seconds


def _describe(worker: WorkerProcess) -> None:
    with closing(worker):
        worker.start()
