"""Load the functions that a user has named. Only workers do this."""

import base64
import os
import pickle
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.user_code import Place, UserCode, without_compiler
from arraybench.errors import InputError, suggestion
from arraybench.user.callables import Callee, callee_of, with_its_object
from arraybench.user.captured import load_captures
from arraybench.user.declare import declaration_of
from arraybench.user.given import Given
from arraybench.user.importing import Importer
from arraybench.user.inputs import seeded
from arraybench.user.source import Source
from arraybench.user.targets import Target

_MOST_CHOICES = 20
# Constants that are drawn at random must be the same in every worker, and in every variant.
_CONSTANTS_SEED = 0


@dataclass(frozen=True)
class Loaded:
    """A function to compare, with the name that it has in its target."""

    callee: Callee
    target: Target
    name: str
    # Its arguments, if they were captured from a script.
    given: Given | None = None

    @property
    def as_typed(self) -> str | None:
        """Return the word that names it on a command line, if one can."""
        return (
            f"{self.target.label}:{self.name}" if self.target.path or self.target.module else None
        )


def load(source: Source) -> dict[str, Loaded]:
    """Load the functions to compare, and return each under a name of its own."""
    importer = Importer(source.texts, source.folder)
    sys.path += [folder for folder in source.search_path if folder not in sys.path]
    # A script that ends in plt.show() would wait for its window to be closed.
    os.environ["MPLBACKEND"] = "Agg"
    with _running(source.targets[0]):
        sent = pickle.loads(base64.b64decode(source.pickled)) if source.pickled else {}
    loaded = []
    for position, target in enumerate(source.targets):
        if position in sent:
            loaded.append(Loaded(sent[position], target, target.name or ""))
            continue
        if files := source.captures.get(target.name or ""):
            with _running(target):
                callee, given = load_captures(dict(files), target.name in source.counting)
            loaded.append(Loaded(callee, target, target.name or "", given))
            continue
        with _running(target):
            module = importer.module_of(target)
        with seeded(_CONSTANTS_SEED):
            for name, (owner, value) in _chosen(module, target).items():
                function = with_its_object(value, bool(source.args), owner)
                loaded.append(Loaded(callee_of(function), target, name))
    return _by_name(loaded)


@contextmanager
def _running(target: Target) -> Iterator[None]:
    """Turn whatever a target raises while it is imported into an `InputError`."""
    try:
        with seeded(_CONSTANTS_SEED):
            yield
    except SyntaxError as error:
        line = Place(error.filename or target.label, error.lineno or 1)
        raise InputError(f"{line} is not valid Python: {error.msg}; correct it") from error
    except SystemExit as error:
        raise InputError(
            f"{UserCode().last_place(error) or target.label} ends the program when it is imported; "
            'put the script\'s own work under `if __name__ == "__main__":`'
        ) from error
    except Exception as error:
        place = UserCode().last_place(error) or target.label
        if isinstance(error, InputError):
            raise InputError(f"{place}: {error}") from error
        if isinstance(error, ModuleNotFoundError) and f"{target.module}.".startswith(
            f"{error.name}."
        ):
            raise _no_module(target, error.name or "") from error
        raise InputError(
            f"{place} raised {type(error).__name__}: {error}; the file must be importable here, "
            'so correct that or move it under `if __name__ == "__main__":`'
        ) from error


def _no_module(target: Target, missing: str) -> InputError:
    parent, _, name = missing.rpartition(".")
    if hasattr(sys.modules.get(parent), name):
        rest = ".".join(filter(None, [target.label.removeprefix(f"{parent}."), target.attribute]))
        return InputError(f"{missing} is no module; write {parent}:{rest}")
    return InputError(
        f"there is no file {target.label} here, and no module {missing} is installed; "
        "check the name, or install its package beside arraybench"
    )


def _chosen(module: ModuleType, target: Target) -> dict[str, tuple[type | None, Any]]:
    """Find a target's functions by name, each with the class through which it was named."""
    names = vars(module)
    declared = {name: value for name, value in names.items() if declaration_of(value)}
    own = {n: v for n, v in names.items() if _is_defined_in(v, module) and not n.startswith("_")}
    if target.attribute:
        return {target.attribute: _attribute(module, target, [*{**declared, **own}])}
    if declared:
        # A kernel that has several names is measured once, under the first.
        first_names = {id(value): name for name, value in reversed(declared.items())}
        return {n: (None, value) for n, value in declared.items() if first_names[id(value)] == n}
    own.pop("main", None)
    # A cached or vectorized function beside a plain one is its helper.
    plain = {n: v for n, v in own.items() if isinstance(without_compiler(v), FunctionType)}
    functions = plain or own
    if len(functions) == 1:
        return {name: (None, value) for name, value in functions.items()}
    raise InputError(
        f"{target.label} declares no @kernel; name a function, as in {target.label}:NAME"
        + (f", from {', '.join(own)}" if own else f" or {target.label}:OBJECT.METHOD")
    )


def _attribute(module: ModuleType, target: Target, functions: list[str]) -> tuple[type | None, Any]:
    owner: Any = None
    value: Any = module
    where = target.label
    for name in (target.attribute or "").split("."):
        try:
            owner, value = value, getattr(value, name)
        except AttributeError:
            public = [each for each in dir(value) if not each.startswith("_")]
            methods = [each for each in public if callable(getattr(type(value), each, None))]
            choices = (
                functions if value is module else public if isinstance(value, type) else methods
            )
            is_short = 0 < len(choices) <= _MOST_CHOICES
            listed = f"choose from {', '.join(choices)}" if is_short else "check the name"
            raise InputError(f"{where} has no {name}; {suggestion(name, public)}{listed}") from None
        where = f"{where}{':' if owner is module else '.'}{name}"
    return owner if isinstance(owner, type) else None, value


def _is_defined_in(value: Any, module: ModuleType) -> bool:
    """Tell whether a value is a function of this module's, under any decorator."""
    function = without_compiler(value)
    if isinstance(value, np.vectorize):
        function = value.pyfunc
    elif callable(value) and not isinstance(function, FunctionType | type):
        function = getattr(value, "__dict__", {}).get("__wrapped__")
    return isinstance(function, FunctionType) and function.__module__ == module.__name__


def _by_name(loaded: list[Loaded]) -> dict[str, Loaded]:
    """Tell functions of one name apart by their files or modules, or else by a number."""
    places = Counter((e.target.path or e.target.module, e.name, e.target.name) for e in loaded)
    for (place, name, _), times in places.items():
        if place and times > 1:
            raise InputError(f"{name} is named twice; name each function once")

    def spellings(each: Loaded) -> list[str]:
        if each.target.name:
            return [each.target.name] * 3
        whole = each.target.label.removesuffix(".py").replace("/", ".")
        last = Path(each.target.path).stem if each.target.path else whole
        return [each.name, f"{last}.{each.name}", f"{whole}.{each.name}"]

    counts = [Counter(level) for level in zip(*map(spellings, loaded), strict=True)]
    named: dict[str, Loaded] = {}
    for each in loaded:
        own = spellings(each)
        name = next((n for n, count in zip(own, counts, strict=True) if count[n] == 1), own[0])
        numbered = (f"{name}#{number}" for number in range(2, len(loaded) + 2))
        named[name if name not in named else next(n for n in numbered if n not in named)] = each
    return named
