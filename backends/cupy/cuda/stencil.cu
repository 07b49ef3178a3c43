// Up to HALO steps in one launch, on a tile that stays in registers. A thread has ROWS × COLUMNS
// values, a warp spans the tile's width, and WARPS of them its height. Each step spoils one more
// ring at the tile's rim, so tiles overlap by HALO, and only what lies further in is stored.

constexpr int WIDTH = 32 * COLUMNS, HEIGHT = WARPS * ROWS;
static_assert(COLUMNS % LANES == 0 && HALO % LANES == 0, "no load may straddle the halo");
static_assert(2 * HALO < WIDTH && 2 * HALO < HEIGHT, "the halo must leave something to store");

struct alignas(16) Row { REAL at[COLUMNS]; };

// Each thread's first and last row. Steps use the two sets in turn, and so need only one barrier.
__shared__ Row firsts[2][WARPS][32], lasts[2][WARPS][32];

// Narrow an offset to 32 bits. One that is outside the tile stays outside.
__device__ int narrowed(long long offset) {
    return (int)min(max(offset, -1LL), (long long)(WIDTH + HEIGHT));
}

// A tile that is not AT_EDGE lies wholly within the plate's edges, and needs no checks.
template <bool AT_EDGE> __device__ __forceinline__ void advance(
    const REAL* __restrict__ before, REAL* __restrict__ after,
    long long height, long long width, long long top, long long left, int steps)
{
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int y = warp * ROWS, x = lane * COLUMNS;
    const long long corner = (top + y) * width + left + x;
    // The plate's edges, counted from this thread's first row and column.
    const int first_row = AT_EDGE ? narrowed(-top - y) : -1;
    const int first_column = AT_EDGE ? narrowed(-left - x) : -1;
    const int last_row = AT_EDGE ? narrowed(height - 1 - top - y) : ROWS;
    const int last_column = AT_EDGE ? narrowed(width - 1 - left - x) : COLUMNS;

    // The zeros beyond the plate only meet its edges, which keep their value.
    Row own[ROWS];
    #pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        #pragma unroll
        for (int c = 0; c < COLUMNS; c += LANES) {
            Wide loaded = {};
            if (first_row <= r && r <= last_row && first_column <= c && c <= last_column) {
                loaded = *reinterpret_cast<const Wide*>(before + corner + r * width + c);
            }
            for (int k = 0; k < LANES; ++k) own[r].at[c + k] = loaded.lane[k];
        }
    }

    #pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        firsts[step % 2][warp][lane] = own[0];
        lasts[step % 2][warp][lane] = own[ROWS - 1];
        __syncthreads();
        Row above = lasts[step % 2][max(warp - 1, 0)][lane];
        const Row beneath = firsts[step % 2][min(warp + 1, WARPS - 1)][lane];
        #pragma unroll
        for (int r = 0; r < ROWS; ++r) {
            const Row old = own[r], below = r < ROWS - 1 ? own[min(r + 1, ROWS - 1)] : beneath;
            const REAL west = __shfl_up_sync(~0u, old.at[COLUMNS - 1], 1);
            const REAL east = __shfl_down_sync(~0u, old.at[0], 1);
            #pragma unroll
            for (int c = 0; c < COLUMNS; ++c) {
                const REAL around = above.at[c] + below.at[c]
                    + (c > 0 ? old.at[max(c - 1, 0)] : west)
                    + (c < COLUMNS - 1 ? old.at[min(c + 1, COLUMNS - 1)] : east);
                const REAL next = old.at[c] + REAL(DIFFUSION) * (around - 4 * old.at[c]);
                const bool is_edge =
                    r == first_row || r == last_row || c == first_column || c == last_column;
                own[r].at[c] = is_edge ? old.at[c] : next;
            }
            above = old;
        }
    }

    #pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        #pragma unroll
        for (int c = 0; c < COLUMNS; c += LANES) {
            const bool is_right =
                HALO <= y + r && y + r < HEIGHT - HALO && HALO <= x + c && x + c < WIDTH - HALO;
            if (is_right && r <= last_row && c <= last_column) {
                Wide stored;
                for (int k = 0; k < LANES; ++k) stored.lane[k] = own[r].at[c + k];
                *reinterpret_cast<Wide*>(after + corner + r * width + c) = stored;
            }
        }
    }
}

// With two blocks or more on a multiprocessor, one can compute while another waits for memory.
extern "C" __global__ void __launch_bounds__(32 * WARPS, 2) stencil(
    const REAL* __restrict__ before, REAL* __restrict__ after,
    long long height, long long width, long long tiles_across, long long steps)
{
    const unsigned across = tiles_across;
    const long long top = (long long)(blockIdx.x / across) * (HEIGHT - 2 * HALO) - HALO;
    const long long left = (long long)(blockIdx.x % across) * (WIDTH - 2 * HALO) - HALO;
    if (top > 0 && left > 0 && top + HEIGHT < height && left + WIDTH < width) {
        advance<false>(before, after, height, width, top, left, steps);
    } else {
        advance<true>(before, after, height, width, top, left, steps);
    }
}
