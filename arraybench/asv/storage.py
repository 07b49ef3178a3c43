"""Have asv write whole files, pass over damaged ones, and read no failure into what one lacks."""

import json
from collections.abc import Callable, Iterator
from itertools import count, product
from math import nan, prod
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from msgspec import convert

from arraybench.asv.record_links import linked_records
from arraybench.asv.suite import is_ours
from arraybench.files import write_atomically
from arraybench.printable import printable
from arraybench.results.numbers import NonNegative
from arraybench.results.reader import DAMAGE
from arraybench.results.text import MOST_BYTES

_DAMAGE = (*DAMAGE, AttributeError, IndexError, OSError)
_REMEDY = "restore it, or move it out of the results"
_VALUES = {float, int, type(None)}


def _write_json(
    stock: Any, path: str, data: Any, api_version: Any = None, compact: bool = False
) -> None:
    # The site's thousands of graphs have no version, and can be made again.
    if api_version is None:
        stock(path, data, api_version, compact)
        return
    layout: dict[str, Any] = {} if compact else {"indent": 4, "sort_keys": True}
    write_atomically(Path(path), json.dumps({**data, "version": api_version}, **layout).encode())


def _load_json(stock: Any, path: str, api_version: Any = None, js_comments: bool = False) -> Any:
    if js_comments:  # the configuration
        return stock(path, api_version, js_comments)
    if Path(path).stat().st_size > MOST_BYTES or not Path(path).is_file():
        raise util.UserError(f"{path} is no file of {MOST_BYTES // 10**6} MB or less; {_REMEDY}")
    try:
        # From bytes, json finds the encoding, and skips the mark that an editor may have added.
        data = json.loads(Path(path).read_bytes())
        if api_version is not None and data.pop("version", None) != api_version:
            return stock(path, api_version)  # which says how the version is wrong
    except _DAMAGE as error:
        raise _damaged(path, error) from error
    return data


def _load_results(stock: Any, path: str, machine_name: str | None = None) -> Any:
    try:
        _check(results := stock(path, machine_name))
    except _DAMAGE as error:
        raise _damaged(path, error) from error
    if not linked_records(results):
        # Earlier releases saved a sweep that was killed as a failure of every point.
        for name, values in list(results._results.items()):
            if values is None and _holds_ours(results, name):
                results.remove_result(name)
    return results


def _holds_ours(results: Any, name: str) -> bool:
    return is_ours({"version": results.benchmark_version.get(name)})


def _values(stock: Any, results: Any, name: str, params: Any) -> Any:
    """Give NaN ("n/a") for a backend or size that was listed later, where asv gives "failed"."""
    if not _holds_ours(results, name):
        return stock(results, name, params)
    stored = results.get_result_params(name)
    values = results._results[name] or [None] * prod(map(len, stored))
    if stored == params:
        return list(values)
    known = dict(zip(product(*stored), values, strict=True))
    return [known.get(point, nan) for point in product(*params)]


def _stats(stock: Any, results: Any, name: str, params: Any) -> Any:
    """Give None for a point with no time, whose empty statistics `asv show` prints as "failed"."""
    return [each or None for each in stock(results, name, params)]


def _check(results: Any) -> None:
    """Find the damage that would otherwise fail much later, with no file named."""
    convert([results.commit_hash, results.env_name, results.params["machine"]], list[str])
    convert(results.date, NonNegative)
    convert(results.duration, dict[str, NonNegative | None])
    hash((*results.params.values(), *results.env_vars.values()))
    for name, values in results._results.items():
        params = convert(results.get_result_params(name) or [], list[list[str]])
        if values is None or not _holds_ours(results, name):
            continue
        if len(values) != prod(map(len, params)) or not set(map(type, values)) <= _VALUES:
            raise ValueError(f"{name} lacks a number for each of its points")


def _load_or_set_aside(stock: Any, results: Any, folder: str) -> None:
    """Rename an unreadable file of the commit to be measured, at which asv would stop."""
    try:
        stock(results, folder)
    except util.UserError as error:
        path = Path(folder, results._filename)
        names = (path.with_suffix(f".unreadable-{number}") for number in count(1))
        aside = path.rename(next(name for name in names if not name.exists()))
        log.warning(f"{error}\nIt is now {aside}, and this run starts a new file.")


def _readable_machine_files(stock: Any, folder: str) -> Iterator[str]:
    for path in stock(folder):
        try:
            convert(util.load_json(path)["machine"], str)
        except (util.UserError, *_DAMAGE):
            log.warning(f"passed over: {path} describes no machine; {_REMEDY}")
        else:
            yield path


def _damaged(path: str, error: Exception) -> Any:
    return util.UserError(printable(f"{path} is damaged ({error}); {_REMEDY}"))


PATCHES: dict[str, Callable[..., Any]] = {
    "util.write_json": _write_json,
    "util.load_json": _load_json,
    "results.Results.load": _load_results,
    "results.Results.load_data": _load_or_set_aside,
    "results.Results.get_result_value": _values,
    "results.Results.get_result_stats": _stats,
    "commands.publish.iter_machine_files": _readable_machine_files,
}
