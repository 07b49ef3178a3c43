"""Which array library is fastest, and from what size the GPU beats the CPU."""

from arraybench.analysis.crossover import find_crossover

__all__ = ["find_crossover"]
