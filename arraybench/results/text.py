"""Read a record's text, however an editor saved it, within limits on its size."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from arraybench.errors import InputError

MOST_BYTES = 256_000_000
LONGEST_LINE = 1_000_000
DEEPEST = 16

HEADER = re.compile(r'\s*+\{.*?"type":\s*+"run"')
_HEAD_BYTES = 2**18
# One that never closes runs to the end, so that no text is searched twice.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
# A file name that is not UTF-8 leaves a lone surrogate, which msgspec refuses. It is read as text.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]))")
_BRACKET = re.compile(r"[][{}]")
_ALL_BUT_OPENINGS = bytes(set(range(256)) - set(b"[{\n"))


def is_record(path: Path) -> bool:
    """Tell whether a file starts as a run record does."""
    with path.open("rb") as file:
        return _starts_a_record(file.read(_HEAD_BYTES))


def read_text(path: Path, length: int | None = None) -> str:
    """Read a record's text, up to `length` bytes if that is given.

    A foreign or oversized file is refused before it is read whole.
    """
    try:
        with path.open("rb") as file:
            data = file.read(_HEAD_BYTES)
            if not _starts_a_record(data):
                raise foreign(path)
            if (size := path.stat().st_size) <= MOST_BYTES:
                # A pipe has no size.
                data += file.read(size or MOST_BYTES)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    if max(size, len(data)) > MOST_BYTES:
        raise InputError(
            f"{path} is over the limit of {MOST_BYTES // 10**6} MB for a record; "
            "keep each run in a file of its own"
        )
    try:
        text = _decoded(data[:length])
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is damaged at byte {error.start:,}; restore the file or run again"
        ) from error
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda found: "\\" + found[0] if found[1] else found[0], text)


def foreign(path: Path) -> InputError:
    """Make the error for a file that is no run record."""
    return InputError(f"{path} is not a run record; name a .jsonl file that arraybench wrote")


def excesses(text: str, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the number of each of a text's lines that exceeds a limit, and that limit."""
    # Counting the brackets of all lines at once takes a third of the time.
    openings = text.encode(errors="replace").translate(None, _ALL_BUT_OPENINGS).split(b"\n")
    has_long_lines = max(map(len, lines)) > LONGEST_LINE
    for index in [i for i, each in enumerate(openings) if len(each) > DEEPEST or has_long_lines]:
        line = lines[index]
        # A power cut can leave a long tail of zeros.
        if (excess := _excess_of(line)) and line.strip() and line.strip("\0"):
            yield index + 1, excess


def _excess_of(line: str) -> str | None:
    if len(line) > LONGEST_LINE:
        return f"over the limit of {LONGEST_LINE:,} characters"
    if line.count("[") + line.count("{") > DEEPEST:
        steps = (1 if each in "[{" else -1 for each in _BRACKET.findall(_STRING.sub("", line)))
        if any(depth > DEEPEST for depth in accumulate(steps)):
            return f"nested beyond the limit of {DEEPEST} levels"
    return None


def _starts_a_record(head: bytes) -> bool:
    return HEADER.match(_decoded(head, "replace")) is not None


def _decoded(data: bytes, errors: str = "strict") -> str:
    return data.decode(json.detect_encoding(data), errors)
