"""What Numba's tuned forms share: compiler options, and an exp and a log that vectorise.

Numba's own are calls into the C library, one value at a time, unless it has Intel's SVML.
These are accurate to a few units in the last place, and handle only what their docstrings say.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, overload

from arraybench.adapter.base import Function

_F = TypeVar("_F", bound=Function)
_LOG_2 = math.log(2)
# log 2 in two parts. The first has so few bits that its product with any exponent is exact.
_LOG_2_HEAD, _LOG_2_TAIL = 0.693359375, -2.1219444005469058e-4
# The number of terms that each series needs, by the float's width in bits.
_EXP_TERMS, _LOG_TERMS = {32: 8, 64: 14}, {32: 5, 64: 10}
# Without "reassoc", which would undo the two-part reduction.
_IN_ORDER = {"fastmath": {"contract"}, "error_model": "numpy", "forceinline": True}


def simd(parallel: bool = False) -> Callable[[_F], _F]:
    """Allow reordered sums and fused multiply-adds, but keep NaN and infinity meaningful."""
    decorator: Callable[[_F], _F] = numba.njit(
        cache=True, parallel=parallel, fastmath={"reassoc", "contract"}, error_model="numpy"
    )
    return decorator


@intrinsic  # type: ignore[untyped-decorator]
def reinterpret(context: Any, value: Any) -> Any:
    """Reinterpret a float's bits as a signed integer, or the reverse."""
    other = "int" if isinstance(value, numba.types.Float) else "float"
    result = getattr(numba.types, f"{other}{value.bitwidth}")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return result(value), generate


@intrinsic  # type: ignore[untyped-decorator]
def use_widest_vectors(context: Any) -> Any:
    """Let the calling function's loops use 512-bit vectors. On Intel's CPUs, LLVM stops at 256."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        # llvmlite's own `add` admits only the attributes that it knows.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')

    return numba.void(), generate


def exp(x: Any) -> Any:
    """Compute exp(x) for x up to 80, giving 0 for a result under the least normal number."""
    raise NotImplementedError("only compiled code can call this")


def log(x: Any) -> Any:
    """Compute log(x) for a positive, finite, normal x."""
    raise NotImplementedError("only compiled code can call this")


def _kinds(x: Any) -> tuple[Any, Any, int, int]:
    """Return a float type, the integer type as wide, its fraction bits and its exponent bias."""
    limits = np.finfo(str(x))
    return limits.dtype.type, np.dtype(f"int{x.bitwidth}").type, limits.nmant, limits.maxexp - 1


@overload(exp, jit_options=_IN_ORDER, strict=False)  # type: ignore[untyped-decorator]
def _exp(x: Any) -> Any:
    real, whole, fraction, bias = _kinds(x)
    terms = tuple(real(1 / math.factorial(k)) for k in reversed(range(_EXP_TERMS[x.bitwidth])))
    least = real((1 - bias) * _LOG_2)
    # Adding this rounds to a whole number, and leaves it, biased, in the low bits.
    rounder = real(1.5 * 2**fraction + bias)

    def compute(x: Any) -> Any:
        shifted = x * real(1 / _LOG_2) + rounder
        power = shifted - rounder
        rest = x - power * real(_LOG_2_HEAD) - power * real(_LOG_2_TAIL)
        series = real(0)
        for term in terms:
            series = series * rest + term
        scale = reinterpret(whole(reinterpret(shifted) << fraction))
        return real(0) if x < least else series * scale

    return compute


@overload(log, jit_options=_IN_ORDER, strict=False)  # type: ignore[untyped-decorator]
def _log(x: Any) -> Any:
    real, whole, fraction, _ = _kinds(x)
    terms = tuple(real(2 / (2 * k + 1)) for k in reversed(range(_LOG_TERMS[x.bitwidth])))
    root_half = real(0.5**0.5).view(whole)

    def compute(x: Any) -> Any:
        # x is 2^power times a number between the roots of 1/2 and 2.
        power = whole(whole(reinterpret(x) - root_half) >> fraction)
        near_one = reinterpret(whole(reinterpret(x) - (power << fraction)))
        ratio = (near_one - real(1)) / (near_one + real(1))
        series = real(0)
        for term in terms:
            series = series * (ratio * ratio) + term
        return real(np.int32(power)) * real(_LOG_2) + ratio * series

    return compute
