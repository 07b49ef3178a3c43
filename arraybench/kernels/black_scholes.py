"""Prices of n European options: a long chain of elementwise steps, each with a temporary."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import between
from arraybench.kernels.model import Array, Arrays
from arraybench.kernels.workload import size_range, workload

RATE, VOLATILITY = 0.02, 0.3
# NumPy has no erf. These give the normal tail to 7.5e-8: Abramowitz and Stegun, 26.2.17.
P, B1, B2, B3, B4, B5 = 0.2316419, 0.31938153, -0.356563782, 1.781477937, -1.821255978, 1.330274429
PEAK_DENSITY = 0.3989422804014327


def normal_cdf(d: Array) -> Any:
    """Approximate the standard normal cumulative distribution function."""
    t = 1.0 / (1.0 + P * np.abs(d))
    series = t * (B1 + t * (B2 + t * (B3 + t * (B4 + t * B5))))
    tail = PEAK_DENSITY * np.exp(-0.5 * d * d) * series
    return np.where(d > 0.0, 1.0 - tail, tail)


def black_scholes(spot: Array, strike: Array, years: Array) -> Any:
    """Price a European call and put for each option, by the Black-Scholes formula."""
    spread = VOLATILITY * np.sqrt(years)
    d1 = (np.log(spot / strike) + (RATE + 0.5 * VOLATILITY * VOLATILITY) * years) / spread
    present_strike = strike * np.exp(-RATE * years)
    call = spot * normal_cdf(d1) - present_strike * normal_cdf(d1 - spread)
    return call, call - spot + present_strike


def options(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make n options near the money, where neither price is lost to cancellation in float32."""
    return between(n, rng, dtype, (90, 110), (90, 110), (1, 3))


KERNELS = workload(
    black_scholes,
    inputs=options,
    sizes=size_range(2**10, 2**22, 4),
    gpu_sizes=(2**24,),
    size_is="options",
    flops=lambda n: 58 * n,
    shapes=lambda n: [(n,)] * 3,
    values_out=lambda n: 2 * n,
    tuned=True,
)
