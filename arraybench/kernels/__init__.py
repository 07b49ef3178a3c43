"""The built-in kernels: plain NumPy functions, with one file for each computation.

This file lists their names, in the order of the reports. It imports nothing, so `--help` reads it.
"""

CORE = ("loop", "vectorized", "dot", "tuned", "matmul")
REDUCED_PRECISION = ("matmul_tf32", "matmul_bf16")
WORKLOADS = (
    *("triad", "triad_tuned", "black_scholes", "black_scholes_tuned", "stencil", "stencil_tuned"),
    *("softmax", "softmax_tuned", "attention", "attention_tuned", "pairwise", "pairwise_tuned"),
    *("recurrence", "histogram", "histogram_tuned", "fft", "sort"),
)
GROUPS = {"core": CORE, "workloads": WORKLOADS, "all": (*CORE, *REDUCED_PRECISION, *WORKLOADS)}
