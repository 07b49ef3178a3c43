"""Helpers that define the kernels beyond the core ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from arraybench.kernels.model import CountedComputation, Kernel
from arraybench.modes import RESIDENT, ROUNDTRIP

# These keep a run of everything within minutes. Named sizes and modes are measured regardless.
_SLOWEST_CALL_S = 0.05
_MODES = (RESIDENT, ROUNDTRIP)


def non_core_kernel(computation: CountedComputation, limit_factor: float = 1) -> Kernel:
    """Build a kernel outside the core, with fewer default modes and a lower limit for one call.

    `limit_factor` multiplies that limit.
    """
    limit = limit_factor * _SLOWEST_CALL_S
    return Kernel(computation.name, computation.reference, computation, lambda _: limit, _MODES)


def workload(
    function: Callable[..., Any],
    tuned: bool = False,
    limit_factor: float = 1,
    steps: int = 1,
    **fields: Any,
) -> tuple[Kernel, ...]:
    """Build a workload's plain kernel, and its tuned form if `tuned` is set.

    `fields` are passed to its `CountedComputation`.
    """
    name = function.__name__
    computation = CountedComputation(name=name, reference=function, **fields)
    plain = replace(non_core_kernel(computation, limit_factor), steps=steps)
    return (plain, replace(plain, name=f"{name}_tuned", form_of=name)) if tuned else (plain,)


def size_range(first: int, last: int, step: int) -> tuple[int, ...]:
    """Return the sizes from `first` up to `last`, each `step` times the one before."""
    return (first, *size_range(first * step, last, step)) if first <= last else ()
