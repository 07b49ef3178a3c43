"""`compare`, for programs and notebooks."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arraybench.adapter.base import Function
from arraybench.analysis.verdicts import analyse
from arraybench.errors import InputError
from arraybench.report.comparison import Comparison
from arraybench.report.extras import Extras
from arraybench.report.prices import parse_prices
from arraybench.report.terminal.progress import show_in_place
from arraybench.selection import RawSelection
from arraybench.session import how_of, measure, rounds_of
from arraybench.user.source import Source, from_file, from_functions

Names = str | Iterable[str] | None


def compare(
    function: Function | Iterable[Function] | Mapping[str, Function] | str | os.PathLike[str],
    args: str | Iterable[Any] = (),
    *,
    backend: Names = None,
    dtype: Any = None,
    mode: Names = None,
    sizes: str | Iterable[float] | None = None,
    rounds: int | None = None,
    quick: bool = False,
    timeout: float | None = None,
    threads: int | None = None,
    output: str | os.PathLike[str] | None = None,
    device: int | str | None = None,
    telemetry: str | None = None,
    explain: bool = False,
    cpu_price: float | str | None = None,
    gpu_price: float | str | None = None,
) -> Comparison:
    """Run a NumPy function on every backend, validate it, and find the crossovers.

    `function` may also be several, or "FILE.py:FUNCTION". `args` gives a shape for each array and
    scalars by name, as in "n,3 steps=10". The rest are the options of `arraybench compare`. Bad
    input raises `ValueError`.
    """
    for name, count in (("rounds", rounds), ("threads", threads)):
        if count is not None and (not isinstance(count, int) or count < 1):
            raise InputError(f"{name} is {count!r}; give a whole number, 1 or more")
    typed = RawSelection(_words(backend), None, _words(dtype), _words(mode), _words(sizes))
    prices = parse_prices(*(None if each is None else str(each) for each in (cpu_price, gpu_price)))
    saved = Path(output) if output else None
    how = how_of(
        rounds_of(rounds, quick), timeout, threads, saved, _words(device), telemetry, explain
    )
    record, path = measure(typed, how, _source(function, _words(args) or []), show_in_place())
    return Comparison(analyse([record]), path, Extras(explain, prices))


def _source(function: Any, args: list[str]) -> Source:
    if isinstance(function, str | os.PathLike):
        return from_file(os.fspath(function), args)
    if isinstance(function, Mapping):
        named = {str(name): each for name, each in function.items()}
    else:
        several = list(function) if isinstance(function, list | tuple) else [function]
        named = {getattr(each, "__name__", "function").strip("<>"): each for each in several}
        if len(named) < len(several):
            raise InputError(
                "two of the functions have one name; give a dict of names and functions"
            )
    if not named:
        raise InputError("there is nothing to compare; give a function")
    return from_functions(named, args)


def _words(value: Any) -> list[str] | None:
    """As they would be typed: np.float32 by its name, and ("n", 3) as the shape n,3."""
    if value is None:
        return None
    is_several = isinstance(value, Iterable) and not isinstance(value, str | type)
    return [
        ",".join(map(str, each))
        if isinstance(each, tuple | list)
        else getattr(each, "__name__", str(each))
        for each in (value if is_several else [value])
    ]
