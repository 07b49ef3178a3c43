"""Describe an operand by its code, its Numba type and, if it has one, its constant value."""

import ast
from typing import Any

import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from .source import UNKNOWN, Source


class NoTranslation(Exception):
    """A rule does not apply to these operands."""


def require(condition: Any) -> None:
    """Leave a rule unless a condition holds."""
    if not condition:
        raise NoTranslation


class Value:
    """An operand. As text it is its code, which can stand anywhere in an expression."""

    def __init__(self, node: Any, source: Source, kinds: dict[ast.AST, Any]) -> None:
        self.node = node
        self.type: Any = kinds.get(node)
        self._source, self._kinds = source, kinds

    def __str__(self) -> str:
        """Return the code, in parentheses."""
        code = ast.unparse(self.node)
        return code if isinstance(self.node, ast.Slice) else f"({code})"

    @property
    def is_array(self) -> bool:
        """Tell whether this is an array with at least one axis."""
        return isinstance(self.type, types.Array) and self.type.ndim > 0

    @property
    def is_number(self) -> bool:
        """Tell whether this is a number or a truth value."""
        return isinstance(self.type, types.Number | types.Boolean)

    @property
    def is_list(self) -> bool:
        """Tell whether this is a list, of any items."""
        return isinstance(self.type, types.List | types.LiteralList)

    @property
    def ndim(self) -> int:
        """Return the number of axes of an array or a number."""
        require(self.is_array or self.is_number)
        return int(self.type.ndim) if self.is_array else 0

    @property
    def dtype(self) -> np.dtype[Any]:
        """Return the dtype of a numeric array or of a number."""
        kind = self.type.dtype if self.is_array else self.type
        require(isinstance(kind, types.Number | types.Boolean))
        return np.dtype(as_dtype(types.unliteral(kind)))

    @property
    def sample(self) -> Any:
        """Return a value of this type, on which NumPy can show the dtype of its result."""
        ones = np.ones((1,) * self.ndim, self.dtype)
        if self.is_array:
            return ones
        # Numba does not tell Python's numbers from NumPy's widest, and Python's are more common.
        return ones.item() if self.dtype.name in ("int64", "float64", "complex128") else ones[()]

    @property
    def items(self) -> list["Value"]:
        """Return the items of a tuple or a list that is written out."""
        require(isinstance(self.node, ast.Tuple | ast.List))
        require(not any(isinstance(each, ast.Starred) for each in self.node.elts))
        return [Value(each, self._source, self._kinds) for each in self.node.elts]

    @property
    def known(self) -> Any:
        """Return the value if it is the same on every call, or else `UNKNOWN`."""
        if (value := self._source.value_of(self.node)) is not UNKNOWN:
            return value
        # A variable's literal type may be that of only the first of its values.
        names = (each.id for each in ast.walk(self.node) if isinstance(each, ast.Name))
        is_stable = all(self._source.bindings[name] <= 1 for name in names)
        return _literal(self.type) if is_stable else UNKNOWN

    @property
    def constant(self) -> Any:
        """Return the value, which the rule needs to know."""
        require(self.known is not UNKNOWN)
        return self.known

    def as_dtype(self) -> np.dtype[Any]:
        """Return the numeric dtype that this operand names."""
        if isinstance(self.type, types.DType | types.NumberClass):
            return np.dtype(as_dtype(self.type.dtype))
        dtype: np.dtype[Any] = np.dtype(self.constant)
        require(dtype.kind in "biufc")
        return dtype


# An argument that may be left out.
Optional = Value | None


def constant_or(value: Value | None, default: Any) -> Any:
    """Return the constant value of an argument, or the default if it was left out."""
    return default if value is None else value.constant


def _literal(kind: Any) -> Any:
    if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral | types.StringLiteral):
        return kind.literal_value
    if isinstance(kind, types.BaseTuple):
        items = tuple(map(_literal, kind))
        return UNKNOWN if any(each is UNKNOWN for each in items) else items
    return None if kind == types.none else UNKNOWN
