"""The table of dtypes. It imports NumPy only on demand, since `--help` reads it."""

from importlib import import_module
from typing import Any, NamedTuple


class Dtype(NamedTuple):
    """What planning, option parsing and validation need to know of one dtype."""

    width_bytes: int
    # The relative error that the strict check allows.
    strict_rtol: float
    # A larger error is still ranked up to this, if NumPy's own rounding noise explains it.
    noise_rtol: float
    aliases: tuple[str, ...]
    # The package that teaches NumPy the name, if NumPy lacks it.
    package: str | None = None


DTYPES = {
    "bfloat16": Dtype(2, 2e-2, 2e-2, ("bf16",), package="ml_dtypes"),
    "float16": Dtype(2, 1e-2, 1e-2, ("f16", "fp16", "half")),
    "float32": Dtype(4, 2e-5, 1e-3, ("f32", "fp32", "single")),
    "float64": Dtype(8, 1e-10, 2e-5, ("f64", "fp64", "double")),
}
# Every backend has these, and a kernel runs in them unless it names others.
DEFAULT_DTYPES = ("float32", "float64")


def precision_of(name: str) -> str:
    """Return the row of `DTYPES` that sets the precision of inputs of any dtype, such as uint8."""
    return name if name in DTYPES else "float32" if name == "complex64" else "float64"


def numpy_dtype(name: str) -> Any:
    """Return NumPy's dtype of that name. A package for it is imported only now, as that is slow."""
    if name in DTYPES and (package := DTYPES[name].package):
        import_module(package)
    return import_module("numpy").dtype(name)


def is_bfloat16(array: Any) -> bool:
    """Tell whether an array holds bfloat16, which NumPy does not count among its floats."""
    # It is asked inside timed uploads, and dtype.name takes microseconds.
    return bool(array.dtype.type.__name__ == "bfloat16")
