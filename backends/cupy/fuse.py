"""CuPy with `cupy.fuse`: one kernel for a whole function of elementwise steps and reductions."""

from typing import Any

from arraybench.adapter.base import Function, Unsupported
from arraybench.errors import first_line

from .python_values import VariablesWatch, is_cupys
from .switch import CupyWithSwitch, Refusals, changes_python_values, refusal

_FUSE_A_PART = "fuse only the elementwise steps, in a function of their own"
_WHILE_TRACING: Refusals = {
    "keepdims": ("cupy.fuse has no reduction with keepdims", "index the result with None instead"),
    r"slicing|[Ii]ndices|indexing|supports `\[": (
        "cupy.fuse cannot read or write a part of an array",
        "pass each slice in as an argument",
    ),
    "Python scalar|as an integer": (
        "cupy.fuse cannot branch on a value, count up to it, or make a Python number of it",
        "use np.where for a branch, and a constant for a count",
    ),
    "`shape`|no len|attribute '(shape|size)'|not iterable|unpack": (
        "cupy.fuse cannot tell the shape of an array, or loop over it",
        _FUSE_A_PART,
    ),
    "Concrete ndarray": (
        "cupy.fuse cannot use an array that does not come from the arguments",
        "pass that array in as an argument",
    ),
    "": (
        "cupy.fuse has only elementwise operations and simple reductions, and this needs another",
        _FUSE_A_PART,
    ),
}
_AROUND_TRACING: Refusals = {
    "Invalid argument type|Unsupported input type": (
        "cupy.fuse takes only arrays and numbers as arguments",
        "pass each array as an argument of its own",
    ),
    "return value": (
        "cupy.fuse can return only an array or a tuple of arrays",
        "put the other results together outside the function",
    ),
}


class CupyFuseBackend(CupyWithSwitch):
    """The adapter for CuPy with `cupy.fuse` on the whole function."""

    switch = "cupy.fuse"

    def _switched(self, function: Function) -> Function:
        # The function's own name need not be free, or even valid, in CUDA.
        fused = self._cupy.fuse(kernel_name="fused")(_for_tracing(function))

        def call(*arguments: Any) -> Any:
            try:
                return fused(*arguments)
            except Exception as error:
                is_of_device = type(error).__name__.startswith("CUDA")
                if isinstance(error, Unsupported) or is_of_device or self.is_out_of_memory(error):
                    raise
                said = first_line(error).replace("\\", "")
                other = f"cupy.fuse could not make a kernel of it ({said})", _FUSE_A_PART
                raise refusal(error, function, {**_AROUND_TRACING, "": other}) from error

        return call


def _for_tracing(function: Function) -> Function:
    """Wrap a function in the checks on its tracing, which cost a fused call nothing."""
    has_effects = False

    def traced(*arguments: Any) -> Any:
        nonlocal has_effects
        if not (proxies := list(filter(is_cupys, arguments))):
            raise Unsupported(
                "cupy.fuse would run it unfused, since no argument is itself an array",
                "pass each array as an argument of its own",
            )
        for proxy in proxies:
            # It takes any index, so Python would loop over it for ever.
            type(proxy).__iter__ = None
        variables = VariablesWatch(function)
        try:
            result = function(*arguments)
        except (Unsupported, MemoryError):
            raise
        except Exception as error:
            raise refusal(error, function, _WHILE_TRACING) from error
        # After any error, CuPy traces again by a slower method, so this must not be forgotten.
        if has_effects := has_effects or variables.has_seen_a_change():
            raise changes_python_values("cupy.fuse")
        return result

    return traced
