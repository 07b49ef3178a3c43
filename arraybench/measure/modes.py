"""What one timed call includes in each mode."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import Array, Arrays
from arraybench.measure.timing import Call


@dataclass(frozen=True)
class Outputs:
    arrays: Arrays
    devices: frozenset[str]


class Operands:
    """One set of inputs, kept where each mode wants them.

    `disposable` ones are for a kernel that writes to them: it gets a new resident copy each time.
    """

    def __init__(self, backend: Backend, host: Arrays, disposable: bool = False) -> None:
        self._backend = backend
        self.host = host
        self.disposable = disposable
        self._placed: dict[str, tuple[Any, ...]] = {}

    def placed(self, mode: str) -> tuple[Any, ...]:
        if mode not in self._placed or (self.disposable and mode == "resident"):
            self._placed[mode] = self._place(mode)
        return self._placed[mode]

    def _place(self, mode: str) -> tuple[Any, ...]:
        if mode == "resident":
            # On the CPU, an upload is the array itself.
            host = map(np.copy, self.host) if self.disposable else self.host
            uploaded = tuple(map(self._backend.upload, host))
            # Otherwise the first call would be charged for the copy.
            self._backend.wait(uploaded)
            return uploaded
        if mode == "pinned":
            buffers = tuple(map(self._backend.pinned_like, self.host))
            for buffer, array in zip(buffers, self.host, strict=True):
                buffer[...] = array
            return buffers
        return self.host


def make_call(backend: Backend, function: Function, operands: Operands, mode: str) -> Call:
    arguments = operands.placed(mode)
    if mode == "resident":
        renew = partial(operands.placed, mode) if operands.disposable else None
        return Call(function, arguments, backend.wait if backend.asynchronous else None, renew)
    upload, download = backend.upload, backend.download
    buffers: list[Array] = []

    def from_host(*host: Array) -> Any:
        return function(*map(upload, host))

    compute = function if backend.uploads_arguments else from_host

    def roundtrip(*host: Array) -> Any:
        # Each call downloads a new array: JAX would serve an old one from its host copy.
        return tuple(map(download, as_tuple(compute(*host))))

    def pinned(*host: Array) -> Any:
        outputs = as_tuple(compute(*host))
        if not buffers:
            buffers.extend(map(backend.pinned_like, outputs))
        for output, buffer in zip(outputs, buffers, strict=True):
            backend.download_into(output, buffer)
        return tuple(buffers)

    return Call(pinned if mode == "pinned" else roundtrip, arguments)


def observe(backend: Backend, function: Function, operands: Operands, mode: str) -> Outputs:
    """Make the call that is timed, and return what it gave and where that was computed."""
    devices: set[str] = set()

    def watched(*arguments: Any) -> Any:
        outputs = backend.restore_dtypes(function, arguments, function(*arguments))
        devices.update(map(backend.device_of, as_tuple(outputs)))
        return outputs

    call = make_call(backend, watched, operands, mode)
    outputs = as_tuple(call.function(*call.arguments))
    if mode == "resident":
        backend.wait(outputs)
        outputs = tuple(map(backend.download, outputs))
    return Outputs(tuple(map(np.asarray, outputs)), frozenset(devices))


def as_tuple(outputs: Any) -> tuple[Any, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)
