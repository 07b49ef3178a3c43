// Each thread takes one wide value of each vector.

extern "C" __global__ void triad(
    const Wide* __restrict__ b, const Wide* __restrict__ c, Wide* __restrict__ a, long long wides)
{
    const long long i = thread_number();
    if (i >= wides) return;
    Wide sum = b[i];
    const Wide scaled = c[i];
    for (int k = 0; k < LANES; ++k) sum.lane[k] += REAL(SCALE) * scaled.lane[k];
    a[i] = sum;
}
