"""Numba's tuned forms of the workloads: threads, SIMD and no temporaries.

Large results come from a pool, which spares their page faults. Inner loops take slices and count
from zero, which spares the check for a negative index that would stop SIMD.
"""

from typing import Any

import numba
import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels import black_scholes as formula
from arraybench.kernels.model import Array
from arraybench.kernels.stencil import DIFFUSION

from .result_pool import empty, empty_like
from .simd import exp, log, reinterpret, simd, use_widest_vectors
from .tuned_dot import tuned
from .tuned_triad import triad

# The result's bytes from which threads repay their wake-up.
_THREADS_FROM = 2**16
_BLOCK = 1024
# Distances are computed this many columns at a time, so that their points stay in cache.
_STRIP = 2048


@numba.njit(forceinline=True, fastmath={"contract"})  # type: ignore[untyped-decorator]
def _scaled_cdf(scale: Any, d: Any, t: Any, scaled_density: Any) -> Any:
    real = type(d)
    series = real(0)
    for term in (formula.B5, formula.B4, formula.B3, formula.B2, formula.B1):
        series = (series + real(term)) * t
    return scale - scaled_density * series if d > 0 else scaled_density * series


@simd()
def _price_block(given: Any, call: Array, put: Array, start: int, stop: int) -> None:
    """Price the options from `start` to `stop`.

    The spot price times the density at d1 equals the present strike times that at d2, and one
    division gives two reciprocals.
    """
    use_widest_vectors()
    (spot, strike, years), real = given, call.dtype.type
    first, end = np.uint64(start), np.uint64(min(stop, call.size))
    # A core overlaps the iterations of short loops only, so the results hold two partial ones.
    for i in range(first, end):
        put[i] = strike[i] * exp(real(-formula.RATE) * years[i])
    for i in range(first, end):
        call[i] = log(spot[i] / put[i])
    for i in range(first, end):
        log_ratio, present_strike = call[i], put[i]
        spread = real(formula.VOLATILITY) * np.sqrt(years[i])
        d1 = log_ratio / spread + real(0.5) * spread
        d2 = d1 - spread
        density = spot[i] * real(formula.PEAK_DENSITY) * exp(real(-0.5) * d1 * d1)
        u1, u2 = real(1) + real(formula.P) * abs(d1), real(1) + real(formula.P) * abs(d2)
        both = real(1) / (u1 * u2)
        price = _scaled_cdf(spot[i], d1, u2 * both, density)
        price -= _scaled_cdf(present_strike, d2, u1 * both, density)
        call[i], put[i] = price, price - spot[i] + present_strike


@simd(parallel=True)
def _price(given: Any, call: Array, put: Array) -> None:
    if call.nbytes < _THREADS_FROM:
        _price_block(given, call, put, 0, call.size)
    else:
        for block in numba.prange(-(-call.size // _BLOCK)):
            _price_block(given, call, put, block * _BLOCK, (block + 1) * _BLOCK)


def black_scholes(*given: Array) -> tuple[Array, Array]:
    """Price the calls and puts in one pass, from the spot prices, strikes and years."""
    call, put = empty_like(*given), empty_like(*given)
    _price(given, call, put)
    return call, put


@simd()
def _heat_row(before: Array, after: Array, i: int) -> None:
    (height, width), real = before.shape, before.dtype.type
    row, new = before[i], after[i]
    if i == 0 or i == height - 1:
        for j in range(width):
            new[j] = row[j]
        return
    above, below = before[i - 1], before[i + 1]
    new[0], new[-1] = row[0], row[-1]
    for j in range(width - 2):
        adjacent = above[j + 1] + below[j + 1] + row[j] + row[j + 2]
        new[j + 1] = row[j + 1] + real(DIFFUSION) * (adjacent - real(4) * row[j + 1])


@simd(parallel=True)
def _heat_step(before: Array, after: Array) -> None:
    if after.nbytes < 2 * _THREADS_FROM:
        for i in range(len(after)):
            _heat_row(before, after, i)
    else:
        for i in numba.prange(len(after)):
            _heat_row(before, after, np.int64(i))  # type: ignore[arg-type]


def stencil(before: Array, steps: int) -> Array:
    """Run the steps of heat diffusion row by row, alternating between two buffers."""
    plates = [empty_like(before) for _ in range(min(steps, 2))]
    for step in range(steps):
        _heat_step(before, plates[step % 2])
        before = plates[step % 2]
    return before if steps else before.copy()


@numba.njit(forceinline=True)  # type: ignore[untyped-decorator]
def _in_order(bits: Any) -> Any:
    """Map a float's bits to an integer that sorts like the float, or back, so `max` vectorises."""
    return type(bits)(bits ^ np.iinfo(bits).max) if bits < 0 else bits


@simd()
def _softmax_row(row: Array, weights: Array) -> None:
    use_widest_vectors()
    largest = _in_order(reinterpret(row[0]))
    for j in range(row.size):
        largest = max(largest, _in_order(reinterpret(row[j])))
    top, total = reinterpret(_in_order(largest)), row.dtype.type(0)
    for j in range(row.size):
        weights[j] = exp(row[j] - top)
        total += weights[j]
    scale = row.dtype.type(1) / total
    for j in range(row.size):
        weights[j] *= scale


@simd(parallel=True)
def _softmax(x: Array, weights: Array) -> None:
    if x.nbytes < 2 * _THREADS_FROM:
        for i in range(len(x)):
            _softmax_row(x[i], weights[i])
    else:
        for i in numba.prange(len(x)):
            _softmax_row(x[i], weights[i])


def softmax(x: Array) -> Array:
    """Compute the softmax row by row, with a vectorised `exp` and threads for large inputs."""
    weights = empty_like(x)
    _softmax(x, weights)
    return weights


@simd()
def _distance_row(point: Array, axes: Array, row: Array) -> None:
    use_widest_vectors()
    for start in range(0, row.size, _STRIP):
        part = row[start : start + _STRIP]
        for j in range(part.size):
            part[j] = 0
        for axis in range(point.size):
            own, others = point[axis], axes[axis][start : start + _STRIP]
            for j in range(part.size):
                part[j] += (own - others[j]) * (own - others[j])
        for j in range(part.size):
            part[j] = np.sqrt(part[j])


@simd(parallel=True)
def _distances(x: Array, axes: Array, distances: Array) -> None:
    if distances.nbytes < _THREADS_FROM:
        for i in range(len(x)):
            _distance_row(x[i], axes, distances[i])
    else:
        for i in numba.prange(len(x)):
            _distance_row(x[i], axes, distances[i])


def pairwise(x: Array) -> Array:
    """Compute the pairwise distances row by row, from a transposed copy so that loops vectorise."""
    distances = empty((len(x), len(x)), x.dtype)
    _distances(x, np.ascontiguousarray(x.T), distances)
    return distances


FORMS: dict[str, Function] = {
    f"{form.__name__}_tuned": form for form in (triad, black_scholes, stencil, softmax, pairwise)
} | {"tuned": tuned}
