"""Keep the replay of a script's functions from changing the user's files.

A function that wrote anything in the script is never replayed. But a compiler also runs the
branches that the script did not take.
"""

import os
import sys
import tempfile
from pathlib import Path
from traceback import walk_stack
from typing import Any

from arraybench.adapter.user_code import UserCode

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Audit events, with the number of their first arguments that are paths.
_CHANGES = {"os.remove": 1, "os.rmdir": 1, "os.mkdir": 1, "os.truncate": 1, "os.rename": 2}


def guard_files(own_folder: Path) -> None:
    """Work in the run's private folder, and refuse the user's code any write outside it."""
    os.chdir(own_folder)
    os.environ["TMPDIR"] = tempfile.tempdir = str(own_folder)
    allowed = [each.resolve() for each in (own_folder, Path(os.devnull))]

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        count = bool(arguments[2] & _WRITES) if event == "open" else _CHANGES.get(event, 0)
        for given in arguments[:count]:
            if isinstance(given, int):
                continue
            path = Path(os.fsdecode(given)).resolve()
            does_nothing = event == "os.mkdir" and path.is_dir()
            is_allowed = does_nothing or any(map(path.is_relative_to, allowed))
            if not is_allowed and any(UserCode().runs_in(frame) for frame, _ in walk_stack(None)):
                raise PermissionError(f"a replay may not change {path.name}")

    sys.addaudithook(on_event)
