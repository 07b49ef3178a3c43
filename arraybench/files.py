"""Replace a file atomically."""

import errno
import os
import secrets
import shutil
from pathlib import Path

from arraybench.errors import cannot_write


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that a full disk or a kill leaves the earlier one as it was."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device, which must stay one
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise cannot_write(path, error) from error


def _replace(path: Path, data: bytes) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".arraybench-{secrets.token_hex(4)}.part")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
