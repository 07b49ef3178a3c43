"""Where a user's functions come from, in a form that a worker can load."""

import base64
import io
import json
import linecache
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pickle import PicklingError
from typing import Any

import msgspec

from arraybench.adapter.base import Function
from arraybench.errors import InputError
from arraybench.kernels.model import Trial
from arraybench.results.model import FROM_PYTHON
from arraybench.user.callables import callee_of, with_its_object
from arraybench.user.data_files import with_files_apart
from arraybench.user.parameters import Parameters
from arraybench.user.pickling import FunctionPickler
from arraybench.user.targets import Target, read_target


@dataclass(frozen=True)
class Source:
    """A user's functions, as files, modules or a pickle, and what to pass to them.

    It holds the code itself, so that an edit during the run cannot reach a later round.
    """

    targets: list[Target]
    args: list[str] = field(default_factory=list)
    # The functions are variants of the first.
    variants: bool = False
    parameters: Parameters = field(default_factory=dict)
    # The dtypes that the run asks for, which can decide those of shapes and of data.
    dtypes: list[str] = field(default_factory=list)
    # Where relative paths start, and the run's folder for its copies of data files.
    folder: str = "."
    copies: str | None = None
    # Functions from a running program, by their position among the targets, and its search path.
    pickled: str | None = None
    search_path: list[str] = field(default_factory=list)
    # The text of the user's files and of a notebook's cells, by path.
    texts: dict[str, str] = field(default_factory=dict)
    # What the first trial found out about each kernel, once it has run.
    trials: dict[str, Trial] = field(default_factory=dict)
    # For functions of a script, by their names: the size and the file of each captured call.
    captures: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    # Those of them that get too many different integers to compile for each.
    counting: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        """Return the name for reports, which reveals nothing of the machine."""
        return self.targets[0].label

    @property
    def public_args(self) -> list[str]:
        """Return `--args` for the record, without the folders of data files."""
        return list(map(str, with_files_apart(self.args)))

    def save(self, folder: Path) -> Path:
        """Write the source as JSON into `folder` for the workers, and return the file's path."""
        path = folder / "source.json"
        path.write_text(json.dumps(msgspec.to_builtins(self)), encoding="utf-8")
        return path

    @classmethod
    def read(cls, path: Path) -> "Source":
        """Read a source that `save` wrote."""
        fields = json.loads(path.read_text(encoding="utf-8"))
        return cls(**fields | {"targets": [Target(**each) for each in fields["targets"]]})


def from_file(target: str, args: Iterable[str] = (), root: Path | None = None) -> Source:
    """Read one target, such as FILE.py:FUNCTION, relative to `root` or the current folder."""
    return from_targets([(None, target)], args, root)


def from_targets(
    given: Iterable[tuple[str | None, Any]], args: Iterable[str] = (), root: Path | None = None
) -> Source:
    """Gather targets as they are typed, and callables of this program. Each may have a name."""
    root = (root or Path.cwd()).resolve()
    texts: dict[str, str] = {}
    targets, functions = [], {}
    for position, (name, each) in enumerate(given):
        if isinstance(each, str | os.PathLike):
            target, text = read_target(os.fspath(each), root)
            targets.append(replace(target, name=name))
            texts |= text
        else:
            targets.append(Target(FROM_PYTHON, name=name or name_of(each)))
            functions[position] = each
    source = Source(targets, list(args), folder=str(root), texts=texts)
    return _with_functions(source, functions) if functions else source


def name_of(function: Any) -> str:
    """Return the name of a callable: its own, that of a partial's function, or its class's."""
    if not hasattr(function, "__name__") and hasattr(function, "func"):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _with_functions(source: Source, functions: Mapping[int, Function]) -> Source:
    """Pickle functions of the running program, with the text of any notebook cells."""
    # Each holds a copy, which has no importable name and so is pickled by value.
    callees = {
        position: callee_of(with_its_object(each, bool(source.args)))
        for position, each in functions.items()
    }
    pickled = io.BytesIO()
    try:
        FunctionPickler(pickled).dump(callees)
    except (PicklingError, TypeError) as error:
        raise InputError(
            f"the function cannot be sent to a worker process ({error}); "
            "keep open files, locks and the like out of the names that it uses"
        ) from error
    # An entry with no modification time is text that is not on disk, such as a notebook's cell.
    entries = (each for each in linecache.cache.items() if len(each[1]) == 4)
    cells = {file: "".join(entry[2]) for file, entry in entries if entry[1] is None}  # type: ignore[misc]
    return replace(
        source, pickled=base64.b64encode(pickled.getvalue()).decode(), texts=cells | source.texts
    )
