"""The files between the parent and the process that runs a user's script.

Nothing here imports NumPy, since a script may set variables such as OMP_NUM_THREADS before it does.
"""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from arraybench.files import write_atomically
from arraybench.residency import LoggedCall
from arraybench.results.script import Check, ScriptProfile

REQUEST_FILE, REPLY_FILE = "request.json", "reply.json"
NO_SUCH_MODULE = "could not be found"
# A function with less of a script's time is not measured.
LEAST_MEASURED_SHARE = 0.03
_T = TypeVar("_T")


class Swap(msgspec.Struct):
    """A function that is to run on a backend, and what its measurement found out."""

    name: str
    path: str
    line: int
    backend: str
    dtype: str
    trial: dict[str, Any]
    calls: int


class RunScript(msgspec.Struct):
    """Asks for a script's profile, or with `swaps` for the check."""

    # The file or the module, and then the script's own arguments.
    argv: list[str]
    is_module: bool
    label: str
    capture_bytes: int = 0
    swaps: list[Swap] = []
    library: str = ""
    translates: bool = True


class Capture(msgspec.Struct):
    """A file with a function and the arguments of one of its calls."""

    path: str
    # The number of values in its largest array, and hashes of what its arguments are like.
    size: int
    types: int
    shapes: int
    signature: int
    # The usual time of a call of its size. It is None until the call has ended.
    seconds: float | None = None


class Definition(msgspec.Struct):
    """Where a function is, and its captured calls that have its commonest types."""

    path: str
    captures: list[Capture]


class Observed(msgspec.Struct):
    """What a script has shown so far. A function's `reason` says why not to replay it."""

    profile: ScriptProfile
    definitions: dict[str, Definition]
    calls: list[LoggedCall]
    # The text of each of the user's files by path, and where the script looks for modules.
    texts: dict[str, str]
    search_path: list[str]
    # On the monotonic clock, once the script has ended. What follows is Python's own shutdown.
    ended_at: float | None = None


class Checked(msgspec.Struct):
    """What the check has found so far."""

    check: Check
    ended_at: float | None = None


def write(path: Path, message: msgspec.Struct) -> None:
    """Replace a file with a message."""
    # msgspec's own JSON would refuse the lone surrogates of a path that is not UTF-8.
    write_atomically(path, json.dumps(msgspec.to_builtins(message)).encode())


def read(path: Path, kind: type[_T]) -> _T:
    """Read a message of a known type."""
    return msgspec.convert(json.loads(path.read_bytes()), kind)
