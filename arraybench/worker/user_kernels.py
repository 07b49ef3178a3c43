"""A user's kernels, as one worker sees them."""

from dataclasses import replace
from pathlib import Path

from arraybench.adapter.user_code import has_a_loop, without_compiler
from arraybench.errors import InputError
from arraybench.kernels.model import ODD_SIZE, Kernel
from arraybench.privacy import one_line
from arraybench.protocol import Failure, KernelList, Profile, SearchSizes
from arraybench.results.model import Status
from arraybench.user.building import build_kernel
from arraybench.user.declare import declaration_of
from arraybench.user.loading import load
from arraybench.user.source import Source
from arraybench.worker.size_search import search_sizes


class UserKernels(dict[str, Kernel]):
    """Loads a user's code. A kernel is built on first use, so an unselected one does no harm."""

    def __init__(self, source: Path, backend: str) -> None:
        self._source = Source.read(source)
        self._backend = backend
        self._functions, self._texts = load(self._source)

    def __missing__(self, name: str) -> Kernel:
        kernel = build_kernel(name, self._functions[name], self._source.args, self._backend)
        odd_size = self._source.odd_sizes.get(name, ODD_SIZE)
        self[name] = replace(kernel, computation=replace(kernel.computation, odd_size=odd_size))
        return self[name]

    def describe(self) -> KernelList:
        """List the functions with their ports and loops, and the files that they need."""
        declared = {name: declaration_of(each) for name, each in self._functions.items()}
        ports = {name: list(each.ports) if each else [] for name, each in declared.items()}
        loops = [name for name, f in self._functions.items() if has_a_loop(without_compiler(f))]
        return KernelList(ports, loops, self._texts)

    def search_sizes(self, request: SearchSizes) -> Profile | Failure:
        """Try a function on NumPy, to find the sizes at which to measure it."""
        try:
            return search_sizes(self[request.kernel], request)
        except InputError as error:
            return Failure(Status.FAILED, one_line(str(error)))
