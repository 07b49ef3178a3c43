"""Define the error that the commands show as a message, without a traceback."""

import difflib
import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from arraybench.printable import printable

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_ACCESS = (errno.EACCES, errno.EROFS)


class InputError(ValueError):
    """An option or a file cannot be used. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the words that go before "choose from", if `word` looks like a typo."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"did you mean {close[0]}? " if close else ""


def first_line(error: BaseException) -> str:
    """Return the first line of an error that has words, since CUDA libraries start with a rule."""
    lines = (line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines())
    return next((line for line in lines if any(map(str.isalpha, line))), type(error).__name__)


def cannot_write(what: object, error: OSError) -> InputError:
    """Make the error for a failed write, with the remedy that suits its cause."""
    remedy = "free some space" if error.errno in _NO_ROOM else "check the path and its permissions"
    return InputError(f"cannot write {what}: {error.strerror}; {remedy}, or write elsewhere")


@contextmanager
def disk_errors_explained() -> Iterator[None]:
    """Turn a full or forbidden disk into an `InputError`, for writes by a library or to stdout."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise cannot_write(error.filename or "its output", error) from error
        if error.errno in _NO_ACCESS and error.filename:
            raise InputError(
                f"cannot use {error.filename}: {error.strerror}; check its permissions"
            ) from error
        raise
