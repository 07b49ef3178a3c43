"""Make the random array that a shape in `--args` stands for, in any numeric type."""

from math import prod

import numpy as np

from arraybench.dtypes import COMPLEX, FLOAT, GENERAL_TYPES, INDEX, USER_DTYPES, dtype_named
from arraybench.errors import InputError, suggestion
from arraybench.kernels.inputs import aligned_empty
from arraybench.kernels.model import Array

_TYPES = (*GENERAL_TYPES, *USER_DTYPES)
# Signed integers are never zero, so they can divide, and products of a few do not overflow.
_LARGEST_SIGNED = 100


def type_named(word: str, argument: str) -> str:
    """Return the type that follows the shape in `argument`, or raise `InputError`."""
    name = dtype_named(word)
    if name in _TYPES:
        return name
    if whole := {"i8": "int", "u8": "uint"}.get(name):
        raise InputError(
            f"--args has {argument!r}, where 8 could count bits or bytes; "
            f"write {whole}8 or {whole}64"
        )
    raise InputError(
        f"--args has {argument!r}, but {word!r} is no type; {suggestion(name, (*_TYPES, 'int'))}"
        "choose from float, complex, int, bool, index, and NumPy's dtypes such as uint8"
    )


def random_array(
    shape: tuple[int, ...], kind: str, precision: str, rng: np.random.Generator, length: int
) -> Array:
    """Return an array of a type from `type_named`. An index is valid for an array of `length`."""
    follows = {FLOAT: precision, COMPLEX: np.result_type(precision, np.complex64), INDEX: np.intp}
    dtype = np.dtype(follows.get(kind, kind))  # type: ignore[call-overload]
    values = aligned_empty(prod(shape), dtype.name)
    if kind == INDEX:
        values[:] = rng.integers(length, size=values.size)
    elif dtype.kind == "b":
        values[:] = rng.integers(2, size=values.size, dtype=bool)
    elif dtype.kind in "iu":
        ends = (1, _LARGEST_SIGNED) if dtype.kind == "i" else (0, np.iinfo(dtype).max)
        values[:] = rng.integers(*ends, values.size, dtype, endpoint=True)
    elif dtype == np.float16:
        values[:] = rng.integers(2**11, size=values.size, dtype=np.uint16) / 2**11
    else:
        # Drawn in the dtype, since a cast to float32 can round up to 1.
        parts = values.view(values.real.dtype)
        rng.random(dtype=parts.dtype, out=parts)
    return values.reshape(shape)
