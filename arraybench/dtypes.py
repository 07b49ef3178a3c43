"""The table of dtypes. It imports NumPy only on demand, since `--help` reads it."""

from collections.abc import Collection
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
    "float16": Dtype(2, 1e-2, 1e-2, ("f16", "fp16", "half", "f2")),
    "float32": Dtype(4, 2e-5, 1e-3, ("f32", "fp32", "single", "f4")),
    "float64": Dtype(8, 1e-10, 2e-5, ("f64", "fp64", "double", "f8")),
}
# Every backend has these, and a kernel runs in them unless it names others.
DEFAULT_DTYPES = ("float32", "float64")
# The dtypes that only a user's inputs can have, with their other names.
OTHER_DTYPES = {
    "bool": ("bool_", "boolean"),
    "int8": ("i1", "byte"),
    "int16": ("i16", "i2", "short"),
    "int32": ("i32", "i4", "intc"),
    "int64": ("i64", "int", "int_", "intp", "integer", "long"),
    "uint8": ("u1", "ubyte", "uchar"),
    "uint16": ("u16", "u2", "ushort"),
    "uint32": ("u32", "u4", "uintc"),
    "uint64": ("u64", "uint", "uintp", "ulong"),
    "complex64": ("c64", "c8", "csingle"),
    "complex128": ("c128", "c16", "cdouble"),
}
# NumPy has no arrays of bfloat16 to give a user's function.
USER_DTYPES = (*(name for name, dtype in DTYPES.items() if not dtype.package), *OTHER_DTYPES)
# The types in `--args` that are no one dtype. The first two follow the run's precision.
GENERAL_TYPES = FLOAT, COMPLEX, INDEX = "float", "complex", "index"
ALIASES = {
    **{alias: name for name, dtype in DTYPES.items() for alias in dtype.aliases},
    **{alias: name for name, aliases in OTHER_DTYPES.items() for alias in aliases},
}


def dtype_named(word: str) -> str:
    """Return the usual name of a dtype, for another such as "F32" or "np.float32"."""
    name = word.strip().lower().removeprefix("numpy.").removeprefix("np.")
    return ALIASES.get(name, name)


def precision_of(name: str) -> str:
    """Return the row of `DTYPES` that sets the precision of inputs of any dtype, such as uint8."""
    return name if name in DTYPES else "float32" if name == "complex64" else "float64"


def dtypes_meant(asked: Collection[str], offered: Collection[str]) -> list[str]:
    """Choose among the dtypes that a function runs in. One that it lacks means a precision.

    So float32 means complex64 too, and either precision suits inputs of whole numbers.
    """
    lacking = {name for name in asked if name in DEFAULT_DTYPES and name not in offered}
    has_floats = any(name in DTYPES or name.startswith("complex") for name in offered)
    return [
        name
        for name in offered
        if name in asked
        or (name.startswith("complex") and precision_of(name) in lacking)
        or (lacking and not has_floats)
    ]


def numpy_dtype(name: str) -> Any:
    """Return NumPy's dtype of that name. A package for it is imported only now, as that is slow."""
    if name in DTYPES and (package := DTYPES[name].package):
        import_module(package)
    return import_module("numpy").dtype(name)


def is_bfloat16(array: Any) -> bool:
    """Tell whether an array holds bfloat16, which NumPy does not count among its floats."""
    # It is asked inside timed uploads, and dtype.name takes microseconds.
    return bool(array.dtype.type.__name__ == "bfloat16")
