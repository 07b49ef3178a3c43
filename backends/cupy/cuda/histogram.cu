// Counts in equal bins from 0 to 1. Compiled with REAL (float or double), BINS and THREADS defined.
// BINS is a power of two, so that a product decides the bin as NumPy's edges do.

extern "C" __global__ void __launch_bounds__(THREADS) histogram(
    const REAL* __restrict__ x, long long n, unsigned long long* counts)
{
    // Each block counts in shared memory, where an atomic addition is far cheaper.
    __shared__ unsigned own[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) own[bin] = 0;
    __syncthreads();

    const long long stride = (long long)gridDim.x * THREADS;
    #pragma unroll 4
    for (long long i = (long long)blockIdx.x * THREADS + threadIdx.x; i < n; i += stride) {
        const REAL value = x[i];
        // The last bin includes its right edge.
        if (value >= 0 && value <= 1) atomicAdd(own + min((int)(value * BINS), BINS - 1), 1u);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) {
        if (own[bin]) atomicAdd(counts + bin, (unsigned long long)own[bin]);
    }
}
