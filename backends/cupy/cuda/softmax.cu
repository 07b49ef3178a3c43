// A block for each row of wide values, of which a thread has up to SHARE. The row stays in
// registers, so it is read only once, and the result may take its place.

constexpr int WARPS = THREADS / 32;

struct Larger { __device__ REAL operator()(REAL a, REAL b) const { return fmax(a, b); } };
struct Sum { __device__ REAL operator()(REAL a, REAL b) const { return a + b; } };

// Valid in every thread. Each way to join has its own shared memory, so one barrier is enough.
template <typename Join> __device__ REAL over_block(REAL value, Join join) {
    __shared__ REAL by_warp[WARPS];
    for (int step = 16; step > 0; step /= 2) value = join(value, __shfl_xor_sync(~0u, value, step));
    if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = by_warp[0];
    for (int warp = 1; warp < WARPS; ++warp) value = join(value, by_warp[warp]);
    return value;
}

extern "C" __global__ void __launch_bounds__(THREADS) softmax(
    const Wide* x, Wide* result, long long row_wides)
{
    const int wides = row_wides;
    const long long start = (long long)blockIdx.x * wides;
    Wide own[SHARE];
    #pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        // Past the end, the last value is read again: it cannot change the maximum.
        own[j] = x[start + min(j * THREADS + (int)threadIdx.x, wides - 1)];
    }

    REAL top = own[0].lane[0];
    #pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        for (int k = 0; k < LANES; ++k) top = fmax(top, own[j].lane[k]);
    }
    top = over_block(top, Larger());

    REAL total = 0;
    #pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        #pragma unroll
        for (int k = 0; k < LANES; ++k) {
            own[j].lane[k] = exp(own[j].lane[k] - top);
            if (j * THREADS + threadIdx.x < wides) total += own[j].lane[k];
        }
    }
    const REAL scale = 1 / over_block(total, Sum());

    #pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        for (int k = 0; k < LANES; ++k) own[j].lane[k] *= scale;
        if (j * THREADS + threadIdx.x < wides) result[start + j * THREADS + threadIdx.x] = own[j];
    }
}
