"""Write a run record, one line as each thing happens."""

import json
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from arraybench.errors import InputError, cannot_write
from arraybench.results.disk_space import check_disk_space
from arraybench.results.model import FORMAT_VERSION, BackendInfo, Header, Key, Point
from arraybench.results.quoted_lines import BlockingLine, EditedLine, QuotedLine
from arraybench.results.schedule import Schedule

# For runs that are no part of asv's history.
RUNS_FOLDER = Path("arraybench-runs")


def new_run_id() -> str:
    """Make an id that sorts by the time of the run."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def where_saved(record: Path) -> str:
    """Say where the finished points of an interrupted run are."""
    return f"The finished points are in {record}" if record.exists() else "Nothing was measured"


class RecordWriter:
    """Appends lines to a record."""

    def __init__(self, path: Path, header: Header | None = None, resumes: bool = True) -> None:
        """Create a record with this header, or without one, continue the record at `path`.

        Unless it `resumes` the run, it may only add lines that belong to no point.
        """
        self._path = path
        self._ids: dict[Key, int] = {}
        self._quoted: dict[QuotedLine, int] = {}
        # Points and quoted lines share one sequence of numbers.
        self._numbers_used = 0
        try:
            if header:
                self._create(header)
            elif resumes:
                self._continue()
        except OSError as error:
            raise cannot_write(path, error) from error

    def _create(self, header: Header) -> None:
        check_disk_space(self._path)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(exist_ok=False)
        try:
            self._write("run", {"format": FORMAT_VERSION, **to_builtins(header)})
        except BaseException:
            self._path.unlink(missing_ok=True)
            raise

    def _continue(self) -> None:
        """Learn the numbers in use, and remove any half of a line that an interruption left."""
        data = self._path.read_bytes()
        if not json.detect_encoding(data).startswith("utf-8"):
            raise InputError(f"{self._path} is no longer in UTF-8; save it as UTF-8 to resume it")
        whole = data.splitlines(keepends=True)
        while not _fields(whole[-1]):
            whole.pop()
        for fields in map(_fields, whole):
            if fields.get("type") == "point":
                self._ids[Key(*(fields[name] for name in Key._fields))] = fields["point"]
        # No line takes more than one number.
        self._numbers_used = len(whole)
        with self._path.open("r+b") as file:
            file.seek(file.truncate(sum(map(len, whole))))
            file.write(b"" if whole[-1].endswith(b"\n") else b"\n")
        self._write("resume", {"started": datetime.now(UTC).isoformat(timespec="seconds")})

    def _next_number(self) -> int:
        self._numbers_used += 1
        return self._numbers_used - 1

    def schedule(self, schedule: Schedule) -> None:
        """Say what the run is to measure, before anything else."""
        self._write("schedule", to_builtins(schedule))

    def backend(self, info: BackendInfo) -> None:
        """Describe a backend, before any of its points."""
        self._write("backend", to_builtins(info))

    def point(self, point: Point) -> None:
        """Write a point and give it a number. Its samples, window and errors have own lines."""
        self._ids[point.key] = self._next_number()
        fields = to_builtins(replace(point, rounds=[], window=None, errors={}, port=False))
        del fields["key"]
        fields |= {"edits": self._numbers(point.edits), "blockers": self._numbers(point.blockers)}
        self.add("point", point.key._asdict() | fields, point.key)

    def blockers(self, key: Key, lines: list[BlockingLine], unfinished: str | None) -> None:
        """Write all the lines that were found to block a point, and why there may be more."""
        self.add("blockers", {"blockers": self._numbers(lines), "unfinished": unfinished}, key)

    def _numbers(self, lines: Sequence[QuotedLine]) -> list[int]:
        """Return the numbers of quoted lines. Each is written once, since points share them."""
        for line in (each for each in lines if each not in self._quoted):
            number = self._quoted[line] = self._next_number()
            kind = "edit" if isinstance(line, EditedLine) else "blocker"
            self._write(kind, {"number": number, **to_builtins(line)})
        return [self._quoted[line] for line in lines]

    def error(self, key: Key, measure: str, reason: str) -> None:
        """Write why a timed point lacks its "memory", "breakdown", "power" or "queue"."""
        self.add("error", {"measure": measure, "reason": reason}, key)

    def add(self, kind: str, entry: Any, key: Key | None = None) -> None:
        """Write a line of the type `kind`, which belongs to the point `key` if that is given."""
        number = {"point": self._ids[key]} if key else {}
        self._write(kind, _compact(number | to_builtins(entry)))

    def _write(self, kind: str, fields: dict[str, Any]) -> None:
        # msgspec's encoder would refuse a lone surrogate, and write NaN as null.
        line = json.dumps({"type": kind, **fields}, allow_nan=False, separators=(",", ":"))
        try:
            # The file is never created here: without its first line, the rest would be no record.
            with open(self._path, "ab", opener=_if_it_exists) as file:
                file.write(line.encode() + b"\n")
        except OSError as error:
            kept = f". {where_saved(self._path)}" if self._ids and self._path.exists() else ""
            raise InputError(f"{cannot_write(self._path, error)}{kept}") from error


def _fields(line: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        return dict(json.loads(line))
    return {}


def _if_it_exists(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_CREAT)


def _compact(value: Any) -> Any:
    """Drop empty fields, and round to five figures, which is finer than any noise."""
    if isinstance(value, dict):
        filled = {k: v for k, v in value.items() if v not in (None, [], {}) and v is not False}
        return {name: _compact(each) for name, each in filled.items()}
    if isinstance(value, list):
        return list(map(_compact, value))
    return float(f"{value:.5g}") if isinstance(value, float) else value
