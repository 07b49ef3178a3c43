"""Collect the listed kernels from the `KERNELS` of each file in this package."""

from importlib import import_module
from pkgutil import iter_modules
from typing import cast

from arraybench import kernels
from arraybench.kernels.model import CountedComputation, Kernel

_DEFINED: dict[str, Kernel] = {
    kernel.name: kernel
    for file in iter_modules(kernels.__path__, f"{kernels.__name__}.")
    for kernel in getattr(import_module(file.name), "KERNELS", ())
}
KERNELS = {name: _DEFINED[name] for name in kernels.GROUPS["all"]}
# The computation of each kernel, by the kernel's name.
COMPUTATIONS = {name: cast(CountedComputation, KERNELS[name].computation) for name in KERNELS}
