// Dot product in one launch. Compiled with REAL (float or double) and THREADS defined.

constexpr int LANES = 16 / sizeof(REAL);
struct alignas(16) Wide { REAL lane[LANES]; };

// The sum of `value` over the block, valid in thread 0.
__device__ double block_sum(double value) {
    __shared__ double warp_sums[THREADS / 32];
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32) {
        value = threadIdx.x < THREADS / 32 ? warp_sums[threadIdx.x] : 0.0;
        for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
    }
    return value;
}

extern "C" __global__ void __launch_bounds__(THREADS) dot(
    const REAL* __restrict__ a, const REAL* __restrict__ b, long long n,
    volatile double* partial_sums, unsigned* finished_blocks, REAL* result)
{
    const long long first = (long long)blockIdx.x * THREADS + threadIdx.x;
    const long long stride = (long long)gridDim.x * THREADS;

    // Wide loads need both vectors on a 16-byte boundary after the same number of elements.
    const unsigned offset = (unsigned long long)a % 16;
    const bool in_step = offset == (unsigned long long)b % 16;
    const long long head = in_step ? min(n, (long long)((16 - offset) % 16 / sizeof(REAL))) : n;
    const long long wides = (n - head) / LANES;
    const Wide* wide_a = reinterpret_cast<const Wide*>(a + head);
    const Wide* wide_b = reinterpret_cast<const Wide*>(b + head);

    REAL sums[LANES] = {};
    #pragma unroll 2
    for (long long i = first; i < wides; i += stride) {
        const Wide x = wide_a[i], y = wide_b[i];
        for (int k = 0; k < LANES; ++k) sums[k] += x.lane[k] * y.lane[k];
    }
    #pragma unroll 1
    for (long long i = first; i < head; i += stride) sums[0] += a[i] * b[i];
    const long long tail = head + wides * LANES + first;
    if (tail < n) sums[0] += a[tail] * b[tail];

    double total = 0.0;
    for (int k = 0; k < LANES; ++k) total += sums[k];
    total = block_sum(total);

    // The last block to finish adds the partial sums, in a fixed order.
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        partial_sums[blockIdx.x] = total;
        __threadfence();
        // atomicInc wraps to zero, which readies the counter for the next launch.
        is_last = atomicInc(finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;

    total = 0.0;
    for (int i = threadIdx.x; i < gridDim.x; i += THREADS) total += partial_sums[i];
    total = block_sum(total);
    if (threadIdx.x == 0) *result = (REAL)total;
}
