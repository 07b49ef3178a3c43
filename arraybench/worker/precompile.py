"""Compile kernels inside a worker, or load them from its cache, before any is timed."""

import math
from collections.abc import Callable, Iterable, Mapping
from time import perf_counter
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function, Unsupported
from arraybench.adapter.precompile import CompilesEachShape
from arraybench.kernels.model import Arguments, CountedComputation, Kernel, on_arrays
from arraybench.modes import RESIDENT
from arraybench.results.model import Key
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.conventions import convention_for
from arraybench.worker.timing import time_calls
from arraybench.worker.validation.reference import make_inputs


def precompile(
    backend: Backend,
    keys: list[Key],
    kernels: Mapping[str, Kernel],
    function_for: Callable[[Key, Arguments], Function],
) -> list[float]:
    """Compile each point's kernel, and return the seconds that its first call is spared.

    A kernel that fails here is left to fail in its own turn.
    """
    each_shape = isinstance(backend, CompilesEachShape)
    examples: dict[tuple[str, str, int], Arguments] = {}
    # The first point that needed each compilation, and its seconds.
    done: dict[tuple[Any, ...], tuple[Key, float]] = {}
    spared = dict.fromkeys(keys, 0.0)
    # The size at which each kernel was refused. A refusal can take seconds, and holds above it too.
    refused: dict[tuple[str, str], int] = {}
    for key in keys:
        if key.size >= refused.get((key.kernel, key.dtype), math.inf):
            continue
        try:
            computation = (kernel := kernels[key.kernel]).computation
            is_counted = isinstance(computation, CountedComputation)
            # The shapes of a user's arguments are known only from the arguments themselves.
            own_size = key.size if each_shape else computation.odd_size
            size = computation.sizes[0] if is_counted else own_size
            if (kind := (computation.name, key.dtype, size)) not in examples:
                examples[kind] = make_inputs(computation, key.dtype, size, seed=0)
            start, inputs = perf_counter(), examples[kind]
            function = function_for(key, inputs)
            if (case := (function, key.dtype, each_shape and key.size)) not in done:
                if isinstance(backend, CompilesEachShape) and isinstance(
                    computation, CountedComputation
                ):
                    backend.precompile(function, _with_shapes(inputs, computation.shapes(key.size)))
                else:
                    convention = convention_for(backend, kernel, function, inputs)
                    operands = Operands(backend, inputs, not is_counted, convention)
                    time_calls(make_call(backend, function, operands, RESIDENT), 1)
                done[case] = key, perf_counter() - start
            first, seconds = done[case]
            # Kernels that are one function here are one measurement, with one first call.
            if first._replace(kernel=key.kernel) == key:
                spared[key] = seconds
        except Unsupported:
            refused[key.kernel, key.dtype] = key.size
        except Exception:
            continue
    return list(spared.values())


def _with_shapes(arguments: Arguments, shapes: Iterable[tuple[int, ...]]) -> Arguments:
    """Replace the arrays with ones of these shapes that take no memory."""
    each = iter(shapes)
    return on_arrays(lambda a: np.broadcast_to(np.zeros((), a.dtype), next(each)), arguments)
