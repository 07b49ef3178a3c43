"""Find the files that a user's functions depend on, so that an edit to any of them is noticed."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import decode_source, resolve_name
from pathlib import Path
from typing import Any

from arraybench.adapter.user_code import UserCode, is_installed

_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")


class Dependencies:
    """Watches which of the user's modules and data files this process uses from now on."""

    def __init__(self) -> None:
        self._modules = set(sys.modules)
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            path = str(Path(os.fsdecode(arguments[0])).absolute())
            (self._written if writes else self._read).add(path)

    def texts(self, known: dict[str, str]) -> dict[str, str]:
        """Return the text of each module that was imported, or that any function could import."""
        texts: dict[str, str] = {}
        waiting = [*self._module_files(), *((file, None) for file in known)]
        while waiting:
            file, package = waiting.pop(0)
            if file.endswith(".py") and file not in texts:
                with suppress(OSError, ValueError, SyntaxError):
                    texts[file] = known.get(file) or decode_source(Path(file).read_bytes())
                    waiting += _imported_by(texts[file], package)
        return texts

    def data_digests(self) -> dict[str, str]:
        """Return a hash of each compiled module of the user's, and each file that was only read."""
        digests = {}
        files = (self._read - self._written) | {file for file, _ in self._module_files()}
        for file in filter(_is_data, files):
            with suppress(OSError), Path(file).open("rb") as content:
                digests[file] = hashlib.file_digest(content, "sha256").hexdigest()
        return digests

    def _module_files(self) -> Iterator[tuple[str, str | None]]:
        new = map(sys.modules.get, sorted(set(sys.modules) - self._modules))
        for module in filter(UserCode().holds, new):
            if file := vars(module).get("__file__"):
                yield file, vars(module).get("__package__")


def _is_data(file: str) -> bool:
    path = Path(file)
    is_code = path.suffix == ".py" or "__pycache__" in path.parts
    is_metadata = path.parent.suffix == ".egg-info"
    is_system = file.startswith(_SYSTEM_FOLDERS) or not path.is_file() or is_installed(file)
    return not (is_code or is_metadata or is_system)


def _imported_by(text: str, package: str | None) -> Iterator[tuple[str, str]]:
    """Yield the file and the package of each of the user's modules that a text imports anywhere."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (found for each in node.names for found in _located(each.name))
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (found for n in node.names for found in _located(f"{base}.{n.name}"))


def _located(name: str) -> Iterator[tuple[str, str]]:
    """Find a module and its parents without running them, unless they are installed."""
    parts, folders = name.split("."), None
    for count, part in enumerate(parts if parts[0] != "arraybench" else (), 1):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return
        folders = list(spec.submodule_search_locations or [])
        if spec.origin:
            if is_installed(spec.origin):
                return
            yield spec.origin, ".".join(parts[: count if folders else count - 1])
