"""Explain what JAX refuses in NumPy code, and how else to write it."""

from arraybench.adapter.base import Unsupported

from ..support import missing_attribute

_CONTROL = "use np.where; JAX's own spellings are lax.cond and lax.while_loop"
_NO_LISTS = "JAX takes no list in the place of an array"
_NO_OUT = "JAX has no out= argument", "assign the result to a name, and return it"
# A part of the error's type or message, the cause, and the remedy. The first that matches counts.
_CASES = (
    (
        "immutable",
        "JAX's arrays cannot be assigned to",
        "build a new array, as with np.where or np.pad; JAX's own spelling is x.at[i].set(v)",
    ),
    (
        "NonConcreteBooleanIndexError",
        "under jit, a boolean mask cannot set the size of an array",
        "use np.where(mask, x, 0)",
    ),
    ("TracerBoolConversionError", "under jit, an if or a while cannot test array values", _CONTROL),
    (
        "TracerIntegerConversionError",
        "under jit, an array value cannot serve as a Python integer",
        "pass the number as a scalar argument",
    ),
    (
        "TracerArrayConversionError",
        "this hands a JAX array to NumPy itself or to another library",
        "use NumPy's functions directly",
    ),
    (
        "problem arose with the `",
        "under jit, an array value cannot become a Python number",
        "leave out float(), int() and .item(), and use np in place of math",
    ),
    (
        "ConcretizationTypeError",
        "under jit, a size or a Python value cannot depend on array values",
        "give the result a fixed size, or keep the value in an array",
    ),
    (
        "unsupported format string",
        "under jit, array values cannot be formatted",
        "print them outside the function",
    ),
    ("requires ndarray or scalar arguments", _NO_LISTS, "put the list in np.array()"),
    ("non-tuple sequence for multidimensional indexing", _NO_LISTS, "put the list in np.array()"),
    (
        "unhashable type",
        "under jit, an array value cannot be a key of a dict or of a cache",
        "pass the number as a scalar argument, or index an array with it",
    ),
    ("'out' argument", *_NO_OUT),
    ("out argument of", *_NO_OUT),
    ("keyword argument 'out'", *_NO_OUT),
    ("keyword argument 'dtype'", "JAX takes no dtype= here", "cast with .astype in its place"),
    (
        "is not a valid JAX type",
        "under jit, a function can return only arrays and numbers",
        "return those alone",
    ),
)


def explain(error: Exception) -> Unsupported | None:
    """Return the cause and remedy of a known JAX error, or None for any other error."""
    text = f"{type(error).__name__} {error}"
    for mark, cause, remedy in _CASES:
        if mark in text:
            return Unsupported(cause, remedy)
    return missing_attribute(error, "JAX")
