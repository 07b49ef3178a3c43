"""Enough of CuPy on the CPU to capture graphs. As on a GPU, a graph knows only addresses."""

from contextlib import contextmanager
from functools import partial, partialmethod
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

__version__ = "14.2"
_HEAP = np.zeros(2**24, "uint8")
_state = SimpleNamespace(top=512, free=[], captured=None, allocator=None)


def _launch(work, *arguments, **keywords):
    step = partial(work, *arguments, **keywords)
    step() if _state.captured is None else _state.captured.append(step)


def _not_while_capturing(message):
    if _state.captured is not None:
        raise RuntimeError(message)


class _Memory:
    def __init__(self, size):
        self.size = -(-size // 512) * 512
        if freed := [each for each in _state.free if each[1] == self.size]:
            _state.free.remove(freed[-1])
            self.ptr = freed[-1][0]
        else:
            self.ptr, _state.top = _state.top, _state.top + self.size

    def __del__(self):
        _state.free.append((self.ptr, self.size))


class _Pointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr = mem, mem.ptr + offset

    def __add__(self, offset):
        return _Pointer(self.mem, self.ptr - self.mem.ptr + offset)

    def copy_from_device_async(self, source, size):
        _launch(np.copyto, _HEAP[self.ptr :][:size], _HEAP[source.ptr :][:size])


def _on_heap(value):
    return value.values if isinstance(value, ndarray) else value


def _kernel(function, *arguments):
    values = list(map(_on_heap, arguments))
    like = function(*values)
    result = ndarray(like.shape, like.dtype)
    _launch(lambda out: np.copyto(out, function(*values)), result.values)
    return result


class ndarray:
    __module__ = "cupy"

    def __init__(self, shape, dtype, memptr=None, strides=None):
        self.data = memptr or cuda.alloc(int(np.prod(shape)) * np.dtype(dtype).itemsize)
        self.values = np.ndarray(shape, dtype, _HEAP, self.data.ptr, strides)
        for name in ("shape", "dtype", "strides", "size", "nbytes"):
            setattr(self, name, getattr(self.values, name))

    def __getitem__(self, key):
        view = self.values[key]
        offset = view.ctypes.data - self.values.ctypes.data
        return ndarray(view.shape, view.dtype, self.data + offset, view.strides)

    def __setitem__(self, key, value):
        _launch(self.values.__setitem__, key, _on_heap(value))

    def __iadd__(self, other):
        _launch(np.add, self.values, _on_heap(other), out=self.values)
        return self

    def __matmul__(self, other):
        _not_while_capturing("calling cuBLAS API during stream capture is currently unsupported")
        return _kernel(np.matmul, self, other)

    def __float__(self):
        return float(self.get())

    def get(self, out=None):
        _not_while_capturing("the current stream is capturing, so D2H transfers are disallowed")
        return self.values.copy() if out is None else np.copyto(out, self.values)

    __add__ = __radd__ = partialmethod(lambda *pair: _kernel(np.add, *pair))
    __mul__ = __rmul__ = partialmethod(lambda *pair: _kernel(np.multiply, *pair))
    sum = partialmethod(lambda array: _kernel(np.sum, array))


def asarray(values):
    _not_while_capturing("the current stream is capturing, so H2D transfers are disallowed")
    values = np.asarray(values)
    array = ndarray(values.shape, values.dtype)
    array.values[...] = values
    return array


class _Stream(MagicMock):
    def begin_capture(self):
        assert _state.captured is None
        _state.captured = []

    def end_capture(self):
        steps, _state.captured = _state.captured, None
        return SimpleNamespace(
            launch=lambda: [step() for step in steps],
            debug_dot_str=lambda: "graph_1_node_0" * len(steps),
        )


def _from_pool(size):
    return _Pointer(_Memory(size), 0)


@contextmanager
def _using_allocator(allocator):
    before, _state.allocator = _state.allocator, allocator
    try:
        yield
    finally:
        _state.allocator = before


def get_default_memory_pool():
    return SimpleNamespace(
        used_bytes=lambda: _state.top - sum(size for _, size in _state.free),
        free_all_blocks=lambda: None,
    )


asnumpy, empty_pinned, fft = ndarray.get, np.empty, MagicMock()
cuda = MagicMock(
    Stream=_Stream,
    MemoryPointer=_Pointer,
    using_allocator=_using_allocator,
    get_allocator=lambda: _state.allocator or _from_pool,
    alloc=lambda size: cuda.get_allocator()(size),
)
cuda.runtime.deviceSynchronize = lambda: None
