"""A user's kernels, as one worker sees them."""

from dataclasses import replace
from pathlib import Path
from types import FunctionType

from arraybench.adapter.user_code import has_a_loop, without_compiler
from arraybench.errors import InputError
from arraybench.kernels.model import Kernel
from arraybench.privacy import one_line
from arraybench.protocol import Declared, Failure, Files, KernelList, Profile, SearchSizes
from arraybench.results.model import Status
from arraybench.user.building import build_kernel
from arraybench.user.declare import Declaration, declaration_of
from arraybench.user.dependencies import Dependencies
from arraybench.user.loading import load
from arraybench.user.source import Source
from arraybench.worker.measure_point import Announce
from arraybench.worker.size_search import search_sizes


class UserKernels(dict[str, Kernel]):
    """Loads a user's code. A kernel is built on first use, so an unselected one does no harm."""

    def __init__(self, source: Path, backend: str) -> None:
        self._source = Source.read(source)
        self._backend = backend
        # Only the first trial, which has no sizes yet, looks for the files that are needed.
        known = {} if self._source.pickled else self._source.texts
        self._dependencies = None if self._source.trials else Dependencies(known)
        self._functions = load(self._source)
        if self._dependencies:
            self._source.texts.update(self._dependencies.texts())

    def __missing__(self, name: str) -> Kernel:
        kernel = build_kernel(name, self._functions[name], self._source.args, self._backend)
        if trial := self._source.trials.get(name):
            kernel = replace(kernel, computation=replace(kernel.computation, **trial))
        self[name] = kernel
        return kernel

    def describe(self) -> KernelList:
        """List the functions, with what they declare."""
        return KernelList({name: _declared(each) for name, each in self._functions.items()})

    def search_sizes(self, request: SearchSizes, announce: Announce) -> Profile | Failure:
        """Try a function on NumPy, to find the sizes at which to measure it."""
        try:
            return search_sizes(self[request.kernel], request, announce, self._files)
        except InputError as error:
            return Failure(Status.FAILED, one_line(str(error)))

    def _files(self) -> Files:
        assert self._dependencies is not None
        return Files(self._dependencies.texts(), self._dependencies.data_digests())


def _declared(function: FunctionType) -> Declared:
    declared = declaration_of(function) or Declaration()
    loops = has_a_loop(without_compiler(function))
    return Declared(list(declared.ports), loops, list(declared.sizes), list(declared.dtypes))
