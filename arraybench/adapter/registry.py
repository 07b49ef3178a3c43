"""Find adapters, built in or not, through their entry points."""

import re
from contextlib import suppress
from importlib.metadata import EntryPoint, distributions
from typing import TYPE_CHECKING

from arraybench.modes import DEVICES, MODES, RESIDENT

if TYPE_CHECKING:
    from arraybench.adapter.base import Backend

GROUP = "arraybench.backends"
# Each of these adds one switch to the backend whose name it begins with.
SWITCH_GROUP = "arraybench.backends_with_a_switch"
# These run only when they are named.
ON_REQUEST_GROUP = "arraybench.backends_on_request"
# These are loaded as NAME-xN, for N devices.
SPLIT_GROUP = "arraybench.backends_split"


def backend_names(on_request: bool = False, switches: bool = False) -> list[str]:
    """List the installed backends, NumPy first, without importing any of them."""
    groups = (GROUP, SWITCH_GROUP) if switches else (GROUP,)
    names = (name for name, each in _entry_points().items() if on_request or each.group in groups)
    return sorted(names, key=lambda name: (name != "numpy", name))


def built_in_names() -> list[str]:
    """List the default backends that come with arraybench, and not from a plugin."""
    entries = _entry_points()
    return [name for name in backend_names() if entries[name].module.startswith("arraybench.")]


def switch_libraries() -> dict[str, str]:
    """Name the library of each installed backend that adds a switch, without importing any."""
    entries = _entry_points()
    libraries = sorted(name for name, each in entries.items() if each.group != SWITCH_GROUP)
    # Of several libraries whose names fit, the longest comes last and stays.
    return {
        name: library
        for name, each in entries.items()
        for library in libraries
        if each.group == SWITCH_GROUP and name.startswith(f"{library}-")
    }


def split_names(family: str, devices: int) -> list[str]:
    """Name a family's backends over 1 to `devices` devices, or none if it is not installed."""
    is_installed = family in _entry_points((SPLIT_GROUP,))
    return [f"{family}-x{count}" for count in range(1, devices + 1) if is_installed]


def load_backend(name: str) -> "Backend":
    """Make the adapter of that name, and check what it declares. Its library is not imported."""
    # Imported late, because it imports NumPy and `--help` uses this module.
    from arraybench.adapter.base import Backend

    if name not in (entries := _entry_points()) and (split := re.fullmatch(r"(.+)-x(\d+)", name)):
        backend = _entry_points((SPLIT_GROUP,))[split[1]].load()(int(split[2]))
    else:
        backend = entries[name].load()()
    if not isinstance(backend, Backend):
        raise TypeError(f"the entry point {name!r} must name a subclass of Backend")
    if backend.device not in DEVICES:
        raise TypeError(f'its device must be "cpu" or "gpu", not {backend.device!r}')
    if RESIDENT not in backend.modes or not set(backend.modes) <= set(MODES):
        raise TypeError(f"its modes must be a tuple of resident and any of {', '.join(MODES[1:])}")
    return backend


def _entry_points(
    groups: tuple[str, ...] = (GROUP, SWITCH_GROUP, ON_REQUEST_GROUP),
) -> dict[str, EntryPoint]:
    """Return the entry points by name, skipping packages with damaged metadata.

    A plugin cannot take the name of a built-in backend.
    """
    packages: dict[str, list[EntryPoint]] = {}
    for package in distributions():
        with suppress(TypeError, ValueError):
            if ours := [e for e in package.entry_points if e.group in groups]:
                packages.setdefault(package.name, ours)
    found: dict[str, EntryPoint] = {}
    for name in sorted(packages, key=lambda name: name != "arraybench"):
        for entry in packages[name]:
            found.setdefault(entry.name, entry)
    return found
