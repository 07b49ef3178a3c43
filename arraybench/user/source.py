"""Where a user's functions come from, in a form that a worker can load."""

import base64
import io
import json
import linecache
import marshal
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from importlib.util import decode_source
from pathlib import Path
from pickle import PicklingError
from types import CodeType
from typing import Any

import cloudpickle

from arraybench.adapter.base import Function
from arraybench.errors import InputError
from arraybench.kernels.model import Trial
from arraybench.results.model import FROM_PYTHON
from arraybench.user.declare import declared_copy


@dataclass(frozen=True)
class Source:
    """A user's functions and `--args`, as a file or as a pickle.

    It holds the code itself, so that an edit during the run cannot reach a later round.
    """

    # The name for reports: a path that reveals nothing of the machine.
    label: str
    args: list[str] = field(default_factory=list)
    # A file, and the function in it that was named.
    path: str | None = None
    function: str | None = None
    # Or functions from a running program, with its search path.
    pickled: str | None = None
    search_path: list[str] = field(default_factory=list)
    # The text of the user's files and of a notebook's cells, by path.
    texts: dict[str, str] = field(default_factory=dict)
    # What the first trial found out about each function, once it has run.
    trials: dict[str, Trial] = field(default_factory=dict)

    def save(self, folder: Path) -> Path:
        """Write the source as JSON into `folder` for the workers, and return the file's path."""
        path = folder / "source.json"
        path.write_text(json.dumps(asdict(self)), encoding="utf-8")
        return path

    @classmethod
    def read(cls, path: Path) -> "Source":
        """Read a source that `save` wrote."""
        return cls(**json.loads(path.read_text(encoding="utf-8")))


def from_file(target: str, args: Iterable[str] = (), root: Path | None = None) -> Source:
    """Read `target`, FILE.py or FILE.py:FUNCTION, relative to `root` or the current folder."""
    name, colon, function = target.strip().rpartition(":")
    function = function.strip().removesuffix("()")
    if not colon or (function and not function.isidentifier()):
        name, function = target.strip(), ""
    root = (root or Path.cwd()).resolve()
    path = root / Path(name.rstrip(":")).expanduser()
    if not path.exists() and not path.suffix and path.with_suffix(".py").is_file():
        path = path.with_suffix(".py")
    if path.suffix == ".ipynb":
        raise InputError(f"{name} is a notebook; call arraybench.compare(function) in a cell of it")
    try:
        text = decode_source(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"cannot read {name}: {error.strerror}; name a Python file, as in mine.py:function"
        ) from error
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not Python source in UTF-8; save it as UTF-8") from error
    path = path.resolve()
    label = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return Source(label, list(args), str(path), function or None, texts={str(path): text})


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """Pickle code with `marshal`, since cloudpickle drops the file name that finds its text."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def from_functions(functions: Mapping[str, Function], args: Iterable[str] = ()) -> Source:
    """Pickle functions of the running program, with the text of any notebook cells."""
    pickled = io.BytesIO()
    try:
        # A copy has no importable name, so it is pickled by value and not read from disk.
        _Pickler(pickled).dump({name: declared_copy(each) for name, each in functions.items()})
    except (PicklingError, TypeError) as error:
        raise InputError(
            f"the function cannot be sent to a worker process ({error}); "
            "keep open files, locks and the like out of the names that it uses"
        ) from error
    # An entry with no modification time is text that is not on disk, such as a notebook's cell.
    entries = (each for each in linecache.cache.items() if len(each[1]) == 4)
    return Source(
        FROM_PYTHON,
        list(args),
        pickled=base64.b64encode(pickled.getvalue()).decode(),
        search_path=[str(Path(folder).resolve()) for folder in sys.path],
        texts={file: "".join(entry[2]) for file, entry in entries if entry[1] is None},  # type: ignore[misc]
    )
