"""Run the builds of `--parallel`, each in a process of its own.

The processes of asv's pool share a lock, and the pool ends them with SIGTERM. It hangs if a new
process misses that signal, or if a scheduler's SIGTERM ends the one that holds the lock.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from typing import Any

from asv import util

_Build = Callable[[Any], Any]


@dataclass(frozen=True)
class _Pool:
    processes: int

    def map(self, build: _Build, items: Iterable[Any]) -> list[Any]:
        chunks = util.iter_chunks(items, self.processes)
        return [result for chunk in chunks for result in _build_together(build, chunk)]


def pool(_: object, parallel: int) -> AbstractContextManager[_Pool]:
    """Return a replacement for asv's pool, with the one method that builds use."""
    return nullcontext(_Pool(parallel))


def _build_together(build: _Build, items: list[Any]) -> list[Any]:
    started: dict[Process, Connection] = {}
    try:
        for item in items:
            receiver, sender = Pipe(duplex=False)
            inherited = util._global_locks, dict(os.environ)
            process = Process(target=_send_result, args=(build, item, inherited, sender))
            with sender:
                process.start()
            started[process] = receiver
        results = [_receive(receiver) for receiver in started.values()]
    except BaseException:
        for process in started:
            process.terminate()
        raise
    finally:
        for process, receiver in started.items():
            process.join()
            receiver.close()
    for result in results:
        if isinstance(result, util.ParallelFailure):
            raise result
    return results


def _send_result(build: _Build, item: Any, inherited: tuple[Any, Any], sender: Connection) -> None:
    util._init_global_locks(*inherited)
    try:
        sender.send(build(item))
    except util.ParallelFailure as failure:
        sender.send(failure)


def _receive(receiver: Connection) -> Any:
    try:
        return receiver.recv()
    except EOFError:
        raise util.UserError(
            "a build's process ended with no result, perhaps for lack of memory; "
            "leave out --parallel to build one at a time"
        ) from None
