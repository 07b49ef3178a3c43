"""Keep a script's arrays with the library from one call to the next, while the host leaves them."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.kernels.model import Arguments, Array, is_array
from arraybench.residency import ArrayUse
from arraybench.worker.calls import copies_arrays, upload_with_strides
from arraybench.worker.script.clock import ScriptClock


@dataclass
class _Kept:
    version: int
    # The host's values when they were those of the library's array.
    values: Array
    array: Any


class DeviceArrays:
    """The library's copies of the script's arrays. Each is dropped with its original."""

    def __init__(self, clock: ScriptClock) -> None:
        self._clock = clock
        self._kept: dict[tuple[Any, ...], _Kept] = {}
        self._versions = count()
        self._kind: type | None = None

    def upload(self, backend: Backend, flat: Arguments) -> tuple[Arguments, list[ArrayUse]]:
        """Place a call's arrays, with the clock running only for those that must be copied."""
        placed, uses = list(flat), []
        for position, host in enumerate(flat):
            if not is_array(host):
                continue
            kept = self._kept.get(_place_of(host)) if _keeps(backend) else None
            if kept is None or not _are_equal(kept.values, host):
                with self._clock.running():
                    placed[position] = array = upload_with_strides(backend, host)
                    backend.wait((array,))
                self._kind = type(array)
                kept = self._remember(host, array) if _keeps(backend) else None
            if kept:
                placed[position] = kept.array
                uses.append(ArrayUse(kept.version, host.nbytes))
        return tuple(placed), uses

    def keep(
        self, backend: Backend, hosts: Sequence[Any], outputs: Sequence[Any]
    ) -> list[ArrayUse]:
        """Note which of the script's arrays hold a call's outputs."""
        uses = []
        for host, output in zip(hosts, outputs, strict=True) if _keeps(backend) else ():
            if is_array(host) and host.ndim:
                # A library may give another class than it takes, as it does for an attribute.
                array = output if type(output) is self._kind else upload_with_strides(backend, host)
                uses.append(ArrayUse(self._remember(host, array).version, host.nbytes))
                backend.wait((array,))
        return uses

    def _remember(self, host: Array, array: Any) -> _Kept:
        place, owner = _place_of(host), host
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        if place not in self._kept:
            weakref.finalize(owner, self._kept.pop, place, None).atexit = False
        values = self._kept[place].values if place in self._kept else np.empty_like(host)
        values[...] = host
        kept = self._kept[place] = _Kept(next(self._versions), values, array)
        return kept


def _keeps(backend: Backend) -> bool:
    # A replayed call writes into the same outputs each time.
    return copies_arrays(backend) and not backend.replays_calls


def _place_of(array: Array) -> tuple[Any, ...]:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _are_equal(first: Array, second: Array) -> bool:
    return np.array_equal(first, second) or np.array_equal(first, second, equal_nan=True)
