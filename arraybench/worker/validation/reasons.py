"""Put into words how a result differs from the one that was expected."""

import math

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.kernels.model import Array
from arraybench.worker.validation.expected import Expected
from arraybench.worker.validation.relative_error import relative_error

_CLOSE, _FAR = 1e-3, 0.1
UNDECIDED = (
    "cannot be validated: it depends on the order of ties or on the signs of vectors, which "
    'libraries may choose; sort with kind="stable", or fix each vector\'s sign'
)
IGNORES_INPUTS = (
    "returned the same result for other values of its inputs, where NumPy's changes; "
    "compute it in each call"
)
OTHER_DRAWS = (
    "cannot be validated: it differs from NumPy's result, but it may draw other random numbers; "
    "draw them in the inputs, and pass them in as an array"
)


def of_result(position: int, expected: Expected) -> str:
    """Return the words that say which result a reason is about, if there is any doubt."""
    if name := expected.outline.changed_name(position, count := len(expected.arrays)):
        return f"the new value of {name}: "
    returned = count - len(expected.outline.changed) * (count == len(expected.outline.dtypes))
    return f"output {position + 1} of {returned}: " if returned > 1 else ""


def order_of_changes(expected: Expected) -> str:
    """Say in which order new values are to be returned, if there are several."""
    changed = expected.outline.changed
    return f"; return the new values in the order {', '.join(changed)}" * (len(changed) > 1)


def not_numbers(output: Array) -> str:
    """Say what was returned in the place of numbers."""
    value = output.flat[0] if output.size else None
    what = "None" if value is None else "text" if isinstance(value, str) else None
    return f"returned {what or f'an object of the class {type(value).__name__}'} instead of numbers"


def miscounted(count: int, expected: Expected, backend: Backend) -> str:
    """Say that there are too few or too many results."""
    changed, wanted = expected.outline.changed, len(expected.arrays)
    if not changed:
        return f"returned {count} value{'s' * (count != 1)} for {wanted}"
    how = "return" if backend.immutable_arrays else "change in place"
    return (
        f"it has {count} result{'s' * (count != 1)} for {wanted}; return what the function "
        f"returns, and {how} {', '.join(changed)}"
    )


def miss(output: Array, right: Array, error: float, expected: Expected) -> str:
    """Say how far an output is from the right one."""
    computation = expected.computation
    is_widened = right.dtype.kind in "fc" and not computation.draws
    source = "NumPy's float64 result" if is_widened else "NumPy's result"
    if expected.kernel.is_variant:
        source = f"the result of {computation.name}"
    if output.shape != right.shape:
        return f"returned shape {output.shape}, not {right.shape}"
    if right.dtype.kind in "biu":
        return _unequal(output, right, source, may_quote=not computation.has_one_size)
    if not math.isfinite(error):
        return "returned a value that is not finite where NumPy's is, or the reverse"
    off = f"{100 * error:,.0f}" if 0.1 <= error < 1e4 else f"{100 * error:.2g}"
    return f"off by {off} % from {source}"


def _unequal(output: Array, right: Array, source: str, may_quote: bool) -> str:
    """Count the whole numbers that differ. Real data is not quoted, since records get published."""
    places = np.argwhere(output != right)
    if not may_quote:
        return f"it differs from {source} in {len(places):,} of {right.size:,} values"
    first = tuple(map(int, places[0]))
    values = f"{output[first]} in place of {right[first]}"
    if right.size == 1:
        return f"it differs from {source}: {values}"
    return (
        f"it differs from {source} in {len(places):,} of {right.size:,} values; "
        f"the first, at {list(first)}, is {values}"
    )


def hint(output: Array, right: Array, error: float) -> str:
    """Suggest a remedy, since a function may have other right answers than NumPy's."""
    if right.dtype.kind not in "fc":
        return ""
    if 0 < error < _CLOSE:
        return "; if that is close enough, give @kernel an rtol"
    if relative_error(np.abs(output), np.abs(right)) < _CLOSE:
        return ", in sign alone; if the sign does not matter, return absolute values"
    return ""


def too_noisy(output: Array, right: Array, dtype: str) -> str:
    """Say that NumPy's own rounding is as large as the difference."""
    is_whole = right.dtype.kind in "biu"
    ours, theirs = np.abs(output), np.abs(right)
    is_reordered = not is_whole and relative_error(ours, theirs) > _FAR
    if is_reordered and relative_error(np.sort(ours, None), np.sort(theirs, None)) < _CLOSE:
        return (
            "cannot be validated: it has NumPy's values in another order, and rounding changes "
            "NumPy's own order too; sort the result"
        )
    remedy = "give @kernel an rtol or atol, or better conditioned inputs"
    if is_whole:
        remedy = "use float64" if dtype != "float64" else "use inputs that are not on a threshold"
    return (
        f"cannot be validated in {dtype}: rounding makes NumPy's own result miss the reference "
        f"too; {remedy}"
    )
