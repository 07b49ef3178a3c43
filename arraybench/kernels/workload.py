"""What the kernels beyond the core have in common."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from arraybench.kernels.model import CountedComputation, Kernel
from arraybench.modes import RESIDENT, ROUNDTRIP

# These keep a run of everything within minutes. Named sizes and modes are measured regardless.
_SLOWEST_CALL_S = 0.05
_MODES = (RESIDENT, ROUNDTRIP)


def further_kernel(computation: CountedComputation, patience: float = 1) -> Kernel:
    limit = patience * _SLOWEST_CALL_S
    return Kernel(computation.name, computation.reference, computation, lambda _: limit, _MODES)


def workload(
    function: Callable[..., Any],
    tuned: bool = False,
    patience: float = 1,
    steps: int = 1,
    **fields: Any,
) -> tuple[Kernel, ...]:
    """The plain kernel, and where asked for its tuned form. `fields` describe the computation."""
    name = function.__name__
    computation = CountedComputation(name=name, reference=function, **fields)
    plain = replace(further_kernel(computation, patience), steps=steps)
    return (plain, replace(plain, name=f"{name}_tuned", form_of=name)) if tuned else (plain,)


def size_range(first: int, last: int, step: int) -> tuple[int, ...]:
    return (first, *size_range(first * step, last, step)) if first <= last else ()
