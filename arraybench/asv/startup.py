"""Keep a process that measures a commit from importing any other version of the repository's code.

This file is copied to `sitecustomize.py` on the process's path, so Python runs it at start-up, also
in workers and in asv's own benchmarks. It imports only the standard library.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

SETTINGS = "checkout.json"
# Names the folder of ordinary benchmarks, which asv always takes from the working tree.
SUITE_VARIABLE = "ARRAYBENCH_SUITE"
# Names a file in which to list what is opened. That slows Python, so no timed process sets it.
OPENED_VARIABLE = "ARRAYBENCH_OPENED"
_LIBRARY_MARKS = ("*.dist-info", "pyvenv.cfg", "conda-meta", ".git")


def committed_copy(file: Path, tree: Path, checkout: Path) -> Path | None:
    """Return the commit's version of a file or folder of the working tree, if it has one."""
    copy = (checkout / file.relative_to(tree)).resolve()
    return copy if copy.exists() and copy.is_relative_to(checkout) else None


@cache
def holds_libraries(folder: Path, tree: Path) -> bool:
    """Tell whether a folder of the working tree is in an environment or in another repository."""
    if folder == tree:
        return False
    is_marked = any(any(folder.glob(mark)) for mark in _LIBRARY_MARKS)
    return is_marked or folder == Path(sys.base_prefix) or holds_libraries(folder.parent, tree)


class _CommitFinder:
    """Finds modules as the other finders do, and swaps the working tree's for the commit's."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._checkout = Path(settings["checkout"])
        self._tree = Path(settings["tree"] or self._checkout)
        # By module: the folder of the repository that it can be imported from.
        self._tracked: dict[str, str] = settings["modules"]
        accepted = filter(None, (settings["environment"], os.environ.get(SUITE_VARIABLE)))
        self._accepted = [Path(folder).resolve() for folder in accepted]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Return the spec of a module, or of the commit's version of it."""
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and spec.has_location and (copy := self.replacement(name, Path(spec.origin or ""))):
            return spec_from_file_location(name, copy)
        return spec

    def replacement(self, name: str, file: Path) -> Path | None:
        """Return the file to load a module from, or None if `file` itself is right."""
        file = file.resolve() if file.is_symlink() else _resolved(file.parent) / file.name
        if any(_is_within(file.parent, folder) for folder in self._accepted):
            return None
        if _is_within(file.parent, self._tree):
            if copy := committed_copy(file, self._tree, self._checkout):
                return copy
            if not holds_libraries(file.parent, self._tree):
                where = file.relative_to(self._tree)
                raise ModuleNotFoundError(f"{where} is not in this commit", name=name)
        if name in self._tracked:
            _stop(
                f"{name} would be imported from a copy outside the commit being measured. "
                f"Start asv at the repository's root with PYTHONPATH={self._tracked[name]}"
            )
        return None

    def check_loaded(self) -> None:
        """Refuse the repository's modules that a .pth file has imported before this one."""
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__file__", None)
            with suppress(ModuleNotFoundError):  # it is not tracked
                if file and self.replacement(name, Path(file)):
                    _stop(
                        f"{name} is imported from the working tree when Python starts. "
                        "Remove that import from the environment's .pth files"
                    )


# Importing a library asks about a thousand files, and its time is recorded.
_resolved = cache(Path.resolve)
_is_within = cache(Path.is_relative_to)


def _stop(reason: str) -> None:
    """End the process, since code that caught an exception would go on and be measured."""
    print(reason, file=sys.stderr, flush=True)
    os._exit(1)


def _list_opened(listing: str) -> None:
    """Append a line for each file that is opened or run, which also says whether it is code."""
    descriptor = os.open(listing, os.O_WRONLY | os.O_APPEND)

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "exec", "ctypes.dlopen"):
            with suppress(TypeError, ValueError, OSError):  # it is no path
                file = os.fsdecode(getattr(arguments[0], "co_filename", arguments[0]))
                line = json.dumps([os.path.realpath(file), event != "open"])
                os.write(descriptor, f"{line}\n".encode())

    sys.addaudithook(note)


def _start(folder: Path) -> None:
    # The installation may have a sitecustomize of its own, which this one hides.
    hidden = PathFinder.find_spec(__name__, [each for each in sys.path if Path(each) != folder])
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))
    finder = _CommitFinder(json.loads((folder / SETTINGS).read_bytes()))
    finder.check_loaded()
    sys.meta_path.insert(0, finder)
    if listing := os.environ.get(OPENED_VARIABLE):
        _list_opened(listing)


if __name__ == "sitecustomize":
    _start(Path(__file__).parent)
