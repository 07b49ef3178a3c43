"""Keep a script's arrays with the library from one call to the next, while the host leaves them."""

import weakref
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.kernels.model import Arguments, Array, is_array
from arraybench.residency import ArrayUse
from arraybench.worker.calls import copies_arrays, upload_with_strides
from arraybench.worker.script.call_state import has_same_bits
from arraybench.worker.script.clock import ScriptClock

# A script may keep every result, or pass ever new views of one array.
_MOST_ARRAYS = 128


@dataclass
class _Kept:
    version: int
    # The host's values when they were those of the library's array.
    values: Array
    array: Any
    device: str
    owner: "weakref.ref[Array]"


class DeviceArrays:
    """The library's copies of the script's arrays. Each is dropped with its original."""

    def __init__(self, clock: ScriptClock) -> None:
        self._clock = clock
        # The one that was used longest ago comes first.
        self._kept: dict[Hashable, _Kept] = {}
        self._versions = count()
        self._kind: type | None = None

    def upload(self, backend: Backend, flat: Arguments) -> tuple[Arguments, list[ArrayUse]]:
        """Place a call's arrays, with the clock running only for those that must be copied."""
        placed, uses, keeps = list(flat), [], _keeps(backend)
        for position, host in enumerate(flat):
            if not is_array(host):
                continue
            if not keeps:
                with self._clock.running():
                    placed[position] = _uploaded(backend, host)
                continue
            kept = self._kept.pop(place := _place_of(host), None)
            if kept and kept.device == backend.device and has_same_bits(kept.values, host):
                self._kept[place] = kept
            else:
                # JAX on the CPU may work in the memory that it is given, and the host's can change.
                values = np.array(host)
                with self._clock.running():
                    array = _uploaded(backend, values if backend.immutable_arrays else host)
                self._kind = type(array)
                kept = self._remember(backend, host, values, array)
            placed[position] = kept.array
            uses.append(ArrayUse(kept.version, host.nbytes))
        return tuple(placed), uses

    def keep(
        self, backend: Backend, hosts: Sequence[Any], outputs: Sequence[Any]
    ) -> list[ArrayUse]:
        """Note which of the script's arrays hold a call's outputs. A missing output is uploaded."""
        uses = []
        for host, output in zip(hosts, outputs, strict=True) if _keeps(backend) else ():
            if is_array(host):
                values = np.array(host)
                # A library may give another class than it takes, as it does for an attribute.
                is_usable = str(getattr(output, "dtype", "")).endswith(host.dtype.name)
                is_usable = is_usable and type(output) is self._kind and not is_array(output)
                array = output if is_usable else _uploaded(backend, values)
                kept = self._remember(backend, host, values, array)
                uses += [ArrayUse(kept.version, host.nbytes)] * bool(host.ndim)
        return uses

    def forget(self, hosts: Iterable[Array]) -> None:
        """Drop copies that a call may have changed, although the script's arrays have not."""
        for host in hosts:
            self._kept.pop(_place_of(host), None)

    def _drop(self, place: Hashable) -> None:
        """Free the copies of an array that the script has freed, which is no work of a port's."""
        if is_running := self._clock.is_watching:
            self._clock.pause()
        self._kept.pop(place, None)
        if is_running:
            self._clock.resume()

    def _remember(self, backend: Backend, host: Array, values: Array, array: Any) -> _Kept:
        place, owner, table = _place_of(host), host, self._kept
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        table.pop(place, None)
        if len(table) >= _MOST_ARRAYS:
            table.pop(next(iter(table)), None)
        watch = weakref.ref(owner, lambda _: self._drop(place))
        kept = table[place] = _Kept(next(self._versions), values, array, backend.device, watch)
        return kept


def _uploaded(backend: Backend, host: Array) -> Any:
    array = upload_with_strides(backend, host)
    backend.wait((array,))
    return array


def _keeps(backend: Backend) -> bool:
    # A replayed call writes into the same outputs each time.
    return copies_arrays(backend) and not backend.replays_calls


def _place_of(array: Array) -> Hashable:
    return array.ctypes.data, array.shape, array.strides, array.dtype
