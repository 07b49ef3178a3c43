"""Let compiled code make NumPy's generators, use global ones, and call their `choice`.

Numba itself takes a generator only as an argument.
"""

import ctypes
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.imputils import lower_constant
from numba.extending import overload, overload_method

from arraybench.adapter.base import Function

from .random_errors import WITHOUT_REPLACEMENT

_GENERATOR = numba.typeof(np.random.default_rng(0))
# Compiled code holds the addresses of these.
_global_generators: list[np.random.Generator] = []


@cache
def counterpart_of_maker(value: Any) -> Any:
    """Return a compiled `default_rng`, `Generator` or bit generator, and any other value as is."""
    is_bit_generator = isinstance(value, type) and issubclass(value, np.random.BitGenerator)
    if value is np.random.Generator:
        return numba.njit(lambda bit_generator: bit_generator)
    if value is not np.random.default_rng and not is_bit_generator:
        return value

    # A bit generator becomes a whole generator, since Numba keeps only that alive.
    def make(seed: Any = None) -> Any:
        with numba.objmode(generator=_GENERATOR):
            generator = np.random.default_rng(value(seed))
        return generator  # noqa: RET504 (object mode cannot return)

    return numba.njit(named(value.__name__, make))


def named(name: str, function: Function) -> Function:
    """Add to a closure's name, so that its code in the disk cache gets a symbol of its own."""
    function.__qualname__ += f".{name}"
    return function


@lower_constant(types.NumPyRandomGeneratorType)  # type: ignore[untyped-decorator]
def _global_generator(context: Any, builder: Any, kind: Any, generator: Any) -> Any:
    """Refer to a generator by its addresses, which also keeps the code out of the disk cache."""
    _global_generators.append(generator)
    whole = context.make_helper(builder, kind)
    bits = context.make_helper(builder, numba.typeof(generator.bit_generator))
    whole.parent = context.add_dynamic_addr(builder, id(generator), "generator")
    bits.parent = context.add_dynamic_addr(builder, id(generator.bit_generator), "bit generator")
    interface = generator.bit_generator.ctypes
    for name in ("state", "next_uint64", "next_uint32", "next_double"):
        address = ctypes.cast(getattr(interface, name), ctypes.c_void_p).value
        field = name if name == "state" else f"fnptr_{name}"
        pointer = context.add_dynamic_addr(builder, address, name)
        setattr(bits, field, builder.ptrtoint(pointer, context.get_value_type(types.uintp)))
    whole.bit_generator = bits._getvalue()
    return whole._getvalue()


def population(a: Any) -> Any:
    """Return the first argument of `choice` as a number or an array, in compiled code."""


def items_at(a: Any, indices: Any) -> Any:
    """Return the items that `choice` has picked, in compiled code."""


@overload(population, strict=False)  # type: ignore[untyped-decorator]
def _population(a: Any) -> Function:
    return (lambda a: a) if isinstance(a, types.Integer) else (lambda a: np.asarray(a))


@overload(items_at, strict=False)  # type: ignore[untyped-decorator]
def _items_at(a: Any, indices: Any) -> Function:
    if isinstance(a, types.Integer):
        return lambda a, indices: indices
    return lambda a, indices: np.asarray(a)[indices]


@numba.njit  # type: ignore[untyped-decorator]
def by_weight(p: Any, shares: Any) -> Any:
    """Turn draws from [0, 1) into indices with the probabilities `p`."""
    sums = np.cumsum(np.asarray(p).astype(np.float64))
    return np.searchsorted(sums / sums[-1], shares, side="right")


@overload_method(types.NumPyRandomGeneratorType, "choice", strict=False)  # type: ignore[untyped-decorator]
def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Function:
    count = numba.njit((lambda a: a) if isinstance(a, types.Integer) else (lambda a: len(a)))

    def choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        if not replace:
            raise NotImplementedError(WITHOUT_REPLACEMENT)
        if p is None:
            return items_at(a, rng.integers(0, count(a), size))
        return items_at(a, by_weight(p, rng.random(size)))

    return choice
