"""Start a script or a module as `python` does, with no trace of this program in its way."""

import builtins
import os
import runpy
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType

from arraybench.script_protocol import RunScript


def run_as_main(request: RunScript) -> None:
    """Run the script as the module `__main__`."""
    name, *arguments = request.argv
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __annotations__={}, __cached__=None)
    if request.is_module:
        sys.argv = ["-m", *arguments]
        _search_first(Path.cwd())
        # Python itself calls this. `run_module` would take `__main__` away before exit handlers.
        runpy._run_module_as_main(name)  # type: ignore[attr-defined]
        return
    sys.argv = [name, *arguments]
    path = os.path.join(Path.cwd(), name)  # noqa: PTH118, since Python keeps a "./" in `__file__`
    _search_first(Path(path).resolve().parent)
    loader = SourceFileLoader("__main__", path)
    vars(module).update(__file__=path, __loader__=loader)
    exec(loader.get_code("__main__") or "", vars(module))


def _search_first(folder: Path) -> None:
    """Put a folder first on the path, and let its modules hide those that only we have imported."""
    sys.path.insert(0, str(folder))
    names = list(sys.modules)
    ours = names[names.index("runpy") + 1 :]
    for package in {name for name in ours if "." not in name} - {"__main__", "arraybench"}:
        found = PathFinder.find_spec(package, [str(folder)])
        if found and found.origin not in (None, getattr(sys.modules[package], "__file__", None)):
            for name in (name for name in ours if name.partition(".")[0] == package):
                del sys.modules[name]


def is_missing_module(error: BaseException) -> bool:
    """Tell whether an error is the exit with which Python answers a bad name after `-m`."""
    return isinstance(error, SystemExit) and type(error.__context__).__module__ == "runpy"


def without_our_frames(error: BaseException) -> TracebackType | None:
    """Return the traceback that plain Python would show."""
    # Python leaves out its import system only where no hook of ours is in between.
    hidden = {"arraybench", *(["importlib"] if isinstance(error, SyntaxError) else [])}
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    for each in reversed(entries):
        if each.tb_frame.f_globals.get("__name__", "").partition(".")[0] not in hidden:
            each.tb_next, entry = entry, each
    return entry
