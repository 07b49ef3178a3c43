"""Read run records. A record is data: reading one executes nothing."""

import json
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from arraybench.errors import InputError
from arraybench.modes import MODES
from arraybench.results.gpu import Link, Occupancy, Window
from arraybench.results.model import (
    FORMAT_VERSION,
    BackendInfo,
    Header,
    Key,
    Pass,
    Point,
    Reading,
    Run,
    Samples,
    Status,
)
from arraybench.results.text import HEADER, excess_of, foreign, read_text
from arraybench.results.text import is_record as is_record
from arraybench.results.typed import build, convert
from arraybench.sizes import LARGEST_SIZE

_FLOATS = {float}
# Beyond any measurement, and small enough that products of a few are finite.
_VAST = 1e30
DAMAGE = (ValueError, TypeError, KeyError, OverflowError, RecursionError)


def read_runs(paths: Iterable[Path], warn: Callable[[str], None]) -> list[Run]:
    """Read files and folders, oldest run first. A bad file inside a folder is only warned of."""
    runs = []
    for path in paths:
        if not path.is_dir():
            runs.append(read_run(path))
            continue
        for file in sorted(path.rglob("*.jsonl")):
            try:
                if not file.is_file():  # a pipe would never answer
                    raise foreign(file)
                runs.append(read_run(file))
            except InputError as error:
                warn(f"passed over: {error}")
    return sorted({run.header.id: run for run in runs}.values(), key=lambda r: r.header.started)


def read_run(path: Path) -> Run:
    return parse(path, read_text(path))


def parse(path: Path, text: str) -> Run:
    every_line = text.split("\n")
    for number, excess in enumerate(map(excess_of, every_line), 1):
        # A power cut can leave a long tail of zeros.
        if excess and every_line[number - 1].strip("\0"):
            raise _damaged(path, number, ValueError(excess))
    first, *lines = list(filter(str.strip, every_line)) or [""]
    builder, done = _Builder(_header(path, first)), 0
    try:
        for entry in _entries(lines):
            builder.add(entry)
            done += 1
    except DAMAGE as error:
        is_torn = done == len(lines) - 1 and isinstance(error, json.JSONDecodeError)
        if not is_torn:  # as by an interruption
            numbers = [number for number, line in enumerate(every_line, 1) if line.strip()]
            raise _damaged(path, numbers[done + 1], error) from error
    return builder.run


def _entries(lines: list[str]) -> Iterable[Any]:
    """All at once is quicker by half. One by one finds the line that is damaged."""
    with suppress(*DAMAGE):
        if len(entries := json.loads(f"[{','.join(lines)}]")) == len(lines):
            return list(entries)
    return map(json.loads, lines)


def _damaged(path: Path, line: int, error: Exception) -> InputError:
    cause = f"no {error}" if isinstance(error, KeyError) else error
    return InputError(f"{path}, line {line} is damaged ({cause}); restore the file or run again")


def _header(path: Path, line: str) -> Header:
    if not HEADER.match(line):
        raise foreign(path)
    try:
        entry = json.loads(line)
        if (version := entry["format"]) <= FORMAT_VERSION:
            return build(Header, entry)
    except DAMAGE as error:
        raise _damaged(path, 1, error) from error
    raise InputError(
        f"{path} has format {version}, and this arraybench reads up to {FORMAT_VERSION}; "
        "upgrade arraybench"
    )


class _Builder:
    def __init__(self, header: Header) -> None:
        self.run = Run(header)
        self._points: dict[int, Point] = {}

    def add(self, entry: dict[str, Any]) -> None:
        match entry["type"]:
            case "samples":
                self._points[entry["point"]].rounds.append(_samples(entry))
            case "backend":
                info = build(BackendInfo, entry)
                _check_positive(info.devices)
                self.run.backends[info.name] = info
            case "point":
                point = point_of(entry)
                self._check_backend(point.key.backend)
                self.run.points[point.key] = self._points[entry["point"]] = point
            case "status":
                point = self._points[entry["point"]]
                point.status, point.reason = Status(entry["status"]), convert(str, entry["reason"])
            case "pass":
                turn = build(Pass, {"startup_s": None, **entry})
                self._check_backend(turn.backend)
                _check_positive(turn.seconds, turn.startup_s, turn.other_cores or None)
                self.run.passes.append(turn)
            case "ceiling":
                reading = build(Reading, entry)
                self._check_backend(reading.backend)
                _check_positive(reading.value)
                self.run.readings.append(reading)
            case "window":
                window = self._points[entry["point"]].window = build(Window, entry)
                _check_positive(window.seconds, window.calls, window.watts)
            case "occupancy":
                self.run.occupancy.append(build(Occupancy, entry))
            case "link":
                self.run.links.append(build(Link, entry))
                _check_positive(self.run.links[-1].bytes_per_s)
            case "end":
                self.run.seconds = convert(float, entry["seconds"])
            case other:
                raise ValueError(f"unknown line type {other!r}")

    def _check_backend(self, name: str) -> None:
        if name not in self.run.backends:
            raise ValueError(f"no earlier line describes the backend {name!r:.40}")


def point_of(entry: dict[str, Any]) -> Point:
    key = build(Key, entry)
    if not 1 <= key.size <= LARGEST_SIZE or key.mode not in MODES:
        raise ValueError("a point needs a size from 1 to 2^40 and a known mode")
    point = build(Point, {**entry, "key": key})
    if point.parts:
        _check_positive(point.parts.small_size, point.parts.small_s)
    return point


def _samples(entry: dict[str, Any]) -> Samples:
    """Most lines are these, so one that is as the writer leaves it takes a short way."""
    seconds, cores, yardstick_s = entry["seconds"], entry.get("cores"), entry.get("yardstick_s")
    if (
        type(entry["round"]) is type(entry["number"]) is int
        and type(cores) is type(yardstick_s) is float
        and "card" not in entry
        and set(map(type, seconds)) == _FLOATS
        and min(seconds) > 0 < yardstick_s
        and math.isfinite(sum(seconds, cores + yardstick_s))
    ):
        return Samples(entry["round"], entry["number"], seconds, cores, yardstick_s)
    samples = build(Samples, entry)
    _check_positive(min(samples.seconds, default=0), samples.yardstick_s)
    return samples


def _check_positive(*values: float | None) -> None:
    if any(value is not None and not 0 < value < _VAST for value in values):
        raise ValueError("times and speeds must be positive, and not vast")
