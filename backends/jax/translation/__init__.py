"""Run imperative NumPy code under `jit`, and list the lines that a user would have to edit."""
