"""A user's kernels, as one worker sees them."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from arraybench.adapter.user_code import has_a_loop, without_compiler
from arraybench.errors import InputError
from arraybench.kernels.model import ODD_SIZE, Kernel
from arraybench.protocol import Reply, SearchSizes, one_line
from arraybench.results.model import Status
from arraybench.user.building import build_kernel
from arraybench.user.declare import declaration_of
from arraybench.user.loading import load
from arraybench.user.source import Source
from arraybench.worker.size_search import survey


class UserKernels(Mapping[str, Kernel]):
    """Each is built on first use, so that one that was not selected can do no harm."""

    def __init__(self, source: Source, backend: str) -> None:
        self._source = source
        self._backend = backend
        self._functions, self._texts = load(source)
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            kernel = build_kernel(name, self._functions[name], self._source.args, self._backend)
            odd_size = self._source.odd_sizes.get(name, ODD_SIZE)
            computation = replace(kernel.computation, odd_size=odd_size)
            self._kernels[name] = replace(kernel, computation=computation)
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def answer(self, request: SearchSizes) -> Reply:
        if request.kernel is None:
            declared = {name: declaration_of(each) for name, each in self._functions.items()}
            ports = {name: list(each.ports) if each else [] for name, each in declared.items()}
            loops = [name for name, f in self._functions.items() if has_a_loop(without_compiler(f))]
            return Reply(Status.OK, found={"ports": ports, "texts": self._texts, "loops": loops})
        try:
            return Reply(Status.OK, found=asdict(survey(self[request.kernel], request)))
        except InputError as error:
            return Reply(Status.FAILED, one_line(str(error)))
