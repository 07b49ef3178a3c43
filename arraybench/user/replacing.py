"""Replace some of NumPy's objects for a while, however the user's code has imported them."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
    modules = (*filter(UserCode().holds, list(sys.modules.values())), *others)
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
