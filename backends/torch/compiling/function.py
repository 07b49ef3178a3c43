"""A NumPy function under `torch.compile`, which runs as one compiled graph or is refused."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

import torch
from torch._dynamo.exc import TorchDynamoException

from arraybench.adapter.base import Edit, Function, RemovedWork, Unsupported
from arraybench.adapter.source_edits import as_refusal, edits_from
from arraybench.adapter.user_code import UserCode
from arraybench.user.nested import numbers_in

from . import graphs, inductor
from .draws import with_numpys_draws
from .errors import explain, on_the_host
from .hooks import AS_ARRAY, TRACE, Trace
from .removed_work import removed_work


@dataclass(frozen=True)
class Report:
    """What one compilation found."""

    edits: list[Edit]
    removed: RemovedWork | None


class _Stopped(Exception):
    """Ends a call that was made only to compile."""


class CompiledFunction:
    """Takes and returns tensors on `place`, and compiles again for each shape."""

    may_edit = True

    def __init__(self, function: Function, place: str, upload: Function) -> None:
        self._upload = upload
        # By the id of each constant array, which is kept so that its id is not reused.
        self._constants: dict[int, tuple[Any, Any]] = {}
        self._reports: dict[str, Report] = {}
        self._only_compiles = False
        self._trace = Trace(UserCode(function), place, self._constant)
        names = {"wrapped": torch.compiler.wrap_numpy(function), TRACE: self._trace}
        # Dynamo keeps its graphs on the code object, so each function needs one of its own.
        entry = FunctionType(_entry.__code__.replace(), globals() | names)
        self._call = torch.compile(entry, backend=self._compile, fullgraph=True, dynamic=False)

    def __call__(self, *arguments: Any) -> Any:
        """Call the compiled function, or raise `Unsupported`."""
        try:
            return self._call(*arguments)
        except (TorchDynamoException, NotImplementedError) as error:
            if "out of memory" in str(error):
                raise
            refusal = self._trace.refusal or explain(error, self._trace.line, self._trace.package)
            self._trace.restart()
            raise refusal from error

    def precompile(self, *arguments: Any) -> None:
        """Compile for arguments like these, without running the compiled code."""
        self._only_compiles = True
        try:
            with suppress(_Stopped):
                self(*arguments)
        finally:
            self._only_compiles = False

    def report(self, arguments: tuple[Any, ...]) -> Report:
        """Return what was found in the compilation for these arguments."""
        if (signature := _signature(arguments)) not in self._reports:
            self.precompile(*arguments)
        # Dynamo serves other arguments with the same graph if it does not use what differs.
        return self._reports.get(signature) or next(reversed(self._reports.values()))

    def counterpart(self, part: Any) -> Any:
        """Give an array in an object the form in which Dynamo traces it as NumPy's."""
        if not isinstance(part, torch.Tensor):
            return part
        if self._trace.place == "cpu":
            return part.numpy()
        setattr(part, AS_ARRAY, True)
        return part

    def _constant(self, array: Any) -> Any:
        if id(array) not in self._constants:
            self._constants[id(array)] = array, self._upload(array)
        return self._constants[id(array)][1]

    def _compile(self, module: Any, examples: list[Any]) -> Function:
        """Serve as Dynamo's backend: check the graph, and hand it to Inductor."""
        trace = self._trace
        signature = _signature(trace.output.root_tx.f_locals["arguments"])
        compiler = partial(inductor.compile_graph, place=trace.place)
        # A failure from here on is not that of the last line.
        trace.is_finished, trace.span = True, None
        try:
            report = self._checked(module.graph, signature)
            compiled = with_numpys_draws(module, examples, compiler, self._upload)
        except Unsupported as refusal:
            trace.refuse(refusal)
        self._reports[signature] = report

        def run(*inputs: Any) -> Any:
            if self._only_compiles:
                raise _Stopped
            return compiled(*inputs)

        return run

    def _checked(self, graph: Any, signature: str) -> Report:
        trace = self._trace
        if signature in self._reports:
            raise Unsupported(
                "torch.compile compiles it again for the same arguments, since a call changes "
                "a Python value that it reads",
                "keep that value in an array, or leave it unchanged",
            )
        if not any(map(graphs.is_operation, graph.nodes)):
            raise _nothing_to_compile()
        for node in graph.nodes if trace.place != "cpu" else ():
            if graphs.has_host_array(graphs.tensors_of(node)):
                raise on_the_host(graphs.marks_of(node).line)
        if (edits := edits_from(trace.changes)) and not self.may_edit:
            raise as_refusal(edits[0])
        return Report(edits, removed_work(graph, trace.lines))


def _entry(*arguments: Any) -> Any:
    # Python runs this only if Dynamo has given up, and NumPy would then do the work.
    if not torch.compiler.is_dynamo_compiling():
        raise _nothing_to_compile()
    return wrapped(*arguments)  # type: ignore[name-defined]  # noqa: F821


def _nothing_to_compile() -> Unsupported:
    return Unsupported(
        "torch.compile finds no array operation in it, so the switch would do nothing",
        "write the work on arrays",
    )


def _signature(arguments: tuple[Any, ...]) -> str:
    """Describe all in the arguments that is a good reason to compile again."""

    def described(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return value.shape, value.stride(), value.dtype
        return (value.shape, value.strides, value.dtype) if hasattr(value, "strides") else value

    words = [each for each in arguments if isinstance(each, str)]
    return repr([words, *((path, described(each)) for path, each in numbers_in(arguments, []))])
