"""Replace some of NumPy's objects for a while, however the user's code has imported them."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from types import ModuleType
from typing import Any

from arraybench.adapter.base import Function
from arraybench.adapter.user_code import UserCode


@contextmanager
def replaced(
    new_by_old: Mapping[Any, Any], caller: Function, *others: ModuleType
) -> Iterator[None]:
    """Replace objects in the user's modules, in the globals of `caller`, and in `others`."""
    by_id = {id(old): new for old, new in new_by_old.items()}
    modules = (*_users_modules(len(sys.modules)), *others)
    found = [
        (names, name, value)
        for names in (*map(vars, modules), getattr(caller, "__globals__", {}))
        for name, value in names.items()
        if id(value) in by_id
    ]
    for names, name, value in found:
        names[name] = by_id[id(value)]
    try:
        yield
    finally:
        for names, name, value in found:
            names[name] = value


@lru_cache(maxsize=1)
def _users_modules(count: int) -> list[ModuleType]:
    """List the user's modules. It takes milliseconds, so it is kept until their `count` changes."""
    return list(filter(UserCode().holds, list(sys.modules.values())))
