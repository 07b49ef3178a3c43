"""Offer `compare` to programs and notebooks."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arraybench import session
from arraybench.adapter.base import Function
from arraybench.analysis.verdicts import analyse
from arraybench.errors import InputError
from arraybench.report.comparison import Comparison
from arraybench.report.extras import Extras
from arraybench.report.prices import parse_prices
from arraybench.report.terminal.progress import show_in_place
from arraybench.selection import RawSelection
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
    selection = RawSelection(backend, None, dtype, mode, sizes)
    extras = Extras(explain, parse_prices(cpu_price, gpu_price))
    options = session.parse_options(rounds, quick, timeout, threads, device, telemetry, explain)
    # A record keeps the arguments in the notation of --args, where ("n", 3) is the shape n,3.
    each = args if isinstance(args, Iterable) and not isinstance(args, str) else [args]
    shapes = [",".join(map(str, a)) if isinstance(a, tuple | list) else str(a) for a in each]
    source, saved = (
        _source(function, [] if args is None else shapes),
        Path(output) if output else None,
    )
    record, path = session.run(selection, options, show_in_place(), source, saved)
    return Comparison(analyse([record]), path, extras)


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
