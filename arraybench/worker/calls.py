"""Build the call that is timed in each mode."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.kernels.model import Arguments, Array, Arrays, is_array, on_arrays
from arraybench.modes import CPU, PINNED, RESIDENT
from arraybench.user.nested import PYTHON_NUMBERS, as_tuple
from arraybench.worker.conventions import Convention
from arraybench.worker.timing import Call

_PLAIN_CALL = Convention()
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
    `convention` is that of the function which they are for.
    """

    def __init__(
        self,
        backend: Backend,
        host: Arguments,
        disposable: bool = False,
        convention: Convention = _PLAIN_CALL,
    ) -> None:
        self._backend = backend
        self.host = host
        self.disposable = disposable
        self.convention = convention
        self._lost_strides: set[tuple[int, ...]] = set()
        self._placed: dict[str, Arguments] = {}

    @property
    def was_packed(self) -> bool:
        """Tell whether the backend could not keep the strides of a resident input."""
        return bool(self._lost_strides)

    def under(self, convention: Convention) -> "Operands":
        """Return the same inputs, in the same places, for a function with another convention."""
        other = copy(self)
        other.convention = convention
        return other

    def placed(self, mode: str) -> Arguments:
        """Return the inputs where this mode's call expects them."""
        if mode not in self._placed or (self.disposable and mode == RESIDENT):
            # The old copy goes first, so that the new one can have its address.
            self._placed.pop(mode, None)
            self._placed[mode] = self._place(mode)
        return self._placed[mode]

    def resident(self) -> Arguments:
        """Return the arguments of a resident call, with any objects built around the arrays."""
        return self.convention.unflatten(self.placed(RESIDENT))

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
        return upload_with_strides(self._backend, array, self._lost_strides)


def upload_with_strides(backend: Backend, array: Array, lost: set[Any] | None = None) -> Any:
    """Upload an array with its strides if the backend can, and otherwise add those to `lost`."""
    if not array.flags.c_contiguous:
        if (strided := backend.upload_strided(array)) is not None:
            return strided
        if lost is not None:
            lost.add(array.strides)
    return backend.upload(array)


def copies_arrays(backend: Backend) -> bool:
    """Tell whether a backend cannot work in a NumPy program's own arrays."""
    return backend.device != CPU or backend.immutable_arrays


def copies(arguments: Arguments) -> Arguments:
    """Copy each NumPy array among the arguments, with its strides."""
    return on_arrays(copy_with_strides, arguments)


def make_call(backend: Backend, function: Function, operands: Operands, mode: str) -> Call:
    """Build the call that a mode times, with its transfers if it has any."""
    convention = operands.convention
    if mode == RESIDENT:
        renew = operands.resident if operands.disposable else None
        wait = backend.wait if backend.asynchronous else None
        if wait and not backend.takes_objects:  # it waits only for what it is given
            function = convention.with_results(function)
        return Call(function, operands.resident(), wait, renew)
    upload, fetch = backend.upload, fetcher(backend, mode)
    function, arguments = convention.on_flat(function), operands.placed(mode)

    def from_host(*host: Any) -> Any:
        return function(*on_arrays(upload, host))

    compute = function if backend.uploads_arguments and not convention.ported else from_host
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

    return into_buffers if mode == PINNED else partial(downloaded, backend)


def on_device(outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Pick out the outputs that are the library's own arrays."""
    return tuple(each for each in outputs if not isinstance(each, _ON_HOST))


def observe(backend: Backend, function: Function, operands: Operands, mode: str) -> Outputs:
    """Make the call that is timed, and return what it gave and where that was computed."""
    devices: list[str | None] = []

    def restored(*arguments: Any) -> Any:
        return backend.restore_dtypes(function, arguments, function(*arguments))

    def watched(*placed: Any) -> tuple[Any, ...]:
        outputs = as_tuple(operands.convention.on_flat(restored)(*placed))
        devices.extend(_device_of(backend, each) for each in outputs)
        return outputs

    if mode == RESIDENT:
        outputs = watched(*operands.placed(mode))
        backend.wait(on_device(outputs))
        outputs = downloaded(backend, outputs)
    else:
        ported = Convention(operands.convention.ported)
        call = make_call(backend, watched, operands.under(ported), mode)
        outputs = call.function(*call.arguments)
    return Outputs(tuple(map(np.asarray, outputs)), tuple(devices))


def downloaded(backend: Backend, outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Download those outputs that are not on the host yet."""
    if len(outputs) > 1 and len(arrays := on_device(outputs)) > 1:
        fetched = iter(backend.download_all(arrays))
        return tuple([o if isinstance(o, _ON_HOST) else next(fetched) for o in outputs])
    return tuple([o if isinstance(o, _ON_HOST) else backend.download(o) for o in outputs])


def writable_downloads(backend: Backend, outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Download outputs for a NumPy program, which may write to them."""
    arrays = downloaded(backend, outputs)
    return tuple([a.copy() if is_array(a) and not a.flags.writeable else a for a in arrays])


def _device_of(backend: Backend, output: Any) -> str | None:
    if type(output) in PYTHON_NUMBERS:
        return None
    return CPU if isinstance(output, _ON_HOST) else backend.device_of(output)
