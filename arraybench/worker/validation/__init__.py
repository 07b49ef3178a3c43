"""Check a backend's results against NumPy's."""
