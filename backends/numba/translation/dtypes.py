"""Write dtypes and conversions for the user's line, which has its own name for NumPy."""

from typing import Any

from .loops import scalar_type
from .sites import NP
from .values import Value


def users_scalar_type(dtype: Any) -> str:
    """Write NumPy's scalar type for a dtype."""
    return scalar_type(dtype).replace("np", NP, 1)


def converted(value: Value, dtype: Any) -> str:
    """Write an array or a number in a dtype."""
    kind = users_scalar_type(dtype)
    if value.dtype == dtype:
        return str(value)
    return f"{value}.astype({kind})" if value.is_array else f"{kind}({value})"
