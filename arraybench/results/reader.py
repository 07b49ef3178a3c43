"""Read run records. A record is data: reading one executes nothing."""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from enum import EnumType
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from arraybench.errors import InputError
from arraybench.results.model import (
    FORMAT_VERSION,
    MODES,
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

_T = TypeVar("_T")
_HEADER = re.compile(r'\s*\{.*"type":\s*"run"')
_DAMAGE = (ValueError, TypeError, KeyError, RecursionError)
_hints = cache(get_type_hints)


def read_runs(paths: Iterable[Path], warn: Callable[[str], None]) -> list[Run]:
    """Read files and folders, oldest run first. A bad file inside a folder is only warned of."""
    runs = []
    for path in paths:
        if not path.is_dir():
            runs.append(read_run(path))
            continue
        for file in sorted(path.rglob("*.jsonl")):
            try:
                runs.append(read_run(file))
            except InputError as error:
                warn(f"passed over: {error}")
    return sorted({run.header.id: run for run in runs}.values(), key=lambda r: r.header.started)


def read_run(path: Path) -> Run:
    lines = [(n, line) for n, line in enumerate(_text(path).split("\n"), 1) if line.strip()]
    builder = _Builder(_header(path, lines[0][1] if lines else ""))
    for number, line in lines[1:]:
        try:
            builder.add(json.loads(line))
        except _DAMAGE as error:
            if number == lines[-1][0] and isinstance(error, json.JSONDecodeError):
                break  # torn by an interruption
            raise _damaged(path, number, error) from error
    return builder.run


def is_record(path: Path) -> bool:
    return _HEADER.match(path.read_text("utf-8-sig", "replace")) is not None


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return (
            data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    except UnicodeDecodeError as error:
        raise _foreign(path) from error


def _foreign(path: Path) -> InputError:
    return InputError(f"{path} is not a run record; name a .jsonl file that arraybench wrote")


def _damaged(path: Path, line: int, error: Exception) -> InputError:
    cause = f"no {error}" if isinstance(error, KeyError) else error
    return InputError(f"{path}, line {line} is damaged ({cause}); restore the file or run again")


def _header(path: Path, line: str) -> Header:
    if not _HEADER.match(line):
        raise _foreign(path)
    try:
        entry = json.loads(line)
        if (version := entry["format"]) <= FORMAT_VERSION:
            return _build(Header, entry)
    except _DAMAGE as error:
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
            case "backend":
                info = _build(BackendInfo, entry)
                self.run.backends[info.name] = info
            case "point":
                key = Key(*(_convert(kind, entry[name]) for name, kind in _hints(Key).items()))
                self._check_backend(key.backend)
                if key.size < 1 or key.mode not in MODES:
                    raise ValueError("a point needs a positive size and a known mode")
                point = _build(Point, {**entry, "key": key})
                self.run.points[key] = self._points[entry["point"]] = point
            case "samples":
                samples = _build(Samples, entry)
                _check_positive(min(samples.seconds, default=0), samples.yardstick_s)
                self._points[entry["point"]].rounds.append(samples)
            case "status":
                point = self._points[entry["point"]]
                point.status, point.reason = Status(entry["status"]), _convert(str, entry["reason"])
            case "pass":
                turn = _build(Pass, entry)
                self._check_backend(turn.backend)
                _check_positive(turn.seconds, turn.startup_s)
                self.run.passes.append(turn)
            case "ceiling":
                reading = _build(Reading, entry)
                self._check_backend(reading.backend)
                _check_positive(reading.value)
                self.run.readings.append(reading)
            case "end":
                self.run.seconds = _convert(float, entry["seconds"])
            case other:
                raise ValueError(f"unknown line type {other!r}")

    def _check_backend(self, name: str) -> None:
        if name not in self.run.backends:
            raise ValueError(f"no earlier line describes the backend {name!r:.40}")


def _check_positive(*values: float | None) -> None:
    if any(value is not None and value <= 0 for value in values):
        raise ValueError("times and speeds must be positive")


def _build(kind: type[_T], entry: dict[str, Any]) -> _T:
    hints = _hints(kind)  # type: ignore[arg-type]
    names = (field.name for field in fields(kind))  # type: ignore[arg-type]
    return kind(**{name: _convert(hints[name], entry[name]) for name in names if name in entry})


def _convert(kind: Any, value: Any) -> Any:
    """Check a JSON value against an annotation, so that damage is found here and not later."""
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind is not float and type(value) is kind:
        return value
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType and NoneType in arguments:
        return None if value is None else _convert(arguments[0], value)
    if origin is list and isinstance(value, list):
        return [_convert(arguments[0], item) for item in value]
    if origin is dict and isinstance(value, dict):
        return {name: _convert(arguments[1], item) for name, item in value.items()}
    if isinstance(kind, EnumType):
        return kind(value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return _build(kind, value)
    raise TypeError(f"expected {getattr(kind, '__name__', kind)}, found {value!r:.40}")
