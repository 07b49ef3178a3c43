// Put before each workload's kernel. REAL is float or double, and LANES of them are one load.

struct alignas(LANES * sizeof(REAL)) Wide { REAL lane[LANES]; };

__device__ long long thread_number() { return (long long)blockIdx.x * blockDim.x + threadIdx.x; }
