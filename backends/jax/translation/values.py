"""The stand-ins for NumPy's scalars and mutable arrays, which hold JAX's immutable values.

`methods.py` gives them their operators and methods.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from arraybench.adapter.source_edits import Span

from . import reasons
from .affine import Affine
from .buffers import Buffer
from .tracing import current, note, refuse

if TYPE_CHECKING:
    from .extents import Extent

NUMBERS = (bool, int, float, complex, np.number, np.bool_)
# XLA's time to compile a chain of small writes grows with its square, so each counts as this many.
_SMALL_WRITE = 8
# The rolled loops without which a value would be known. None if it depends on an array.
Loops = frozenset[Span] | None


class Value:
    """A scalar or an array."""

    dtype: np.dtype[Any]
    # The shape of `read()`, which is larger than NumPy's along an axis that has an extent.
    padded_shape: tuple[int, ...] = ()
    extents: "dict[int, Extent]"
    is_python = False
    loops: Loops = None
    # For an item that a rolled loop appended to a list: the array of all such, and its index.
    row: "tuple[Array, int] | None" = None
    # NumPy's scalars then leave an operation to this class.
    __array_ufunc__ = None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __getitem__(self, key: Any) -> Any: ...
        def __eq__(self, other: object) -> Any: ...

    def read(self) -> Any:
        """Return the current contents, with any padding."""
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        """Return the number of axes."""
        return len(self.padded_shape)


class Scalar(Value):
    """An immutable number of NumPy's, or of Python's if `is_python`, which widens no array."""

    # For one that `is_known`, the calls of NumPy's functions that it came from.
    origins = frozenset[Span]()

    def __init__(
        self,
        data: Any,
        is_python: bool = False,
        loops: Loops = None,
        affine: Affine | None = None,
        token: Hashable = None,
    ) -> None:
        self._data, self.is_python, self.loops = data, is_python, loops
        self.dtype, self.extents, self.token = np.dtype(data.dtype), {}, token or object()
        if affine is None and self.dtype.kind in "iu":
            new = Affine.between(0 if self.dtype.kind == "u" else -math.inf, math.inf)
            affine = (
                Affine(int(data)) if self.is_known else current().shared(("value", self.token), new)
            )
        self.affine = affine

    def read(self) -> Any:
        """Return the number as a JAX array, or as NumPy's scalar if it is known."""
        return self._data

    @property
    def is_known(self) -> bool:
        """Tell whether it was computed from plain numbers alone."""
        return isinstance(self._data, np.generic)


@dataclass(frozen=True)
class Step:
    """One step from an array to a view of it."""

    get: Callable[[Any], Any]
    # Takes the array's contents and the view's new contents, and returns the array's new ones.
    put: Callable[[Any, Any], Any]
    # Takes the same step on a NumPy array, whose strides then tell if a reshape must copy.
    on_numpy: Callable[[Any], Any]
    # Equal for steps that are known to be the same.
    key: Hashable
    reorders: bool = False
    # For a slice, the start and the size of the block that it covers on each axis.
    block: tuple[tuple[Affine, int], ...] = ()

    def is_apart_from(self, other: "Step") -> bool:
        """Tell whether two slices of one array are known to have no item in common."""
        pairs = zip(self.block, other.block, strict=False)
        return any((b - a).lowest >= m or (a - b).lowest >= n for (a, m), (b, n) in pairs)


