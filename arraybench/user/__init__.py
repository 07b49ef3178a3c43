"""A user's own functions: how they are declared, found and made into kernels."""
