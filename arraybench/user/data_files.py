"""Find the .npy and .npz files among the words of `--args`, and load their arrays."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arraybench.errors import InputError, cannot_write, first_line, suggestion
from arraybench.kernels.model import Array

_ENDING = re.compile(r"(?i)\.np[yz](?::(?P<member>[^\s,;]*))?(?=[\s,;]|$)")
_QUOTED = re.compile(r"""(?i)(?<![=\w])(["'])([^"']+\.np[yz](?::[^"']*)?)\1""")
_NAMED = re.compile(r"(?:([^\W\d]\w*)\s*=\s*)?(.*)", re.S)
# A word that is a shape or a scalar, and so no start of a path with spaces.
_NO_PATH = re.compile(r"[-+*/^x×.\dnN]+|True|False|[^/\\]*[,:][^/\\]*|\w+=(\w+|[-+*/^.\dn]+)")


class DataFile(NamedTuple):
    """An array in a file, and the parameter that it is for if that was named."""

    name: str | None
    path: str
    member: str | None

    @property
    def file_name(self) -> str:
        """Return the file's name without its folders, whichever slash they end in."""
        return re.split(r"[/\\]", self.path)[-1]

    def __str__(self) -> str:
        """Write it as a word of `--args` without its folders, since records get published."""
        return "=".join(filter(None, [self.name, self.file_name])) + (
            f":{self.member}" if self.member else ""
        )


def with_files_apart(words: Iterable[str]) -> Iterator[str | DataFile]:
    """Yield the files among the words, and the text between them."""
    for word in (_QUOTED.sub(r"\2", each) for each in words):
        start = 0
        for ending in _ENDING.finditer(word):
            before, text = _split_before_path(word[start : ending.start() + 4].lstrip(" ,;"))
            yield from filter(None, [before])
            name, path = (None, text) if _exists(text) else _name_and_path(text)
            yield DataFile(name, path, ending["member"] or None)
            start = ending.end()
        yield from filter(None, [word[start:].lstrip(" ,;") if start else word])


def _split_before_path(text: str) -> tuple[str, str]:
    """Split off any arguments before a path, which may itself have spaces."""
    words = list(re.finditer(r"\S+", text))
    starts = [each.start() for each in words]
    existing = (at for at in starts if _exists(text[at:]) or _exists(_name_and_path(text[at:])[1]))
    likely = (each.start() for each in words if not _NO_PATH.fullmatch(each[0]))
    start = next(existing, next(likely, starts[-1]))
    return text[:start].strip(), text[start:]


def _name_and_path(text: str) -> tuple[str | None, str]:
    found = _NAMED.fullmatch(text)
    assert found is not None
    return found[1], found[2]


def _exists(path: str) -> bool:
    return os.path.isfile(os.path.expanduser(path))  # noqa: PTH111, PTH113


@dataclass
class DataFiles:
    """Loads arrays without pickle, and notes the digest of each file."""

    # Where a relative path starts. The first that has the file is used.
    folders: list[Path] = field(default_factory=lambda: [Path()])
    # The run's copies of the files, so that an edit during the run cannot reach a later round.
    copies: Path | None = None
    # The copy of each file that was loaded, by the original's path.
    _read: dict[Path, Path] = field(default_factory=dict)
    _arrays: dict[DataFile, Array] = field(default_factory=dict)

    def load(self, file: DataFile) -> Array:
        """Return a file's array in this machine's byte order. It must not be written to."""
        if file not in self._arrays:
            self._arrays[file] = self._load(file)
        return self._arrays[file]

    def digests(self) -> list[tuple[str, str]]:
        """List the name and the SHA-256 digest of each file, in the order of first use."""
        return [(original.name, _digest(copy)) for original, copy in self._read.items()]

    def _load(self, file: DataFile) -> Array:
        path = self._copy_of(file)
        try:
            loaded: Any = np.load(path, allow_pickle=False)
            if not isinstance(loaded, np.ndarray):
                with loaded as members:
                    loaded = members[_member(file, members.files)]
            elif file.member:
                raise InputError(f"{file.path} holds one array; leave out ':{file.member}'")
        except InputError:
            raise
        except Exception as error:  # a damaged archive can raise nearly anything
            if "Object arrays" in str(error):
                raise InputError(
                    f"{file.path} holds Python objects, which only pickle could load, and pickle "
                    "can run code; save an array of numbers, or load it in @kernel(inputs=...)"
                ) from error
            cause = "" if "pickle" in str(error) else f" ({first_line(error).partition('. ')[0]})"
            raise InputError(
                f"{file.path} is not a whole file of NumPy's arrays{cause}; "
                "save it again with np.save or np.savez"
            ) from error
        if not isinstance(loaded, np.ndarray) or not loaded.size:
            raise InputError(f"{file} has no values; give an array that has some")
        return loaded.astype(loaded.dtype.newbyteorder("="), copy=False)

    def _copy_of(self, file: DataFile) -> Path:
        places = [(folder / Path(file.path).expanduser()).absolute() for folder in self.folders]
        copies = {place: self._place_of_copy(place) for place in places}
        path = next((place for place in places if copies[place].exists()), None)
        path = path or next(filter(Path.exists, places), places[0])
        if not copies[path].is_file():
            _copy(path, copies[path], file.path)
        return self._read.setdefault(path, copies[path])

    def _place_of_copy(self, path: Path) -> Path:
        return self.copies / hashlib.sha256(bytes(path)).hexdigest() if self.copies else path


def _copy(original: Path, copy: Path, typed: str) -> None:
    try:
        content = original.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {typed}: {error.strerror}; check the path") from error
    # A worker may be killed while it writes.
    unfinished = copy.with_suffix(".part")
    try:
        with content, unfinished.open("wb") as written:
            shutil.copyfileobj(content, written)
        unfinished.replace(copy)
    except OSError as error:
        raise cannot_write(f"a copy of {typed} in the temporary folder, TMPDIR", error) from error


def _digest(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _member(file: DataFile, members: list[str]) -> str:
    if (wanted := file.member or file.name) in members:
        return str(wanted)
    if len(members) == 1 and not file.member:
        return members[0]
    if not members:
        raise InputError(f"{file.path} holds no array; save it again with np.savez")
    choices = f"choose from {', '.join(members)}"
    if file.member:
        hint = suggestion(file.member, members)
        raise InputError(f"{file.path} has no array {file.member!r}; {hint}{choices}")
    raise InputError(
        f"{file.path} holds several arrays; name one, as in {file.path}:{members[0]}, and {choices}"
    )
