"""The adapter for Numba."""
