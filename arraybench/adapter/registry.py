"""Find adapters, built in or not, through their entry points."""

from importlib.metadata import entry_points

from arraybench.adapter.base import Backend

GROUP = "arraybench.backends"


def backend_names() -> list[str]:
    """Installed backends, the baseline first. Imports none of them."""
    return sorted(entry_points(group=GROUP).names, key=lambda name: (name != "numpy", name))


def load_backend(name: str) -> Backend:
    backend = entry_points(group=GROUP)[name].load()()
    if not isinstance(backend, Backend):
        raise TypeError(f"the entry point {name!r} must name a subclass of Backend")
    return backend
