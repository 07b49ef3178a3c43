"""Build the call that is timed in each mode."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.kernels.model import Arguments, Array, Arrays, is_array
from arraybench.modes import CPU, PINNED, RESIDENT
from arraybench.worker.timing import Call

PYTHON_NUMBERS = (bool, int, float, complex)
_ON_HOST = (*PYTHON_NUMBERS, str, NoneType, np.ndarray, np.generic)


@dataclass(frozen=True)
class Outputs:
    """What a call returned, as NumPy arrays, and the device on which each was computed."""

    arrays: Arrays
    # Where each was. None for a Python number, which has neither a device nor a dtype.
    devices: tuple[str | None, ...]


class Operands:
    """One set of inputs, kept where each mode wants them.

    `disposable` ones are for a kernel that writes to them: it gets a new resident copy each time.
    A `ported` one is promised the backend's own arrays, even where NumPy's would do.
    """

    def __init__(
        self, backend: Backend, host: Arguments, disposable: bool = False, ported: bool = False
    ) -> None:
        self._backend = backend
        self.host = host
        self.disposable = disposable
        self.ported = ported
        # The backend could not keep the strides of a resident input.
        self.was_packed = False
        self._placed: dict[str, Arguments] = {}

    def placed(self, mode: str) -> Arguments:
        """Return the inputs where this mode's call expects them."""
        if mode not in self._placed or (self.disposable and mode == RESIDENT):
            self._placed[mode] = self._place(mode)
        return self._placed[mode]

    def arrays_among(self, placed: Arguments) -> tuple[Any, ...]:
        """Pick the arrays out of placed inputs, and leave out the plain values."""
        return tuple(each for each, host in zip(placed, self.host, strict=True) if is_array(host))

    def _place(self, mode: str) -> Arguments:
        if mode == RESIDENT:
            # On the CPU, an upload is the array itself.
            uploaded = on_arrays(self._upload, copies(self.host) if self.disposable else self.host)
            # Otherwise the first call would be charged for the copy.
            self._backend.wait(self.arrays_among(uploaded))
            return uploaded
        pinned = partial(copy_with_strides, empty_like=self._backend.pinned_like)
        return on_arrays(pinned, self.host) if mode == PINNED else self.host

    def _upload(self, array: Array) -> Any:
        if not array.flags.c_contiguous:
            if (strided := self._backend.upload_strided(array)) is not None:
                return strided
            self.was_packed = True
        return self._backend.upload(array)


def copies(arguments: Arguments) -> Arguments:
    """Copy each NumPy array among the arguments, with its strides."""
    return on_arrays(copy_with_strides, arguments)


def on_arrays(change: Callable[[Array], Any], arguments: Arguments) -> Arguments:
    """Apply `change` to each NumPy array among the arguments."""
    return tuple([change(each) if isinstance(each, np.ndarray) else each for each in arguments])


def make_call(backend: Backend, function: Function, operands: Operands, mode: str) -> Call:
    """Build the call that a mode times, with its transfers if it has any."""
    arguments = operands.placed(mode)
    if mode == RESIDENT:
        renew = partial(operands.placed, mode) if operands.disposable else None
        return Call(function, arguments, backend.wait if backend.asynchronous else None, renew)
    upload, fetch = backend.upload, fetcher(backend, mode)

    def from_host(*host: Any) -> Any:
        return function(*on_arrays(upload, host))

    compute = function if backend.uploads_arguments and not operands.ported else from_host
    # Each call downloads a new array: JAX would serve an old one from its host copy.
    return Call(lambda *host: fetch(as_tuple(compute(*host))), arguments)


def fetcher(backend: Backend, mode: str) -> Callable[[tuple[Any, ...]], tuple[Any, ...]]:
    """Return a function that downloads a call's outputs as this mode does."""
    buffers: dict[int, Array] = {}

    def into_buffers(given: tuple[Any, ...]) -> tuple[Any, ...]:
        outputs = list(given)
        for position, output in enumerate(outputs):
            if not isinstance(output, _ON_HOST):
                if position not in buffers:
                    buffers[position] = backend.pinned_like(output)
                backend.download_into(output, buffers[position])
                outputs[position] = buffers[position]
        return tuple(outputs)

    return into_buffers if mode == PINNED else partial(_downloaded, backend)


def on_device(outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Pick out the outputs that are the library's own arrays."""
    return tuple(each for each in outputs if not isinstance(each, _ON_HOST))


def observe(backend: Backend, function: Function, operands: Operands, mode: str) -> Outputs:
    """Make the call that is timed, and return what it gave and where that was computed."""
    devices: list[str | None] = []

    def watched(*arguments: Any) -> Any:
        outputs = backend.restore_dtypes(function, arguments, function(*arguments))
        devices.extend(_device_of(backend, each) for each in as_tuple(outputs))
        return outputs

    call = make_call(backend, watched, operands, mode)
    outputs = as_tuple(call.function(*call.arguments))
    if mode == RESIDENT:
        backend.wait(on_device(outputs))
        outputs = _downloaded(backend, outputs)
    return Outputs(tuple(map(np.asarray, outputs)), tuple(devices))


def as_tuple(outputs: Any) -> tuple[Any, ...]:
    """Flatten any nest of tuples, lists and dicts. Keys are sorted, as JAX sorts them."""
    if isinstance(outputs, tuple | list):
        return tuple([value for each in outputs for value in as_tuple(each)])
    if hasattr(outputs, "keys") and isinstance(outputs, Mapping):
        return as_tuple([outputs[key] for key in sorted(outputs, key=str)])
    return (outputs,)


def _downloaded(backend: Backend, outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple([o if isinstance(o, _ON_HOST) else backend.download(o) for o in outputs])


def _device_of(backend: Backend, output: Any) -> str | None:
    if type(output) in PYTHON_NUMBERS:
        return None
    return CPU if isinstance(output, _ON_HOST) else backend.device_of(output)
