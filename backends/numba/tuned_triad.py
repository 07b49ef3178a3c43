"""Numba's tuned triad, which writes a result that cannot stay in the cache straight to memory.

An ordinary store first reads its cache line, which adds a third to the triad's traffic.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from arraybench.kernels.model import Array
from arraybench.kernels.triad import SCALE
from arraybench.system.cpu import cache_bytes, visible_cores

from ..support import LENGTHS_DIFFER
from .result_pool import CACHE_LINE, POOLED_FROM, empty_like
from .simd import simd, use_widest_vectors

# The result's bytes from which threads repay their wake-up.
_THREADS_FROM = 2**19
# The result's bytes from which the three vectors exceed the cache. Only a pooled one is aligned.
STREAMED_FROM = max(POOLED_FROM, (cache_bytes(visible_cores()) or 2**28) // 3)
# The pool costs microseconds, and below 32 MiB the C library reuses one result's memory too.
_POOLED_FROM = min(STREAMED_FROM, 2**25)
# A streamed block is longer, since it ends with a fence.
_BLOCK, _STREAMED_BLOCK = 1024, 2**15


@intrinsic  # type: ignore[untyped-decorator]
def _stream(context: Any, b: Any, c: Any, a: Any, start: Any, stop: Any) -> Any:
    """Compute whole cache lines of `a` with non-temporal stores, or return False if it cannot."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not all(each.dtype == a.dtype and each.is_c_contig for each in (b, c)):
            return cgutils.false_bit
        count = 8 * CACHE_LINE // a.dtype.bitwidth
        line = ir.VectorType(context.get_value_type(a.dtype), count)
        arrays = zip((b, c, a), arguments[:3], strict=True)
        data = [context.make_array(kind)(context, builder, each).data for kind, each in arrays]
        step = context.get_constant(numba.intp, count)
        with cgutils.for_range_slice(builder, *arguments[3:], step) as (i, _):
            *given, result = (builder.bitcast(builder.gep(p, [i]), line.as_pointer()) for p in data)
            first, second = (builder.load(each, align=1) for each in given)
            scaled = builder.fmul(second, line([SCALE] * count), flags=["contract"])
            values = builder.fadd(first, scaled, flags=["contract"])
            store = builder.store(values, result, align=CACHE_LINE)
            store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))
        # Another thread might otherwise not yet see these stores.
        builder.fence("seq_cst")
        return cgutils.true_bit

    return numba.boolean(b, c, a, numba.intp, numba.intp), generate


@simd()
def _block(b: Array, c: Array, a: Array, start: int, stop: int) -> None:
    use_widest_vectors()
    for i in range(np.uint64(start), np.uint64(min(stop, a.size))):
        a[i] = b[i] + a.dtype.type(SCALE) * c[i]


@simd(parallel=True)
def _triad(b: Array, c: Array, a: Array) -> None:
    if a.nbytes < _THREADS_FROM:
        _block(b, c, a, 0, a.size)
        return
    streams = a.nbytes >= STREAMED_FROM
    length = _STREAMED_BLOCK if streams else _BLOCK
    for block in numba.prange(-(-a.size // length)):
        start, stop = block * length, (block + 1) * length
        if not (streams and stop <= a.size and _stream(b, c, a, start, stop)):
            _block(b, c, a, start, stop)


@simd()
def _short_triad(b: Array, c: Array) -> Array:
    """Allocate the result in compiled code, since Python's microsecond would show."""
    if b.size != c.size:
        raise ValueError(LENGTHS_DIFFER)
    a = np.empty(b.size, b.dtype)
    _triad(b, c, a)
    return a


def triad(b: Array, c: Array) -> Array:
    """Compute the triad in one pass, with threads for large vectors."""
    if b.nbytes < _POOLED_FROM:
        return _short_triad(b, c)
    a = empty_like(b, c)
    _triad(b, c, a)
    return a
