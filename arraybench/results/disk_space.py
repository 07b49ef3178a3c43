"""Find out before a run whether its record can be written."""

import os
import shutil
from pathlib import Path

from arraybench.errors import InputError
from arraybench.results.text import MOST_BYTES

# On the generous side: a GPU's lines are the longest.
_BYTES_A_POINT, _BYTES_A_ROUND, _OTHER_BYTES = 600, 250, 10_000


def check_disk_space(path: Path, points: int = 0, rounds: int = 0) -> None:
    """Refuse a path that exists, cannot be written, or lacks the space for such a run."""
    if os.path.lexists(path):
        remedy = "name a file in it" if path.is_dir() else "name a new file"
        raise InputError(f"{path} already exists and is never overwritten; {remedy}")
    folder = next(each for each in path.absolute().parents if os.path.lexists(each))
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: {folder} is not a folder; write elsewhere")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"cannot write {path}: {folder} is read-only for you; write elsewhere")
    needed = _OTHER_BYTES + points * (_BYTES_A_POINT + rounds * _BYTES_A_ROUND)
    if needed > MOST_BYTES:
        raise InputError(
            f"{rounds:,} rounds of {points:,} points could make a record over the limit of "
            f"{MOST_BYTES // 10**6} MB; ask for fewer of either"
        )
    disk = shutil.disk_usage(folder)
    # Some network and virtual file systems report no size at all.
    if disk.total and needed > disk.free:
        raise InputError(
            f"cannot write {path}: it may take {needed // 1000:,} kB, and its disk has "
            f"{disk.free // 1000:,} kB left; free some space, or write elsewhere"
        )
