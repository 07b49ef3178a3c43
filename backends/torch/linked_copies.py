"""Keep a copy in step with its source, where NumPy gives a view that a tensor cannot be.

A tensor has no negative strides, so `x[::-1]` is a copy. It is made again when it is read after
its source has changed, and is written back when it changes. PyTorch's version counters tell both.
"""

import weakref
from collections.abc import Callable
from typing import Any

import torch
import torch._numpy as layer

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.source_edits import Rewrite, running_span

from .edits import RECORDING, note
from .overlap import base_of

_Array: Any = layer.ndarray
# The live links, by the id of their copy.
LINKS: dict[int, weakref.ref["Link"]] = {}
# An entry for each link that ended with a change that its source never got.
_LOST: list[int] = []
# Beyond both of these, the time of a call would be that of the adapter's copies.
_MOST_COPIES, _SMALL = 32, 2**14
_REMEDY = "index the original array, or take a copy"


class Link:
    """A copy that `forward` makes of a tensor, and that `backward` turns into the tensor again."""

    def __init__(self, source: Any, forward: Function, backward: Function, edit: Rewrite) -> None:
        self.parent = link_of(source)
        # Detached, so that the storage's count of users tells whether the source is still needed.
        self._source = source.detach()
        self._forward, self._backward, self._edit = forward, backward, edit
        self._span = running_span() if RECORDING else None
        self.copy = forward(self._source).detach()
        # False once it is unknown whether NumPy would have made a view or a copy.
        self.is_view = True
        self._copies = 0
        self._agree()
        LINKS[id(self.copy)] = weakref.ref(self)

    def __del__(self) -> None:
        if hasattr(self, "_versions"):
            del LINKS[id(self.copy)]
            if self.copy._version != self._versions[1] and self._has_source():
                _LOST.append(1)

    def refresh(self) -> None:
        """Make the copy again if the source has changed."""
        if self.parent:
            self.parent.refresh()
        if self._source._version != self._versions[0]:
            self._count_copy(self.copy._version == self._versions[1])
            self.copy.copy_(self._forward(self._source))
            self._agree()

    def write_back(self) -> None:
        """Pass a change of the copy on to the source."""
        if self.copy._version == self._versions[1]:
            return
        if self._has_source():
            self._count_copy(True)
            self._source.copy_(self._backward(self.copy))
        self._agree()
        if self.parent:
            self.parent.write_back()

    def _agree(self) -> None:
        self._versions = self._source._version, self.copy._version

    def _has_source(self) -> bool:
        storage = self._source.untyped_storage()
        return bool(torch._C._storage_Use_Count(storage._cdata) > 2)

    def _count_copy(self, is_possible: bool) -> None:
        self._copies += 1
        if not (is_possible and self.is_view):
            raise _refusal()
        if self._copies > _MOST_COPIES and self.copy.numel() > _SMALL:
            cause = (
                "a reversed or flat view is a copy in PyTorch, and this loop would keep making it"
            )
            raise Unsupported(cause, _REMEDY)
        cause = "such a view is a copy there, to write back or make again after each change"
        note(cause, self._edit, self._span)


class LinkedArray(_Array):  # type: ignore[misc]
    """An array that views a linked copy."""

    link: Link

    @property
    def tensor(self) -> Any:
        """Return the tensor, with any changes to the source."""
        self.link.refresh()
        return vars(self)["tensor"]

    @tensor.setter
    def tensor(self, tensor: Any) -> None:
        self.__dict__["tensor"] = tensor


def linked(source: Any, forward: Function, backward: Function, edit: Rewrite) -> Any:
    """Return `forward(source)` as an array that behaves as a view of that tensor."""
    link = Link(source, forward, backward, edit)
    return _Array(link.copy)


def link_of(tensor: Any) -> Link | None:
    """Return the link whose copy a tensor views, if there is one."""
    found = LINKS.get(id(base_of(tensor)))
    return found() if found else None


def join_link(array: Any) -> None:
    """Make a new array follow a link, if it views the link's copy."""
    if link := link_of(array.tensor):
        array.__class__, array.link = LinkedArray, link


def written(array: Any) -> None:
    """Report that an array has been written to."""
    if type(array) is LinkedArray:
        array.link.write_back()


def refusing_lost_writes(call: Callable[[], Any]) -> Any:
    """Make a call, and refuse it if something changed a linked copy without reporting that."""
    _LOST.clear()
    outputs = call()
    if _LOST:
        raise _refusal()
    return outputs


def _refusal() -> Unsupported:
    cause = "a reversed or flat view is a copy in PyTorch, and this change cannot be passed on"
    return Unsupported(cause, _REMEDY)
