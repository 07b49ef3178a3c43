"""Write a report to a file, and never over a run record."""

from pathlib import Path

from arraybench.errors import InputError, cannot_write
from arraybench.files import write_atomically
from arraybench.results.text import is_record


def save(text: str, path: Path) -> Path:
    """Write text to `path` atomically and return the path, refusing to overwrite a run record."""
    path = path.expanduser()
    try:
        if path.suffix.lower() == ".jsonl" or (path.is_file() and is_record(path)):
            raise InputError(f"{path} is or looks like a run record; name another file")
    except OSError as error:
        raise cannot_write(path, error) from error
    write_atomically(path, text.encode("utf-8", "replace"))
    return path
