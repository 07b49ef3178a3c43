"""What is computed: plain NumPy functions, one file per family."""

from arraybench.kernels import dot, matmul

KERNELS = {kernel.name: kernel for kernel in (*dot.KERNELS, *matmul.KERNELS)}
COMPUTATIONS = {kernel.computation.name: kernel.computation for kernel in KERNELS.values()}
