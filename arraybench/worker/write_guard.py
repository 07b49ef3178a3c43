"""Keep the replay of a script's functions from changing the user's files.

A function that wrote anything in the script is never replayed. But a compiler also runs the
branches that the script did not take.
"""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path
from traceback import walk_stack
from typing import Any

from arraybench.adapter.user_code import UserCode

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Audit events, with the number of their first arguments that are paths.
_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"), 1),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "sqlite3.connect"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2),
}
# No hook would see what another program writes.
_STARTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec")


def guard_files(own_folder: Path) -> None:
    """Work in the run's private folder, and refuse the user's code any write outside it."""
    os.chdir(own_folder)
    os.environ["TMPDIR"] = tempfile.tempdir = str(own_folder)
    allowed = [each.resolve() for each in (own_folder, Path(os.devnull))]

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS and _is_asked_by_the_user():
            raise PermissionError("a replay may not start a program")
        count = bool(arguments[2] & _WRITES) if event == "open" else _CHANGES.get(event, 0)
        for given in arguments[:count]:
            if isinstance(given, int):
                continue
            path = Path(os.fsdecode(given)).resolve()
            does_nothing = event == "os.mkdir" and path.is_dir()
            is_allowed = does_nothing or any(map(path.is_relative_to, allowed))
            if not is_allowed and any(UserCode().runs_in(frame) for frame, _ in walk_stack(None)):
                raise PermissionError(f"a replay may not change {path.name}")

    # Its first call imports a module, and must not be entered again from the hook.
    sysconfig.get_paths()
    sys.addaudithook(on_event)


def _is_asked_by_the_user() -> bool:
    """Tell whether no library is behind an event, since one may start its own compiler."""
    for frame, _ in walk_stack(sys._getframe(2)):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in sys.stdlib_module_names:
            return UserCode().runs_in(frame)
    return False
