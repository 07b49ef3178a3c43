"""A process that cleans up after its parent, however that ends.

It is run by its path, to start quickly. Each line of its input is `[is_held, what]`, where `what`
is a process id, negative for a group, or a folder. The input ends when the parent does. A thread in
the worker could not do this job, as a kernel may hang while it holds the GIL.
"""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress


def kill(process: int) -> None:
    """Kill a process, or a process group if the id is negative, unless it has already ended."""
    with suppress(OSError):  # it has ended
        if sys.platform == "win32":
            os.kill(abs(process), signal.SIGTERM)
        else:
            os.kill(process, signal.SIGKILL)


def main() -> None:
    """Read the input until it ends, then kill the processes and delete the folders still held."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    held: set[int | str] = set()
    for is_held, what in map(json.loads, sys.stdin):
        (held.add if is_held else held.discard)(what)
    for process in (what for what in held if isinstance(what, int)):
        kill(process)
    # Twice, since a process that was being killed may have written another file.
    for folder in 2 * [what for what in held if isinstance(what, str)]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
