"""NumPy's dtypes by name, and bfloat16, whose package can take a second to import."""

from importlib import import_module
from typing import Any

import numpy as np


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        import_module("ml_dtypes")  # it teaches NumPy the name
    return np.dtype(name)


def width_of(name: str) -> int:
    """In bytes."""
    return 2 if name == "bfloat16" else np.dtype(name).itemsize


def is_bfloat16(array: Any) -> bool:
    # It is asked inside timed uploads, and dtype.name takes microseconds.
    return bool(array.dtype.type.__name__ == "bfloat16")