class Array(Value):
    """A mutable array: a buffer, or a view of one."""

    def __init__(self, buffer: Buffer, extents: "dict[int, Extent] | None" = None) -> None:
        self.buffer, self.extents = buffer, extents or {}
        self.steps: tuple[Step, ...] = ()
        self.padded_shape, self.dtype = tuple(buffer.data.shape), np.dtype(buffer.data.dtype)
        # The in-place operators whose results this array would hold without a translation.
        self.updates = buffer.updates

    def through(self, step: Step, shape: Iterable[int], extents: "dict[int, Extent]") -> "Array":
        """Return the view that a step leads to."""
        view = self.alias()
        view.row = None
        view.steps, view.padded_shape, view.extents = (*self.steps, step), tuple(shape), extents
        return view

    def read(self) -> Any:
        """Return the current contents, with any padding."""
        for span in self.buffer.updates - self.updates:
            note(reasons.SHARED_UPDATE, span)
        data, steps = self.buffer.read(), self.steps
        if steps and (last := self.buffer.last_write()):
            if steps[0].key == last.step.key:
                data, steps, last.was_read = last.new, steps[1:], True
            elif last.was_read and steps[0].is_apart_from(last.step):
                data = last.before
        return reduce(lambda data, step: step.get(data), steps, data)

    def write(self, data: Any) -> None:
        """Replace the contents, padding included."""
        current().spend(_SMALL_WRITE if data.size <= 64 else 2)
        parents = [self.buffer.read()]
        for step in self.steps[:-1]:
            parents.append(step.get(parents[-1]))
        for step, parent in zip(self.steps[:0:-1], parents[::-1], strict=False):
            data = step.put(parent, data)
        if self.steps:
            self.buffer.write_part(self.steps[0], data)
        else:
            self.buffer.write(data)

    @property
    def token(self) -> Hashable:
        """Return an object that arrays have in common only if their contents are equal."""
        key: Hashable = current().shared((self.buffer.token, *(step.key for step in self.steps)))
        return key

    @property
    def is_c_ordered(self) -> bool:
        """Tell whether NumPy is known to lay out its axes in C order, with gaps or without."""
        is_reordered = any(step.reorders for step in self.steps)
        return self.ndim < 2 or (self.buffer.is_c_ordered and not is_reordered)

    def on_numpy(self) -> Any:
        """Return an unfilled NumPy array that is laid out as this one."""
        whole = np.empty(self.buffer.data.shape, bool)
        return reduce(lambda array, step: step.on_numpy(array), self.steps, whole)

    def is_same(self, other: Any) -> bool:
        """Tell whether another value is this very view, as the result of `+=` is."""
        return (
            isinstance(other, Array) and other.buffer is self.buffer and other.steps is self.steps
        )

    def alias(self, updates: frozenset[Span] = frozenset()) -> "Array":
        """Return another object for the same view, which holds these updates too."""
        new = Array.__new__(Array)
        vars(new).update(vars(self), updates=self.updates | updates)
        return new


def known(number: Any, origins: Iterable[Span | None]) -> Scalar:
    """Return a scalar that NumPy has computed from plain numbers."""
    scalar = Scalar(number, loops=frozenset())
    scalar.origins = frozenset(filter(None, origins))
    return scalar


def new_array(
    data: Any,
    extents: "dict[int, Extent] | None" = None,
    is_c_ordered: bool = True,
    token: Hashable = None,
) -> Array:
    """Return an array with a buffer of its own."""
    return Array(Buffer(cast(data, data.dtype), is_c_ordered or data.ndim < 2, token), extents)


def result(data: Any, sources: Iterable[Any] = (), extents: Any = None, token: Any = None) -> Any:
    """Return what NumPy computes from `sources`: a new array, or a scalar if there is no axis."""
    current().spend()
    if not data.ndim:
        return Scalar(cast(data, data.dtype), loops=loops_of(*sources), token=token)
    is_c_ordered = all(each.is_c_ordered for each in sources if isinstance(each, Array))
    return new_array(data, extents, is_c_ordered, token)


def cast(data: Any, dtype: Any) -> Any:
    """Convert JAX's array or a number as NumPy's assignment does, leaving no weak type."""
    if np.iscomplexobj(data) and np.dtype(dtype).kind not in "cb":
        data = data.real
    if isinstance(data, NUMBERS):
        return np.array(data, dtype)[()]
    is_right = data.dtype == dtype and not getattr(data, "weak_type", False)
    return data if is_right else jnp.asarray(data, dtype)


def data_of(value: Any) -> Any:
    """Return the contents of a value, or a plain number as it is."""
    return value.read() if isinstance(value, Value) else value


def is_python(value: Any) -> bool:
    """Tell whether a value stands for one of Python's numbers."""
    return type(value) in (bool, int, float, complex) or getattr(value, "is_python", False)


def sample_of(value: Any) -> Any:
    """Return a zero that takes part in NumPy's promotion as the value does."""
    zero = (value.dtype if isinstance(value, Value) else np.result_type(value)).type(0)
    return zero.item() if is_python(value) else zero


def loops_of(*values: Any) -> Loops:
    """Return the rolled loops without which all the values would be known."""
    own = [each.loops for each in values if isinstance(each, Value)]
    return None if None in own else frozenset().union(*filter(None, own))


def is_traced(value: Any) -> bool:
    """Tell whether a value has no contents until the compiled function runs."""
    return isinstance(value, Value) and isinstance(value.read(), jax.core.Tracer)


def concrete(value: Value) -> Any:
    """Return the Python number that a value holds, or end the attempt if it is not known."""
    if not is_traced(value):
        for span in getattr(value, "origins", ()):
            note(reasons.KNOWN_NUMBER, span)
        return value.read().item()
    if not current().is_printing:
        source = "a loop's counter" if value.loops else "array values"
        refuse(
            f"under jit, a size, a list's index or another Python value cannot depend on {source}",
            "give the result a fixed size, or keep the value in an array",
            value.loops,
        )
    note(reasons.PRINT, current().statement)
    return value.dtype.type(0).item()
