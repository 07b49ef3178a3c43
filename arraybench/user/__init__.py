"""Declare, load and wrap a user's own functions as kernels."""
