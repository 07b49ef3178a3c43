"""Capture one call of a function as a CUDA graph, and replay it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from arraybench.adapter.base import Function, Unsupported

from .allocator import Block, Blocks
from .python_values import VariablesWatch, put_together, take_apart
from .switch import Refusals, changes_python_values, refusal

SWITCH = "a CUDA graph"
_CAPTURE_A_PART = "capture only the steps around it, in a function of their own"
_REFUSALS: Refusals = {
    r"calling (cu\w+) API": (r"CuPy cannot capture a call of \1 in a CUDA graph", _CAPTURE_A_PART),
    "D2H": (
        "it reads a value on the host, which a CUDA graph cannot capture",
        "keep values in arrays whose shapes do not depend on them, and use np.where for a branch",
    ),
    "H2D": (
        "it copies values from the host, which a CUDA graph cannot capture",
        "pass that array in as an argument",
    ),
    "": ("it waits for the GPU, or does other work that no CUDA graph can hold", _CAPTURE_A_PART),
}


class Capture:
    """A CUDA graph of one call, with the memory of its temporaries and its outputs.

    It is valid for arguments like that call's, whose arrays have the same addresses. It does not
    keep those arrays, and reads whatever is there when it is launched.
    """

    def __init__(
        self, cupy: Any, stream: Any, function: Function, arguments: Any, arrays: list[Any]
    ) -> None:
        """Capture a call on a stream. `arrays` are all those in the arguments."""
        self.addresses = [array.data.ptr for array in arrays]
        # Compilation, FFT plans and the function's own caches cannot be part of a capture.
        with _restored(cupy, arrays):
            function(*arguments)
        variables, self._blocks = VariablesWatch(function), Blocks(cupy.cuda)
        with cupy.cuda.using_allocator(self._blocks.allocate):
            self._graph, result = _captured(stream, function, arguments)
        self._is_one_array = isinstance(result, cupy.ndarray)
        self._pickled, parts = take_apart(result)
        self._parts = [
            _Output(cupy, part, arrays, self._blocks) if isinstance(part, cupy.ndarray) else part
            for part in parts
        ]
        del result, parts
        outputs = (part for part in self._parts if isinstance(part, _Output))
        self._written = [each.block for each in outputs if each.block in self._blocks.kept]
        if not self.is_free():
            gc.collect()  # a cycle of references may still hold an output
        if not self.is_free() or variables.has_seen_a_change():
            raise changes_python_values(SWITCH)
        if "_node_" not in self._graph.debug_dot_str():
            raise Unsupported(
                "it does no work on the GPU, so its CUDA graph is empty",
                "compute its results from arrays",
            )

    @property
    def nbytes(self) -> int:
        """Return the bytes that the graph holds for temporaries and outputs."""
        return sum(block.memory.size for block in self._blocks.kept)

    def is_free(self) -> bool:
        """Tell whether nobody holds an output of an earlier launch, which a launch overwrites."""
        return all(map(Block.is_free, self._written))

    def launch(self, arrays: list[Any]) -> Any:
        """Launch the graph on the current stream, and return the function's result."""
        self._graph.launch()
        if self._is_one_array:
            return self._parts[0].array(arrays)
        parts = [part.array(arrays) if type(part) is _Output else part for part in self._parts]
        return put_together(self._pickled, parts)


class _Output:
    """Where an output is. Each launch makes a new array there, so that `Block` can count them."""

    def __init__(self, cupy: Any, array: Any, inputs: list[Any], blocks: Blocks) -> None:
        self._ndarray, self._pointer = cupy.ndarray, cupy.cuda.MemoryPointer
        self._shape, self._dtype, self._strides = array.shape, array.dtype, array.strides
        memory = array.data.mem
        self.block: Block | None = None
        if sharing := [i for i, each in enumerate(inputs) if each.data.mem is memory]:
            self._input = sharing[0]
            self._offset = array.data.ptr - inputs[self._input].data.ptr
        else:
            # Memory that is not the graph's own is that of a constant.
            self.block = next((b for b in blocks.kept if b.memory is memory), Block(memory))
            self._offset = array.data.ptr - memory.ptr

    def array(self, inputs: list[Any]) -> Any:
        if self.block:
            pointer = self._pointer(self.block.memory, self._offset)
        else:
            pointer = inputs[self._input].data + self._offset
        return self._ndarray(self._shape, self._dtype, pointer, self._strides)


@contextmanager
def _restored(cupy: Any, arrays: list[Any]) -> Iterator[None]:
    """Undo what the block writes to these arrays, with copies that need no compilation."""
    whole = [cupy.cuda.MemoryPointer(array.data.mem, 0) for array in arrays]
    saved = [cupy.cuda.alloc(pointer.mem.size) for pointer in whole]
    for pointer, copy in zip(whole, saved, strict=True):
        copy.copy_from_device_async(pointer, pointer.mem.size)
    yield
    for pointer, copy in zip(whole, saved, strict=True):
        pointer.copy_from_device_async(copy, pointer.mem.size)
    # So that a fault in this work is not blamed on the capture.
    cupy.cuda.get_current_stream().synchronize()


def _captured(stream: Any, function: Function, arguments: Any) -> tuple[Any, Any]:
    """Return a call's graph and result. The function has just run, so an error is the capture's."""
    with stream:
        stream.begin_capture()
        try:
            result = function(*arguments)
            return stream.end_capture(), result
        except BaseException as error:
            # This leaves the stream usable, even though it raises if the capture is invalid.
            with suppress(RuntimeError):
                stream.end_capture()
            if isinstance(error, MemoryError) or not isinstance(error, Exception):
                raise
            raise refusal(error, function, _REFUSALS) from error
