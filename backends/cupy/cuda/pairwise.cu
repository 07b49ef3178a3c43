// A block of SIDE × SIDE threads for each tile of distances, with its points in shared memory.
// A thread has EACH × EACH of them, so that it uses every value that it reads EACH times.

constexpr int TILE = SIDE * EACH;

extern "C" __global__ void __launch_bounds__(THREADS) pairwise(
    const REAL* __restrict__ x, REAL* __restrict__ distances, long long n, long long tiles_across)
{
    // The extra column keeps a point's coordinates in different banks.
    __shared__ REAL rows[DIMENSIONS][TILE + 1], columns[DIMENSIONS][TILE + 1];
    const unsigned across = tiles_across, down = threadIdx.x / SIDE, along = threadIdx.x % SIDE;
    const long long top = (long long)(blockIdx.x / across) * TILE;
    const long long left = (long long)(blockIdx.x % across) * TILE;
    for (int i = threadIdx.x; i < TILE * DIMENSIONS; i += THREADS) {
        const int point = i / DIMENSIONS, axis = i % DIMENSIONS;
        rows[axis][point] = x[min(top + point, n - 1) * DIMENSIONS + axis];
        columns[axis][point] = x[min(left + point, n - 1) * DIMENSIONS + axis];
    }
    __syncthreads();

    REAL squares[EACH][EACH] = {};
    #pragma unroll 4
    for (int axis = 0; axis < DIMENSIONS; ++axis) {
        #pragma unroll
        for (int i = 0; i < EACH; ++i) {
            #pragma unroll
            for (int j = 0; j < EACH; ++j) {
                const REAL offset = rows[axis][i * SIDE + down] - columns[axis][j * SIDE + along];
                squares[i][j] += offset * offset;
            }
        }
    }

    #pragma unroll
    for (int i = 0; i < EACH; ++i) {
        #pragma unroll
        for (int j = 0; j < EACH; ++j) {
            const long long row = top + i * SIDE + down, column = left + j * SIDE + along;
            if (row < n && column < n) distances[row * n + column] = sqrt(squares[i][j]);
        }
    }
}
