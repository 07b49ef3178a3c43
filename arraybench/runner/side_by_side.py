"""Let several workers work at the same time, and share the cores among those that compile."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from threading import Semaphore
from time import monotonic, sleep

from arraybench.results.model import Key
from arraybench.runner.worker_process import WorkerProcess

Work = dict[WorkerProcess, Callable[[WorkerProcess], object]]
# Tasks that have waited this long are worth the start of another process.
_HELP_AFTER_S, _POLL_S = 3.0, 0.05


def together(work: Work) -> None:
    """Do each worker's work, all at the same time."""
    with ThreadPoolExecutor(max(1, len(work))) as pool:
        try:
            list(pool.map(lambda worker: work[worker](worker), work))
        except BaseException:
            # Otherwise an interrupt would wait for them to finish.
            for worker in work:
                worker.cancel()
            raise


class CompileQueues:
    """Each backend's compile tasks. A core that one backend has done with goes to another."""

    def __init__(
        self,
        tasks: Mapping[str, list[list[Key]]],
        compile_task: Callable[[WorkerProcess, list[Key]], bool],
    ) -> None:
        """`compile_task` returns False if it has lost its worker."""
        self._tasks = {backend: deque(own) for backend, own in tasks.items()}
        self._compile = compile_task

    def work(self, first: list[WorkerProcess], helpers: list[WorkerProcess], cores: int) -> Work:
        """Return the work of the workers that begin at once, and of those that wait for a core."""
        free, opens = Semaphore(max(0, cores - len(first))), monotonic() + _HELP_AFTER_S
        work: Work = dict.fromkeys(first, partial(self._work_through, free))
        return work | dict.fromkeys(helpers, partial(self._help, free, opens))

    def _work_through(self, free: Semaphore, worker: WorkerProcess) -> None:
        try:
            with suppress(IndexError), closing(worker):
                while self._compile(worker, self._tasks[worker.info.name].popleft()):
                    pass
        finally:
            free.release()

    def _help(self, free: Semaphore, opens: float, worker: WorkerProcess) -> None:
        while self._tasks[worker.info.name] and not worker.is_cancelled:
            if monotonic() >= opens and free.acquire(blocking=False):
                self._work_through(free, worker)
                return
            sleep(_POLL_S)
