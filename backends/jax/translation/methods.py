"""Give translated values the operators, attributes and methods of NumPy's."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from . import reasons, updates, views
from .conversion import operand
from .extents import extent_of, refuse_padded
from .indexing import get_item
from .namespace import numpy
from .tracing import current, note, refuse
from .ufuncs import apply, python_number
from .values import NUMBERS, Array, Scalar, Value, concrete, is_traced

_ARITHMETIC = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "divmod": np.divmod},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "matmul": np.matmul},
    **{"lshift": np.left_shift, "rshift": np.right_shift},
}
_OTHER_OPERATORS = {
    **{"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
    **{"eq": np.equal, "ne": np.not_equal},
    **{"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert},
}
# The methods that take the same arguments as NumPy's functions of the same name.
_AS_FUNCTIONS = (
    *("sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"),
    *("cumsum", "cumprod", "dot", "clip", "round", "conj", "conjugate", "argsort", "argpartition"),
    *("ravel", "squeeze", "swapaxes", "diagonal", "trace", "repeat", "take", "nonzero"),
    *("searchsorted", "choose", "astype"),
)


def _operator(ufunc: Any, *operands: Any) -> Any:
    for each in operands:
        if not (isinstance(each, (Value, list, tuple, *NUMBERS)) or hasattr(each, "__dlpack__")):
            return NotImplemented
        # Python repeats a list that is multiplied by an integer.
        if isinstance(each, list | tuple) and not any(isinstance(o, Array) for o in operands):
            return NotImplemented
    if ufunc is np.matmul:
        return numpy.matmul(*operands)
    return apply(ufunc, *operands, is_operator=True)


def _in_place(ufunc: Any, array: Array, other: Any) -> Any:
    value = _operator(ufunc, array, other)
    return value if value is NotImplemented else updates.update(array, value)


def _shape(value: Value) -> tuple[Any, ...]:
    return tuple(extent_of(value, axis).length for axis in range(value.ndim))


def _set_shape(array: Any, shape: Any) -> None:
    note(reasons.SHAPE)
    if current().journals:
        refuse("under jit, a loop or a branch cannot change a shape", "use reshape")
    vars(array).update(vars(array.reshape(shape)))


def _length(array: Array) -> int:
    if 0 in array.extents:
        refuse_padded(array, "a Python sequence")
    if not array.ndim:
        raise TypeError("an array with no axes has no length")
    return array.padded_shape[0]


def _rows(array: Array) -> Iterator[Any]:
    return (get_item(array, row) for row in range(_length(array)))


def _one_or_many(arguments: tuple[Any, ...]) -> Any:
    return arguments[0] if len(arguments) == 1 else arguments or None


def _item(value: Any, *position: Any) -> Any:
    note(reasons.ITEM)
    value = value.ravel()[position] if len(position) == 1 else value[position]
    return python_number(value, type(value.dtype.type(0).item()))


def _as_list(value: Any) -> Any:
    return [_as_list(row) for row in value] if value.ndim else _item(value)


def _text(value: Any, form: str = "") -> str:
    if is_traced(value) and value.ndim and current().is_printing:
        return "an array"
    return format(concrete(value), form)


def _view(array: Any, *dtype: Any) -> Any:
    """Do as `view`. Another dtype gives a copy, which is refused once either array is written."""
    if not dtype:
        return array[...]
    new = views.as_array(array.read().view(*dtype))
    new.buffer.may_alias([array.buffer, *array.buffer.aliases])
    return new


class _Flat:
    """An array's attribute `flat`."""

    def __init__(self, array: Any) -> None:
        note(reasons.FLAT)
        self._array = array

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(self._array.size))

    def __getitem__(self, key: Any) -> Any:
        return self._array.flatten()[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        flat = self._array.flatten()
        flat[key] = value
        updates.store(self._array, flat.reshape(self._array.shape))


def _part(name: str) -> property:
    def assign(array: Array, value: Any) -> None:
        updates.set_item(views.part_of(name, array), ..., value)

    return property(partial(views.part_of, name), assign)


def _method(function: Callable[..., Any], *first: Any) -> Callable[..., Any]:
    return lambda *arguments, **keywords: function(*first, *arguments, **keywords)


def _reflected(ufunc: Any) -> Callable[..., Any]:
    return lambda value, other: _operator(ufunc, other, value)


_OF_VALUES: dict[str, Any] = {
    **{f"__{n}__": _method(_operator, u) for n, u in (_ARITHMETIC | _OTHER_OPERATORS).items()},
    **{f"__r{name}__": _reflected(ufunc) for name, ufunc in _ARITHMETIC.items()},
    **{name: _method(getattr(numpy, name)) for name in _AS_FUNCTIONS},
    **{name: _part(name) for name in ("real", "imag")},
    "shape": property(_shape, _set_shape),
    "size": property(lambda value: math.prod(value.shape)),
    "itemsize": property(lambda value: value.dtype.itemsize),
    "nbytes": property(lambda value: value.size * value.itemsize),
    "T": property(lambda value: numpy.transpose(value) if value.ndim else value),
    "mT": property(numpy.matrix_transpose),
    "reshape": lambda value, *shape, **more: numpy.reshape(value, _one_or_many(shape), **more),
    "transpose": lambda value, *axes: numpy.transpose(value, _one_or_many(axes)),
    "flatten": lambda value, order="C": numpy.copy(numpy.ravel(numpy.copy(value), order)),
    "item": _item,
    "tolist": _as_list,
    "__bool__": lambda value: bool(concrete(value)),
    "__int__": lambda value: int(concrete(value)),
    "__float__": lambda value: float(concrete(value)),
    "__complex__": lambda value: complex(concrete(value)),
    "__index__": lambda value: concrete(value).__index__(),
    "__hash__": lambda value: hash(concrete(value)),
    "__str__": _text,
    "__format__": _text,
    "__array__": lambda value, *dtype, **copy: np.asarray(value.read(), *dtype),
    "__array_namespace__": lambda value, api_version=None: numpy,
}
_OF_SCALARS: dict[str, Any] = {
    "copy": lambda scalar: scalar,
    "__deepcopy__": lambda scalar, memo: scalar,
    "__getitem__": lambda scalar, key: get_item(views.as_array(scalar), key),
}
_OF_ARRAYS: dict[str, Any] = {
    **{f"__i{name}__": _method(_in_place, ufunc) for name, ufunc in _ARITHMETIC.items()},
    **updates.METHODS,
    "copy": lambda array, order="C": numpy.copy(array, order),
    "view": _view,
    "flat": property(_Flat),
    "__copy__": lambda array: numpy.copy(array),
    "__deepcopy__": lambda array, memo: numpy.copy(array),
    "__getitem__": get_item,
    "__setitem__": updates.set_item,
    "__len__": _length,
    "__iter__": _rows,
    "__contains__": lambda array, value: bool((array == operand(value)).any()),
}
for _kind, _members in ((Value, _OF_VALUES), (Scalar, _OF_SCALARS), (Array, _OF_ARRAYS)):
    for _name, _member in _members.items():
        setattr(_kind, _name, _member)
