"""A process that clears up after its parent, however that ends. Run by its path, to start quickly.

Each line of its input is `[is_held, what]`: a process id, negative for a group, or a folder. The
input ends when the parent does. A worker's own thread could not do this, as a kernel may hang with
the GIL.
"""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress


def kill(process: int) -> None:
    with suppress(OSError):  # it has ended
        if sys.platform == "win32":
            os.kill(abs(process), signal.SIGTERM)
        else:
            os.kill(process, signal.SIGKILL)


def main() -> None:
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
