"""Run a user's file, or unpickle their functions. Only workers do this."""

import base64
import linecache
import os
import pickle
import random
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.user_code import Place, UserCode, without_compiler
from arraybench.errors import InputError, suggestion
from arraybench.user.declare import declaration_of, declared_copy
from arraybench.user.inputs import seed_everything
from arraybench.user.source import Source


def load(source: Source) -> dict[str, FunctionType]:
    """Load the functions to compare, and return them by name."""
    for file, text in source.texts.items():
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    from_disk = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if loader.path not in source.texts:
            return from_disk(loader, name)
        return compile(source.texts[loader.path], loader.path, "exec", dont_inherit=True)

    # For the worker's whole life, since a function can import a helper when it is called.
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    # A script that ends in plt.show() would wait for its window to be closed.
    os.environ["MPLBACKEND"] = "Agg"
    # Constants that are drawn at random must be the same in every worker.
    seed_everything(0)
    with patch.object(np.random.bit_generator, "randbits", random.getrandbits, create=True):
        return {name: declared_copy(each) for name, each in _functions(source).items()}


def _functions(source: Source) -> dict[str, Function]:
    try:
        if source.pickled:
            sys.path += [folder for folder in source.search_path if folder not in sys.path]
            return dict(pickle.loads(base64.b64decode(source.pickled)))
        module = _run(Path(source.path or ""), source.texts[source.path or ""])
    except SyntaxError as error:
        line = Place(error.filename or source.label, error.lineno or 1)
        raise InputError(f"{line} is not valid Python: {error.msg}; correct it") from error
    except SystemExit as error:
        raise InputError(
            f"{UserCode().last_place(error) or source.label} ends the program when it is imported; "
            'put the script\'s own work under `if __name__ == "__main__":`'
        ) from error
    except Exception as error:
        place = UserCode().last_place(error) or source.label
        if isinstance(error, InputError):
            raise InputError(f"{place}: {error}") from error
        raise InputError(
            f"{place} raised {type(error).__name__}: {error}; the file must be importable here, "
            'so correct that or move it under `if __name__ == "__main__":`'
        ) from error
    return _chosen(module, source)


def _run(path: Path, text: str) -> ModuleType:
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    # Its own folder as for a script, and its package's as for relative imports.
    sys.path[:0] = dict.fromkeys(map(str, (path.parent, root)))
    sys.argv = [str(path)]
    package = ".".join(parts if path.stem == "__init__" else parts[:-1])
    name = ".".join(parts)
    if not package and _is_taken(name, path):
        name = "_compared"
    module = ModuleType(name)
    module.__file__, module.__package__ = str(path), package
    if path.stem == "__init__":
        module.__path__ = [str(path.parent)]
    elif package:
        import_module(package)
    sys.modules[name] = module
    exec(compile(text, str(path), "exec", dont_inherit=True), vars(module))
    return module


def _is_taken(name: str, path: Path) -> bool:
    if not name.isidentifier() or name in sys.modules:
        return True
    spec = find_spec(name)
    return spec is None or spec.origin != str(path)


def _chosen(module: ModuleType, source: Source) -> dict[str, Function]:
    names = vars(module)
    declared = {name: value for name, value in names.items() if declaration_of(value)}
    own = {n: v for n, v in names.items() if _is_defined_in(v, module) and not n.startswith("_")}
    choices = ", ".join({**declared, **own}) or "none: it defines no function"
    if source.function:
        if source.function in names:
            return {source.function: names[source.function]}
        hint = suggestion(source.function, [*declared, *own])
        raise InputError(f"{source.label} has no {source.function}; {hint}choose from {choices}")
    if declared:
        # A kernel that has several names is measured once, under the first.
        first_names = {id(value): name for name, value in reversed(declared.items())}
        return {name: value for name, value in declared.items() if first_names[id(value)] == name}
    own.pop("main", None)
    if len(own) == 1:
        return own
    raise InputError(
        f"{source.label} declares no @kernel; name a function, as in {source.label}:NAME, "
        f"from {choices}"
    )


def _is_defined_in(value: Any, module: ModuleType) -> bool:
    function = without_compiler(value)
    return isinstance(function, FunctionType) and function.__module__ == module.__name__
