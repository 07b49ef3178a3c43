"""Run a user's file or import their module, with the run's own copy of each text."""

import ast
import linecache
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from arraybench.adapter.user_code import UserCode
from arraybench.errors import InputError
from arraybench.user.targets import Target


class Importer:
    """Imports targets. Files of different folders each get their own helpers of one name."""

    def __init__(self, texts: dict[str, str], folder: str) -> None:
        self._texts, self._folder = texts, folder
        self._modules: dict[str, ModuleType] = {}
        self._before = set(sys.modules)
        for file, text in texts.items():
            linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        from_disk = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> Any:
            if loader.path not in texts:
                return from_disk(loader, name)
            return compile(texts[loader.path], loader.path, "exec", dont_inherit=True)

        # For the worker's whole life, since a function can import a helper when it is called.
        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def module_of(self, target: Target) -> ModuleType:
        """Return a target's module, which is run only once."""
        key = target.path or target.label
        if key not in self._modules:
            self._modules[key] = self._run(Path(key)) if target.path else self._import(key)
        return self._modules[key]

    def _import(self, name: str) -> ModuleType:
        if self._folder not in sys.path:  # as under `python -m`
            sys.path.insert(0, self._folder)
        sys.argv = [name]
        return import_module(name)

    def _run(self, path: Path) -> ModuleType:
        root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            root, parts = root.parent, [root.name, *parts]
        # Its own folder as for a script, and its package's as for relative imports.
        folders = list(dict.fromkeys(map(str, (path.parent, root))))
        self._set_aside_others(folders)
        sys.path[:0] = folders
        sys.argv = [str(path)]
        package = ".".join(parts if path.stem == "__init__" else parts[:-1])
        name = ".".join(parts)
        if self._modules and getattr(sys.modules.get(name), "__file__", None) == str(path):
            return sys.modules[name]  # an earlier target has imported it
        if not package and _is_taken(name, path):
            name = "_compared" + "_" * len(self._modules)
        module = ModuleType(name)
        module.__file__, module.__package__ = str(path), package
        if path.stem == "__init__":
            module.__path__ = [str(path.parent)]
        elif package:
            import_module(package)
        sys.modules[name] = module
        exec(compile(self._texts[str(path)], str(path), "exec", dont_inherit=True), vars(module))
        return module

    def _set_aside_others(self, folders: list[str]) -> None:
        """Rename the user's modules so far that `folders` have another version of."""
        new = (name for name in list(sys.modules) if name not in self._before)
        own = {name: sys.modules[name] for name in new if UserCode().holds(sys.modules[name])}

        def has_two_versions(name: str) -> bool:
            specs = (PathFinder.find_spec(name.partition(".")[0], f) for f in (folders, sys.path))
            places = [s and (s.origin or list(s.submodule_search_locations or ())) for s in specs]
            return all(places) and places[0] != places[1]

        for name, module in own.items():
            file = vars(module).get("__file__") or ""
            for late in filter(has_two_versions, self._imported_in_functions(file, name)):
                raise InputError(
                    f"{Path(file).name} imports {late} inside a function, and the targets' folders "
                    f"each have their own {late}; move that import to the top of the file"
                )
            if has_two_versions(name):
                sys.modules[f"_variant{len(self._modules)}_{name}"] = sys.modules.pop(name)

    def _imported_in_functions(self, file: str, module: str) -> Iterator[str]:
        if not file.endswith(".py"):
            return
        tree = ast.parse(self._texts.get(file) or decode_source(Path(file).read_bytes()))
        functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
        for node in (inner for function in functions for inner in ast.walk(function)):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield module.partition(".")[0] if node.level else node.module or ""


def _is_taken(name: str, path: Path) -> bool:
    if not name.isidentifier() or name in sys.modules:
        return True
    spec = find_spec(name)
    return spec is None or spec.origin != str(path)
