"""The crossover page."""
