"""Supply what Numba lacks of NumPy, and list the lines that a user would have to edit."""
