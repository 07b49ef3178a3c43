"""Write a report to a file: never over a run record, and never text under an image's name."""

import os
import shlex
from pathlib import Path

from arraybench.errors import InputError, cannot_write
from arraybench.files import write_atomically
from arraybench.printable import note
from arraybench.results.text import is_record

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_IMAGE_SUFFIXES = (
    *FIGURE_SUFFIXES,
    *(".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".tif", ".tiff", ".eps", ".svgz"),
)
_FORMATS = {
    **{".html": "html", ".htm": "html", ".json": "json", ".csv": "csv"},
    **{".md": "markdown", ".markdown": "markdown", ".txt": "table"},
}


def format_of(path: Path) -> str | None:
    """Return the format of text that a file's extension stands for, if any."""
    return _FORMATS.get(path.suffix.lower())


def refuse_image(path: Path, remedy: str) -> None:
    """Refuse a path for text if its extension is an image's."""
    if path.suffix.lower() in _IMAGE_SUFFIXES:
        raise InputError(f"{path.name} is named as an image, and would hold text; {remedy}")


def check_record_name(path: Path | None, for_a_figure: str) -> None:
    """Refuse an image's name for a new run record."""
    if path:
        remedy = f"end the run record's name in .jsonl, and use {for_a_figure} for a figure"
        refuse_image(path, remedy)


def note_misnamed_record(path: Path) -> None:
    """If a run record is named as a report, say so, and say how to write that report."""
    if format_of(path):
        report = path.with_stem(f"{path.stem}-report")
        command = shlex.join(["arraybench", "report", str(path), "--output", str(report)])
        note(f"{path} is the run record, and not a report. To write the report: {command}")


def check_writable(path: Path) -> None:
    """Refuse a path that is a folder or a run record, or whose folder is missing or read-only."""
    path = path.expanduser()
    _refuse_record(path)
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}; create it first")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file in it")
    for each in (path.resolve().parent, path):
        if each.exists() and not os.access(each, os.W_OK):
            raise InputError(f"cannot write {path}: {each} is read-only for you; write elsewhere")


def save(text: str, path: Path) -> Path:
    """Write text to `path` atomically and return the path, refusing to overwrite a run record."""
    refuse_image(path, "name another file")
    return save_bytes(text.encode("utf-8", "replace"), path)


def save_bytes(data: bytes, path: Path) -> Path:
    """Do as `save`, for a file that is not text."""
    path = path.expanduser()
    _refuse_record(path)
    write_atomically(path, data)
    return path


def _refuse_record(path: Path) -> None:
    try:
        if path.suffix.lower() == ".jsonl" or (path.is_file() and is_record(path)):
            raise InputError(f"{path} is or looks like a run record; name another file")
    except OSError as error:
        raise cannot_write(path, error) from error
