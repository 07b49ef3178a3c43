"""What the ten workloads have in common."""

from collections.abc import Callable
from typing import Any

from arraybench.kernels.model import CountedComputation, Kernel

# Lower than the core kernels' limit, since there are ten ladders to climb.
_SLOWEST_CALL_S = 0.1


def workload(
    function: Callable[..., Any], tuned: bool = False, **fields: Any
) -> tuple[Kernel, ...]:
    """The plain kernel, and where asked for its tuned form. `fields` describe the computation."""
    name = function.__name__
    computation = CountedComputation(
        name=name, reference=function, dtypes=("float32", "float64"), well_behaved=True, **fields
    )
    plain = Kernel(name, function, computation, lambda size: _SLOWEST_CALL_S)
    form = Kernel(f"{name}_tuned", function, computation, plain.slowest_call_s, form_of=name)
    return (plain, form) if tuned else (plain,)


def ladder(first: int, last: int, step: int) -> tuple[int, ...]:
    return (first, *ladder(first * step, last, step)) if first <= last else ()
