// Both prices in one pass. The density at d2 follows from that at d1, which saves an exponential.

__device__ REAL normal_cdf(REAL d, REAL t, REAL density) {
    const REAL series =
        t * (REAL(B1) + t * (REAL(B2) + t * (REAL(B3) + t * (REAL(B4) + t * REAL(B5)))));
    return d > 0 ? 1 - density * series : density * series;
}

extern "C" __global__ void black_scholes(
    const Wide* __restrict__ spots, const Wide* __restrict__ strikes,
    const Wide* __restrict__ terms, Wide* __restrict__ calls, Wide* __restrict__ puts,
    long long wides)
{
    const long long i = thread_number();
    if (i >= wides) return;
    const Wide spot = spots[i], strike = strikes[i], years = terms[i];
    Wide call, put;
    #pragma unroll
    for (int k = 0; k < LANES; ++k) {
        const REAL present_strike = strike.lane[k] * exp(REAL(-RATE) * years.lane[k]);
        const REAL ratio = spot.lane[k] / present_strike;
        const REAL per_root = rsqrt(years.lane[k]);
        const REAL spread = REAL(VOLATILITY) * years.lane[k] * per_root;
        const REAL d1 = log(ratio) * per_root * REAL(1 / VOLATILITY) + REAL(0.5) * spread;
        const REAL d2 = d1 - spread;
        const REAL density = REAL(PEAK_DENSITY) * exp(REAL(-0.5) * d1 * d1);
        // One division gives both reciprocals.
        const REAL u1 = 1 + REAL(P) * fabs(d1), u2 = 1 + REAL(P) * fabs(d2), both = 1 / (u1 * u2);
        call.lane[k] = spot.lane[k] * normal_cdf(d1, u2 * both, density)
            - present_strike * normal_cdf(d2, u1 * both, density * ratio);
        put.lane[k] = call.lane[k] - spot.lane[k] + present_strike;
    }
    calls[i] = call;
    puts[i] = put;
}
