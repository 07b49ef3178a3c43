"""Compile kernels inside a worker, or load them from its cache, before any is timed."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from arraybench.adapter.ahead import CompilesEachShape
from arraybench.adapter.base import Backend, Function
from arraybench.kernels import COMPUTATIONS, KERNELS
from arraybench.kernels.model import Arguments
from arraybench.measure.cpu import visible_cores
from arraybench.measure.modes import Operands, make_call, on_arrays
from arraybench.measure.references import make_inputs
from arraybench.measure.timing import time_calls
from arraybench.results.model import Key


def prepare(
    backend: Backend, keys: list[Key], function_for: Callable[[Key, Arguments], Function]
) -> list[float]:
    """The seconds that each key's first call is spared. A kernel that fails is left to its turn."""
    spared: dict[Any, float] = {}
    unfinished: dict[Any, Callable[[], Any]] = {}
    cases: dict[Key, Any] = {}
    first_sizes: dict[tuple[Function, str], int] = {}
    for key in keys:
        computation = COMPUTATIONS[KERNELS[key.kernel].computation.name]
        if key.mode != "resident" and key._replace(mode="resident") in cases:
            continue
        with suppress(Exception):
            small = make_inputs(computation, key.dtype, 1, seed=0)
            function = function_for(key, small)
            case = cases[key] = function, key.dtype, key.size
            if case in spared:
                continue
            if isinstance(backend, CompilesEachShape):
                like = _with_shapes(small, computation.shapes(key.size))
                spared[case], unfinished[case] = _timed(partial(backend.lower, function, like))
            elif first_sizes.setdefault((function, key.dtype), key.size) == key.size:
                call = make_call(backend, function, Operands(backend, small), "resident")
                spared[case] = time_calls(call, 1)

    # Only now, since tracing holds Python's lock and would lengthen these times.
    with ThreadPoolExecutor(max(1, len(visible_cores()) // 2)) as pool:
        futures = {case: pool.submit(_timed, rest) for case, rest in unfinished.items()}
    for case, future in futures.items():
        spared[case] = 0.0 if future.exception() else spared[case] + future.result()[0]
    return [spared.get(cases.get(key), 0.0) for key in keys]


def _with_shapes(arguments: Arguments, shapes: Iterable[tuple[int, ...]]) -> Arguments:
    """Arrays that take no memory."""
    each = iter(shapes)
    return on_arrays(lambda a: np.broadcast_to(np.zeros((), a.dtype), next(each)), arguments)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result
