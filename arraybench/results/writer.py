"""Write a run record, one line as each thing happens."""

import json
import os
import secrets
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from arraybench.errors import InputError, cannot_write
from arraybench.results.disk_space import check_disk_space
from arraybench.results.gpu import Link, Occupancy, Window
from arraybench.results.model import (
    FORMAT_VERSION,
    BackendInfo,
    Header,
    Key,
    Pass,
    Point,
    Reading,
    Samples,
    Status,
)

# For runs that are no part of asv's history.
RUNS_FOLDER = Path("arraybench-runs")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def where_saved(record: Path) -> str:
    """For a run that was cut short."""
    return f"The finished points are in {record}" if record.exists() else "Nothing was measured"


class RecordWriter:
    def __init__(self, path: Path, header: Header) -> None:
        self._path = path
        self._ids: dict[Key, int] = {}
        check_disk_space(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        except OSError as error:
            raise cannot_write(path, error) from error
        try:
            self._write("run", {"format": FORMAT_VERSION, **asdict(header)})
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    def backend(self, info: BackendInfo) -> None:
        self._write("backend", asdict(info))

    def point(self, point: Point) -> None:
        self._ids[point.key] = len(self._ids)
        fields = {
            "point": self._ids[point.key],
            **point.key._asdict(),
            "computation": point.computation,
            "status": point.status,
            "reason": point.reason,
            "error": point.error,
            "first_call_s": point.first_call_s,
            "first_call_caches": point.first_call_caches,
            "mutates": point.mutates or None,
            "host_bytes": point.host_bytes,
            "device_bytes": point.device_bytes,
            "parts": point.parts and asdict(point.parts),
        }
        self._write("point", _compact(fields))

    def samples(self, key: Key, samples: Samples) -> None:
        self._write("samples", _compact({"point": self._ids[key], **asdict(samples)}))

    def turn(self, turn: Pass) -> None:
        self._write("pass", _compact(asdict(turn)))

    def ceiling(self, reading: Reading) -> None:
        self._write("ceiling", _compact(asdict(reading)))

    def window(self, key: Key, window: Window) -> None:
        self._write("window", _compact({"point": self._ids[key], **asdict(window)}))

    def occupancy(self, occupancy: Occupancy) -> None:
        self._write("occupancy", _compact(asdict(occupancy)))

    def link(self, link: Link) -> None:
        self._write("link", _compact(asdict(link)))

    def status(self, key: Key, status: Status, reason: str) -> None:
        """Withdraw a point that an earlier round measured."""
        self._write("status", {"point": self._ids[key], "status": status, "reason": reason})

    def end(self, seconds: float) -> None:
        self._write("end", {"seconds": _rounded(seconds)})

    def _write(self, kind: str, fields: dict[str, Any]) -> None:
        line = json.dumps({"type": kind, **fields}, allow_nan=False, separators=(",", ":"))
        try:
            # Never anew: without its first line, the rest would be no record.
            with open(self._path, "ab", opener=_if_it_exists) as file:
                file.write(line.encode() + b"\n")
        except OSError as error:
            kept = f". {where_saved(self._path)}" if self._ids and self._path.exists() else ""
            raise InputError(f"{cannot_write(self._path, error)}{kept}") from error


def _if_it_exists(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_CREAT)


def _compact(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _rounded(value) for name, value in fields.items() if value not in (None, [])}


def _rounded(value: Any) -> Any:
    """Five figures are far finer than any noise, and halve the file."""
    if isinstance(value, dict):
        return _compact(value)
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.5g}") if isinstance(value, float) else value
