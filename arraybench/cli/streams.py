"""Let a command finish when the reader of its output has gone, as `head` does."""

import errno
import os
import sys
from collections.abc import Callable
from typing import IO, Any

# Windows reports a closed pipe as an invalid argument.
_CLOSED = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class OutlastsReader:
    """A stream that discards what is written once its pipe has closed.

    A run then still saves its points, and the exit code still tells what the command found.
    """

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "OutlastsReader":
        """Return the stream of bytes under this one."""
        return OutlastsReader(self._stream.buffer)

    def write(self, data: str | bytes) -> int:
        """Write the data, or discard it."""
        self._attempt(self._stream.write, data)
        return len(data)

    def flush(self) -> None:
        """Write what is buffered, or discard it."""
        self._attempt(self._stream.flush)

    def _attempt(self, method: Callable[..., object], *arguments: object) -> None:
        try:
            method(*arguments)
        except OSError as error:
            if error.errno not in _CLOSED:
                raise
            discard_output(self._stream)


def discard_output(stream: IO[Any]) -> None:
    """Send a stream's buffered and later output to the null device."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
