"""What the adapters report on a Mac, with stand-ins for the system."""

import importlib
import platform
import sys

import pytest

from arraybench.adapter.base import Unavailable
from arraybench.adapter.registry import load_backend
from arraybench.backends import support


@pytest.mark.parametrize(
    ("backend", "library", "name"),
    [("numpy", "numpy", "accelerate"), ("numba", "scipy", "Accelerate")],
)
def test_accelerate_is_recorded_as_the_blas(monkeypatch, backend, library, name):
    config = {"Build Dependencies": {"blas": {"name": name}}}
    monkeypatch.setattr(importlib.import_module(library), "show_config", lambda mode: config)
    monkeypatch.setattr(support, "threadpool_info", list)
    monkeypatch.setattr(platform, "mac_ver", lambda: ("15.1", ("", "", ""), "arm64"))
    assert load_backend(backend).open().versions["blas"] == "accelerate (macOS 15.1)"


@pytest.mark.parametrize("backend", ["jax-cpu", "jax-gpu", "torch-cpu"])
@pytest.mark.parametrize(
    ("processor", "remedy"), [("x86_64", "Intel Macs"), ("arm64", "pip install")]
)
def test_an_intel_mac_is_not_told_to_install_what_it_cannot(
    monkeypatch, backend, processor, remedy
):
    monkeypatch.setitem(sys.modules, backend.partition("-")[0], None)
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: processor)
    with pytest.raises(Unavailable, match=f"is not installed; .*{remedy}"):
        load_backend(backend).open()
