"""NPBench on each backend, against NumPy and against its hand-written ports."""
