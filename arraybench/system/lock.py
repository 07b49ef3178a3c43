"""Allow one run at a time on a machine, since two would slow each other."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from arraybench.errors import InputError

_VARIABLE = "ARRAYBENCH_LOCK"
# Poll rarely, so as not to disturb the other run's timing.
_POLL_S = 0.5
IN_A_WORKER = "ARRAYBENCH_IN_A_WORKER"


@contextmanager
def machine_lock() -> Iterator[None]:
    """Hold the machine's lock inside the block, first waiting for any other run to finish.

    The system frees the lock when its holder ends, so a killed run leaves no stale lock.
    """
    if IN_A_WORKER in os.environ:
        raise InputError(
            'a run cannot start inside another; move the call under `if __name__ == "__main__":`'
        )
    path = _lock_path()
    lock = FileLock(path, mode=0o666)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            notice = f"Waiting: another run is timing on this machine, and holds {path}"
            print(notice, file=sys.stderr, flush=True)
            lock.acquire(poll_interval=_POLL_S)
    except OSError as error:
        raise InputError(
            f"cannot lock {path}: {error.strerror}; name a file you may write in {_VARIABLE}"
        ) from error
    try:
        yield
    finally:
        lock.release()


def _lock_path() -> Path:
    if named := os.environ.get(_VARIABLE, "").strip():
        return Path(named).expanduser()
    # Not TMPDIR, which differs between users and between a scheduler's jobs.
    is_shared = os.name == "posix" and os.access("/tmp", os.W_OK)
    return Path("/tmp" if is_shared else tempfile.gettempdir(), "arraybench.lock")
