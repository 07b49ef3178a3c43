"""Write a report to a file, and never over a run record."""

from pathlib import Path

from arraybench.errors import InputError
from arraybench.results.reader import is_record


def save(text: str, path: Path) -> Path:
    path = path.expanduser()
    try:
        if path.suffix == ".jsonl" or (path.is_file() and is_record(path)):
            raise InputError(f"{path} is or looks like a run record; name another file")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("utf-8", "replace"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name another file") from error
    return path
