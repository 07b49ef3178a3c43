"""What is computed: plain NumPy functions, one file per family."""

from arraybench.kernels import dot, matmul

KERNELS = {kernel.name: kernel for kernel in (*dot.KERNELS, *matmul.KERNELS)}
COMPUTATIONS = {each.name: each for each in (dot.DOT_PRODUCT, matmul.MATRIX_PRODUCT)}
