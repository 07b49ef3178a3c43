"""Notice a script's effects outside its process, which must not be repeated in a replay."""

import sys
from collections.abc import Callable
from contextlib import suppress
from traceback import walk_stack
from types import FrameType, FunctionType
from typing import Any

FILES, PRINTS = "reads or writes files", "prints"
_PROCESSES = "starts other processes"
# By Python's audit events.
_EFFECTS = {
    **dict.fromkeys(("open", "os.remove", "os.rename", "os.mkdir", "os.rmdir"), FILES),
    **dict.fromkeys(("os.listdir", "os.scandir", "os.chdir", "os.chmod", "os.truncate"), FILES),
    **dict.fromkeys(("os.link", "os.symlink", "os.utime", "sqlite3.connect"), FILES),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn"), _PROCESSES),
    **dict.fromkeys(
        ("_thread.start_new_thread", "_thread.start_joinable_thread"), "starts threads"
    ),
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), "uses the network"),
    "builtins.input": "asks for input",
}
# What these do on the way is no effect of the function that is running.
_INCIDENTAL = ("importlib", "warnings", "_py_warnings", "linecache")


def watch_effects(
    is_wanted: Callable[[str], bool],
    on_effect: Callable[[str], None],
    on_code_read: Callable[[FunctionType, FrameType], None],
) -> None:
    """Report each wanted effect, and each time that a function's code is about to be read."""

    def note(effect: str) -> None:
        if is_wanted(effect):
            modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(None))
            if not any(name.partition(".")[0] in _INCIDENTAL for name in modules):
                on_effect(effect)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EFFECTS:
            note(_EFFECTS[event])
        elif event == "object.__getattr__" and arguments[1] == "__code__":
            on_code_read(arguments[0], sys._getframe(1))

    def noting(write: Callable[[str], int]) -> Callable[[str], int]:
        def noted(text: str) -> int:
            note(PRINTS)
            return write(text)

        return noted

    sys.addaudithook(on_event)
    # Writing to an open file is no audit event. The streams stay the objects that they were.
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):  # it is closed
            stream.write = noting(stream.write)  # type: ignore[method-assign]
