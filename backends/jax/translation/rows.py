"""The items that a rolled loop appends to a list, which cost no operation until they are read."""

from typing import Any

from .values import Array, Scalar, Step, Value


def row(stack: Array, number: int, like: Value) -> Value:
    """Return one row of an array of stacked items, as the same kind of value as `like`."""
    if isinstance(like, Scalar):
        return _ScalarRow(stack, number, like)
    step = Step(
        lambda data: data[number],
        lambda data, new: data.at[number].set(new),
        lambda array: array[number],
        number,
    )
    stack.buffer.is_c_ordered = isinstance(like, Array) and like.is_c_ordered
    view = stack.through(step, like.padded_shape, {})
    view.row = stack, number
    return view


class _ScalarRow(Scalar):
    """A scalar that is taken from its array on each read."""

    def __init__(self, stack: Array, number: int, like: Scalar) -> None:
        self._whole, self._number = stack.buffer.data, number
        super().__init__(self._whole, like.is_python, like.loops)
        self.row = stack, number

    def read(self) -> Any:
        return self._whole[self._number]
