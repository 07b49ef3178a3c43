"""Refuse the operations that Numba's type inference accepts, but that Numba cannot carry out."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import errors, typeinfer

_TEXT = types.StringLiteral, types.UnicodeType


def apply_strictly(inference: Any, constraint: Any) -> None:
    """Apply a constraint, or raise an error and give its result no type."""
    if getattr(constraint, "func", None) is operator.getitem:
        _check_index(inference.typevars[constraint.args[1].name].type)
    elif isinstance(constraint, typeinfer.SetItemConstraint):
        _check_index(inference.typevars[constraint.index.name].type)
    constraint(inference)
    if type(constraint) is typeinfer.CallConstraint and (signature := constraint.signature):
        keywords = [name for name, _ in constraint.kws if signature.pysig is None]
        function = getattr(inference.typevars[constraint.func].type, "typing_key", None)
        if function is np.average and signature.args[1:] and _is_given(signature.args[1]):
            keywords = ["axis"]
        if function is np.linalg.norm and any(isinstance(each, _TEXT) for each in signature.args):
            keywords = ["ord"]
        if keywords:
            inference.typevars[constraint.target].type = None
            raise errors.TypingError(f"got an unexpected keyword argument '{keywords[0]}'")


def _check_index(index: Any) -> None:
    """Refuse a mask with several axes, which Numba takes for a mask of one."""
    for part in index if isinstance(index, types.BaseTuple) else [index]:
        if isinstance(part, types.Array) and part.dtype == types.boolean and part.ndim > 1:
            raise errors.TypingError(f"found for signature: >>> getitem({index})")


def _is_given(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.BaseTuple)
