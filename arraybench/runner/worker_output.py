"""Keep the end of what a worker prints, for the message about its crash."""

import mmap
import os
import tempfile

_MOST_BYTES, _LAST_BYTES = 2**20, 4096
_QUIET_PAUSE_S, _BUSY_PAUSE_S = 0.1, 0.01


class WorkerOutput:
    """A temporary file that is emptied whenever it has grown large.

    With a pipe, the worker would wait for the parent, and the parent would copy every byte.
    """

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        # The seconds until `trim` should be called again.
        self.pause_s = _QUIET_PAUSE_S
        self._dropped_end = b""

    def trim(self) -> None:
        """Empty the file if it is large."""
        if self._size() <= _MOST_BYTES:
            self.pause_s = min(2 * self.pause_s, _QUIET_PAUSE_S)
            return
        self._dropped_end, self.pause_s = self._end(), _BUSY_PAUSE_S
        # The worker shares this position, and so writes from the start again.
        self.file.seek(0)
        self.file.truncate(0)

    def last_line(self) -> str:
        """Return the last line that the worker printed, or "" if there is none."""
        # A write during `trim` leaves zeros.
        text = self._end().replace(b"\0", b"").decode(errors="replace")
        return "".join(text.strip().splitlines()[-1:])

    def _size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    def _end(self) -> bytes:
        if not self._size():
            return self._dropped_end
        # Reading would move the position at which the worker writes.
        with mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return (self._dropped_end + content[-_LAST_BYTES:])[-_LAST_BYTES:]
