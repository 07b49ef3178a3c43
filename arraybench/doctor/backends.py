"""Start backends and run the checks on their adapters."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from arraybench.doctor.problem import Problem
from arraybench.protocol import CHECKS, CheckBackend, CheckResult, Failure
from arraybench.results.model import BackendInfo
from arraybench.runner.plan import DEFAULT_TIMEOUT_S
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.compute_mode import admits_one_process, is_refusal
from arraybench.system.cpu import limit_threads

# These checks time nothing and compile little, so they can run in parallel.
_QUICK_CHECKS = CHECKS[:3]


@dataclass
class BackendStatus:
    """The results so far of starting one backend and checking its adapter."""

    name: str
    # None until the worker has answered.
    info: BackendInfo | None = None
    start_failure: Failure | None = None
    checks: dict[str, CheckResult | Failure] = field(default_factory=dict)
    is_done: bool = False

    @property
    def is_fault(self) -> bool:
        """Tell whether the start or any check was wrong or failed, and not merely skipped."""
        replies = (self.start_failure, *self.checks.values())
        return any(reply.status.is_fault for reply in replies if reply is not None)

    @property
    def is_broken(self) -> bool:
        """Tell whether the backend has a fault, or did not start although the GPU admitted it."""
        if self.start_failure:
            return not is_refusal(self.start_failure.reason)
        return self.is_fault


def backend_problems(examined: list[BackendStatus]) -> Iterator[Problem]:
    """Yield a problem for the backends that have a fault, and one for those that did not answer."""
    faulty = [each.name for each in examined if each.is_fault or _cannot_import(each)]
    silent = [each.name for each in examined if not each.is_fault and not each.is_done]
    for names, what, note in (
        (faulty, "did not start or failed a check", "to check again, once the cause is removed"),
        (silent, "gave no answer in time, and may hang or only be slow", "which waits longer"),
    ):
        if names:
            command = f"arraybench doctor --backend {','.join(names)}"
            yield Problem(f"{', '.join(names)} {what}", [(command, note)])


def _cannot_import(found: BackendStatus) -> bool:
    return found.start_failure is not None and "cannot be imported" in found.start_failure.reason


def check_fully(name: str) -> BackendStatus:
    """Start one backend and run every check on it, including the timed ones."""
    found = BackendStatus(name)
    with _workers([name], "time") as (worker,):
        _run_checks(worker, found, CHECKS)
    return found


def check_quickly(names: list[str], seconds: float) -> Iterator[BackendStatus]:
    """Run the quick checks. If the GPU admits one process, each backend has `seconds` in turn."""
    for group in [[name] for name in names] if admits_one_process() else [names]:
        yield from check_in_parallel(group, seconds)


def check_in_parallel(names: list[str], seconds: float) -> list[BackendStatus]:
    """Run the quick checks on all backends in parallel, and return the results within `seconds`."""
    found = [BackendStatus(name) for name in names]
    with ThreadPoolExecutor(max(1, len(names))) as pool, _workers(names, "check") as workers:
        pairs = zip(workers, found, strict=True)
        work = [pool.submit(_run_checks, worker, each, _QUICK_CHECKS) for worker, each in pairs]
        for done in wait(work, seconds).done:
            done.result()
        # Return copies, since cancelling a worker would be recorded as its failure.
        return [replace(each, checks=dict(each.checks)) for each in found]


@contextmanager
def _workers(names: list[str], purpose: str) -> Iterator[list[WorkerProcess]]:
    with scratch_folder() as folder:
        thread_limit = limit_threads(None)
        workers = [
            WorkerProcess(name, folder, folder / name, thread_limit, purpose) for name in names
        ]
        try:
            yield workers
        finally:
            for worker in workers:
                worker.cancel()


def _run_checks(worker: WorkerProcess, found: BackendStatus, checks: Iterable[str]) -> None:
    with worker:
        found.start_failure, found.info = worker.start_failure, worker.info
        for check in checks:
            if worker.start_failure is None:
                found.checks[check] = worker.ask(CheckBackend(check), DEFAULT_TIMEOUT_S)
    found.is_done = True
