"""CuPy with a CUDA graph: the launches of a call are captured once, and then replayed as one."""

from functools import partial
from typing import Any

from numpy.typing import NDArray

from arraybench.adapter.base import Description, Function, Unsupported
from arraybench.adapter.rebinding.target import is_plain

from .allocator import Blocks
from .capture import SWITCH, Capture
from .python_values import take_apart
from .switch import CupyWithSwitch, changes_python_values

# The second serves a caller that still holds the first one's outputs, or alternates its inputs.
_MOST_GRAPHS = 2
# Validation needs a few captures in a row. Far more would make a time that of capturing.
_MOST_CAPTURES_IN_A_ROW = 16


class CupyGraphBackend(CupyWithSwitch):
    """The adapter for CuPy with each call captured as a CUDA graph.

    It keeps graphs only for the latest function and kind of arguments. Uploads reuse the same
    addresses, as a user's would, so that a call with new values needs no new graph and no copy.
    """

    switch = SWITCH
    replays_calls = True
    # At small sizes a switch beats these forms by its quicker launch alone, unless they have one.
    tuned_forms = ("tuned", "triad_tuned", "black_scholes_tuned")

    def open(self) -> Description:
        """Start CuPy, and make the stream on which calls are captured."""
        description, cuda = super().open(), self._cupy.cuda
        self._stream, self._uploads = cuda.Stream(non_blocking=True), Blocks(cuda)
        # A graph uses the memory of its FFT plans, so none may be evicted while it lives.
        self._plans = self._cupy.fft.config.get_plan_cache()
        self._plans.set_size(-1)
        self._kind: list[Any] = []
        self._captures: list[Capture] = []
        self._captures_in_a_row = 0
        return description

    def upload(self, array: NDArray[Any]) -> Any:
        """Copy an array to the GPU, to where an earlier one like it was if that is gone."""
        with self._cupy.cuda.using_allocator(self._uploads.allocate):
            return self._cupy.asarray(array)

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Return 0, since a function that copies a value to the host cannot be captured."""
        return 0

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and return the bytes that its graph holds, even between calls."""
        self.wait(function(*arguments))
        return self._captures[0].nbytes

    def _switched(self, function: Function) -> Function:
        return partial(self._replay, function)

    def _replay(self, function: Function, *arguments: Any) -> Any:
        kind, arrays = self._described(function, arguments)
        if kind != self._kind:
            self._release()
            self._kind, self._captures_in_a_row = kind, 0
        addresses = [array.data.ptr for array in arrays]
        for capture in self._captures:
            if capture.addresses == addresses and capture.is_free():
                self._captures_in_a_row = 0
                return capture.launch(arrays)
        return self._capture(function, arguments, arrays).launch(arrays)

    def _capture(self, function: Function, arguments: Any, arrays: list[Any]) -> Capture:
        if self._captures_in_a_row == _MOST_CAPTURES_IN_A_ROW:
            raise Unsupported(
                "each call needs a new CUDA graph, since earlier inputs or outputs are still held",
                "reuse the same input arrays, and copy any output that must be kept",
            )
        del self._captures[_MOST_GRAPHS - 1 :]
        capture = Capture(self._cupy, self._stream, function, arguments, arrays)
        kind_after, arrays_after = self._described(function, arguments)
        if kind_after != self._kind or list(map(id, arrays_after)) != list(map(id, arrays)):
            raise changes_python_values(SWITCH)
        self._captures.insert(0, capture)
        self._captures_in_a_row += 1
        return capture

    def _described(self, function: Function, arguments: Any) -> tuple[list[Any], list[Any]]:
        """Return all that a graph depends on apart from addresses, and the arguments' arrays."""
        ndarray = self._cupy.ndarray
        kind: list[Any] = [function]
        arrays = []
        for argument in arguments:
            if type(argument) is ndarray:
                parts = [argument]
            elif is_plain(argument):
                # Unlike a number, its text tells 1 from 1.0 and 0.0 from -0.0, and equals NaN's.
                parts = [repr(argument)]
            else:
                pickled, parts = take_apart(argument)
                kind.append(pickled)
            for part in parts:
                if type(part) is ndarray:
                    arrays.append(part)
                    kind.append((part.shape, part.strides, part.dtype))
                else:
                    kind.append(part)
        return kind, arrays

    def _release(self) -> None:
        """Give up the graphs and the memory of the calls so far."""
        self._captures.clear()
        self._uploads.release_free()
        if self._plans.get_curr_size():  # clearing is slow, even with nothing to clear
            self._plans.clear()
