"""Write linear algebra on stacks of matrices as loops over Numba's functions of one matrix."""

import numpy as np

from .loops import at, cast, nest, scalar_type, sizes, tuple_of
from .sites import Site, translates
from .values import Value, require

_CAUSE = "Numba's {name} takes only single matrices, in one floating-point dtype"
# The axes of the result for one matrix, as axes of the last argument.
_RESULTS = {
    "linalg.det": [],
    "linalg.inv": [-2, -1],
    "linalg.cholesky": [-2, -1],
    "linalg.pinv": [-1, -2],
    "linalg.eigvalsh": [-1],
    "linalg.solve": [-2, -1],
}


@translates(*_RESULTS, cause=_CAUSE)
def _for_each_matrix(site: Site, a: Value, b: Value | None = None) -> str:
    require(a.ndim >= 2 and (b is not None) == (site.name == "linalg.solve"))
    operands = {"a": a} | ({"b": b} if b else {})
    samples = [each.sample for each in operands.values()]
    dtype = np.linalg.solve(samples[0], samples[-1]).dtype
    stack = range(max(each.ndim for each in operands.values()) - 2)
    last, value = list(operands.items())[-1]
    own = [f"{last}.shape[{k}]" for k in _RESULTS[site.name][-value.ndim :]]
    stacked = [name for name, each in operands.items() if each.ndim > 2]
    body = [f"{k} = {cast(k, True, dtype)}" for k, each in operands.items() if each.dtype != dtype]
    items = (f"{name}[{at(stack)}]" if name in stacked else name for name in operands)
    call = f"np.{site.name}({', '.join(items)})"
    if not stack:
        return site.call(site.name, operands, [*body, f"return {call}"])
    shapes = ", ".join(f"{name}.shape[:-2]" for name in stacked)
    if len(stacked) > 1:
        body += [f"stack = np.broadcast_shapes({shapes})"]
        body += [f"{name} = np.broadcast_to({name}, stack + {name}.shape[-2:])" for name in stacked]
    result = scalar_type(site.function(*samples).dtype)
    body += [
        f"{sizes(stack)} = {stacked[0]}.shape[:-2]",
        f"out = np.empty({tuple_of([*(f'n{k}' for k in stack), *own])}, {result})",
        *nest(stack, [f"out[{at(stack)}] = {call}"]),
        "return out",
    ]
    return site.call(site.name, operands, body)
