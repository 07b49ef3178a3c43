// One step. Each thread walks ROWS rows down one wide column, and keeps its neighbours in registers.

extern "C" __global__ void stencil(
    const Wide* __restrict__ before, Wide* __restrict__ after, long long height, long long wides)
{
    const long long column = (long long)blockIdx.y * blockDim.x + threadIdx.x;
    const long long top = (long long)blockIdx.x * ROWS;
    if (column >= wides) return;
    const bool is_first = column == 0, is_last = column == wides - 1;

    // Reads are clamped to the plate. What lies beyond only meets the edges, which keep their value.
    Wide strip[ROWS + 2];
    REAL left[ROWS], right[ROWS];
    #pragma unroll
    for (int r = 0; r < ROWS + 2; ++r) {
        const Wide* at = before + min(max(top + r - 1, 0LL), height - 1) * wides + column;
        strip[r] = *at;
        if (0 < r && r <= ROWS) {
            left[r - 1] = (at - !is_first)->lane[LANES - 1];
            right[r - 1] = (at + !is_last)->lane[0];
        }
    }

    #pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        const long long row = top + r;
        const Wide& own = strip[r + 1];
        Wide next;
        #pragma unroll
        for (int k = 0; k < LANES; ++k) {
            const REAL around = strip[r].lane[k] + strip[r + 2].lane[k]
                + (k > 0 ? own.lane[max(k - 1, 0)] : left[r])
                + (k < LANES - 1 ? own.lane[min(k + 1, LANES - 1)] : right[r]);
            const bool is_edge = row == 0 || row == height - 1
                || (is_first && k == 0) || (is_last && k == LANES - 1);
            const REAL heating = REAL(DIFFUSION) * (around - 4 * own.lane[k]);
            next.lane[k] = is_edge ? own.lane[k] : own.lane[k] + heating;
        }
        if (row < height) after[row * wides + column] = next;
    }
}
