"""Find the Python state that a branch or a loop can reach, see what it changes, and undo that."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from types import SimpleNamespace as Namespace
from typing import Any

from arraybench.adapter.rebinding.packages import is_left_alone
from arraybench.adapter.user_code import codes_in

from .buffers import Buffer
from .tracing import refuse
from .values import NUMBERS, Array, Value

# The value of a variable that is not bound.
UNBOUND: Any = object()


@dataclass(frozen=True)
class Slot:
    """A variable, an item of a dict or a list, or an attribute."""

    container: Any = field(compare=False)
    key: Any
    owner: int

    @classmethod
    def of(cls, container: Any, key: Any) -> "Slot":
        """Return the slot of a key in a container."""
        return cls(container, key, id(container))

    def get(self) -> Any:
        """Return its value, or `UNBOUND`."""
        if isinstance(self.container, dict):
            return self.container.get(self.key, UNBOUND)
        return _items(self.container).get(self.key, UNBOUND)

    def set(self, value: Any) -> None:
        """Bind it to a value, or unbind it."""
        if not isinstance(self.container, dict | list):
            (delattr if value is UNBOUND else partial(_assign, value))(self.container, self.key)
        elif value is UNBOUND:
            del self.container[self.key]
        else:
            self.container[self.key] = value


class Snapshot:
    """The containers and buffers that some names of a scope lead to, as they are now."""

    def __init__(self, scope: dict[str, Any], names: Iterable[str]) -> None:
        self.scope = scope
        self.buffers: dict[Buffer, None] = {}
        self.has_iterator = False
        self._containers: dict[int, tuple[Any, dict[Any, Any]]] = {}
        self._seen: dict[int, Any] = {}
        self._keep(scope)
        waiting = list(_looked_up(scope, names))
        while waiting:
            value = waiting.pop()
            if not isinstance(value, (*NUMBERS, str)) and id(value) not in self._seen:
                self._seen[id(value)] = value
                waiting += self._parts_of(value)

    def before(self, slot: Slot) -> Any:
        """Return the value that a slot had."""
        return self._containers[slot.owner][1].get(slot.key, UNBOUND)

    def reaches(self, container: Any) -> bool:
        """Tell whether the names lead to a container."""
        return id(container) in self._containers

    def changed(self) -> Iterator[Slot]:
        """Yield the slots that are bound otherwise now."""
        for container, before in self._containers.values():
            now = _items(container)
            keys = [k for k in before | now if now.get(k, UNBOUND) is not before.get(k, UNBOUND)]
            is_resized = isinstance(container, list) and len(now) != len(before)
            if is_resized or (keys and isinstance(container, set | deque)):
                kind = type(container).__name__
                refuse(
                    f"under jit, a loop or a branch cannot add to a {kind} or take from it",
                    "fill an array that is made beforehand",
                )
            yield from (Slot.of(container, key) for key in keys)

    def restore(self) -> None:
        """Bind each slot as it was."""
        for slot in list(self.changed()):
            slot.set(self.before(slot))

    def _keep(self, container: Any) -> list[Any]:
        kept = self._containers.setdefault(id(container), (container, _items(container)))
        return list(kept[1].values())

    def _parts_of(self, value: Any) -> list[Any]:
        if isinstance(value, Array):
            self.buffers[value.buffer] = None
        self.has_iterator |= isinstance(value, Iterator)
        if isinstance(value, dict | list | set | deque | CellType):
            return self._keep(value)
        if isinstance(value, tuple | frozenset):
            return list(value)
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, FunctionType):
            return self._parts_of_function(value)
        if callable(value) and not isinstance(owner := getattr(value, "__self__", None), Value):
            bound = [owner, getattr(value, "__func__", None)]
            if isinstance(value, MethodType) or isinstance(owner, dict | list | set | deque):
                return bound
        is_record = isinstance(value, Namespace) or not is_left_alone(value)
        if not is_record or isinstance(value, ModuleType):
            return []
        return [
            *self._keep(value),
            *(value.__bases__ if isinstance(value, type) else [type(value)]),
        ]

    def _parts_of_function(self, function: FunctionType) -> list[Any]:
        parts = [function.__closure__, function.__defaults__, vars(function) or None]
        # A package's globals are swapped on first use, which would pass for a change.
        is_lazy = hasattr(function.__globals__, "_originals")
        if is_left_alone(function) or is_lazy:
            return parts
        self._keep(function.__globals__)
        names = {name for code in codes_in(function.__code__) for name in code.co_names}
        return [*parts, *_looked_up(function.__globals__, names)]


def _looked_up(scope: dict[str, Any], names: Iterable[str]) -> Iterator[Any]:
    for name in sorted(names):
        with suppress(KeyError, NameError):
            yield scope[name]


def _items(container: Any) -> dict[Any, Any]:
    if isinstance(container, dict):
        return dict(dict.items(container))
    if isinstance(container, list | set | deque):
        return dict(enumerate(container))
    members = (each for kind in type(container).__mro__ for each in vars(kind).items())
    slots = [name for name, each in members if isinstance(each, MemberDescriptorType)]
    names = ["cell_contents"] if isinstance(container, CellType) else slots
    items = dict(getattr(container, "__dict__", {}))
    for name in names:
        with suppress(AttributeError, ValueError):  # it is still empty
            items[name] = getattr(container, name)
    return {name: each for name, each in items.items() if not name.endswith("__") or callable(each)}


def _assign(value: Any, owner: Any, name: str) -> None:
    # A class's own `__setattr__` has run already, when the user's code assigned.
    (type if isinstance(owner, type) else object).__setattr__(owner, name, value)
