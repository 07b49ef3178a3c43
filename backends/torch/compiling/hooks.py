"""Follow Dynamo as it traces a function, and put the function's arrays on its device.

PyTorch's guide places them with `torch.device`, but under that Dynamo fails even on `3.0 * x`.
These hooks act only during the compilation of a `CompiledFunction`, and add nothing to a call.
"""

import ast
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NoReturn

from torch._dynamo import utils
from torch._dynamo.codegen import PyCodegen
from torch._dynamo.source import GlobalSource
from torch._dynamo.symbolic_convert import (
    InliningInstructionTranslator,
    InstructionTranslatorBase,
    tls,
)
from torch._dynamo.variables.builder import VariableBuilder

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.source_edits import Change, Rewrite, Span
from arraybench.adapter.user_code import Place, UserCode

from .errors import on_the_host, too_long
from .graphs import MARKS, Marks, has_host_array, memory_of, placing, tensors_in

# The global of a traced function that holds its `Trace`.
TRACE = "trace"
# The attribute of a tensor that stands for one of NumPy's arrays.
AS_ARRAY = "stands_for_an_array"
# Inductor takes about a minute for this many operations, and Dynamo seconds for the instructions.
_MOST_OPERATIONS, _MOST_INSTRUCTIONS = 600, 50_000
_HELD = "torch.compile leaves on the host an array that is not an argument"
_MADE = "torch.compile makes a new array on the host"


@dataclass
class Trace:
    """What is known about a function while Dynamo traces it for one shape."""

    code: UserCode
    place: str
    # Returns the same tensor for the same constant array, in every trace.
    upload: Function
    output: Any = None
    # The user's expression that is being traced, and the instructions so far on each line.
    span: Span | None = None
    lines: Counter[Place] = field(default_factory=Counter)
    instructions: int = 0
    # The package of the code that is being traced.
    package: str = ""
    changes: list[Change] = field(default_factory=list)
    # They are for the next node of the graph.
    marks: Marks = field(default_factory=Marks)
    is_finished: bool = False
    # Dynamo wraps an error and adds to its message, so the cause is kept here.
    refusal: Unsupported | None = None

    @property
    def line(self) -> Place | None:
        """Return the user's line that was traced last."""
        return Place(*self.span[:2]) if self.span else None

    def restart(self, output: Any = None) -> None:
        """Forget the last trace."""
        self.output, self.span, self.refusal = output, None, None
        self.lines, self.instructions, self.changes = Counter(), 0, []
        self.marks, self.is_finished = Marks(), False

    def note(self, cause: str, rewrite: Rewrite) -> None:
        """Record a change to the user's expression that is being traced."""
        if self.span:
            self.changes.append(Change(self.span, cause, rewrite))

    def refuse(self, refusal: Unsupported) -> NoReturn:
        """End the compilation."""
        self.refusal = refusal
        raise RuntimeError(str(refusal))


@cache
def install() -> None:
    """Install the hooks, once in a process."""
    _wrap(InstructionTranslatorBase, "step", _step)
    _wrap(InliningInstructionTranslator, "get_globals_source_and_value", _find_global)
    _wrap(VariableBuilder, "wrap_numpy_ndarray", _read_array)
    _wrap(VariableBuilder, "wrap_tensor", _read_tensor)
    _wrap(PyCodegen, "load_import_from", _load_helper)
    for kind in ("to_tensor", "method", "operator"):
        _wrap(getattr(utils, f"numpy_{kind}_wrapper"), "__call__", _operate)


def _wrap(kind: type, name: str, hook: Callable[..., Any]) -> None:
    original = getattr(kind, name)

    def method(*arguments: Any, **keywords: Any) -> Any:
        root = getattr(tls, "current_tx", None)
        trace = root and root.f_globals.get(TRACE)
        if isinstance(trace, Trace):
            return hook(trace, original, *arguments, **keywords)
        return original(*arguments, **keywords)

    setattr(kind, name, method)


def _step(trace: Trace, step: Function, translator: Any) -> Any:
    """Trace one instruction, mark its operations with their place, and stop a long loop."""
    if trace.output is not translator.output:
        trace.restart(translator.output)
    nodes = translator.output.graph.nodes
    trace.instructions += 1
    trace.package = translator.f_globals.get("__name__", "").partition(".")[0]
    if len(nodes) > _MOST_OPERATIONS:
        trace.refuse(too_long(f"{_MOST_OPERATIONS} array operations", trace.line))
    if trace.instructions > _MOST_INSTRUCTIONS:
        trace.refuse(too_long(f"{_MOST_INSTRUCTIONS:,} steps of Python", trace.line))
    if span := _next_span(trace.code, translator, trace.package):
        trace.span, trace.package = span, ""
        trace.lines[Place(*span[:2])] += 1
    result = step(translator)
    for node in reversed(nodes):
        if MARKS in node.meta:
            break
        node.meta[MARKS], trace.marks = replace(trace.marks, line=trace.line), Marks()
    return result


def _next_span(code: UserCode, translator: Any, package: str) -> Span | None:
    position = translator.instruction_pointer
    if position is None or package == "torch" or not code.runs_in(translator):
        return None
    at = translator.instructions[position].positions
    if not at or at.lineno is None:
        return None
    file = translator.f_code.co_filename
    return Span(file, at.lineno, at.col_offset or 0, at.end_lineno, at.end_col_offset or 0)


def _find_global(trace: Trace, find: Function, translator: Any, name: str) -> Any:
    """Keep Dynamo from looking in a module that only shares a name with a function's globals.

    A function from a notebook says that it is of `__main__`, which in a worker is another module.
    """
    names = translator.f_globals
    module = names.get("__name__")
    if module is None or getattr(sys.modules.get(module), "__dict__", None) is names:
        return find(translator, name)
    del names["__name__"]
    try:
        return find(translator, name)
    finally:
        names["__name__"] = module


def _operate(trace: Trace, call: Function, /, *arguments: Any, **keywords: Any) -> Any:
    """Trace one of NumPy's operations, and note what it writes to."""
    if trace.is_finished:
        return call(*arguments, **keywords)
    versions = [(each, each._version) for each in tensors_in((arguments, keywords))]
    has_operand = any(not each.is_cpu for each, _ in versions)
    operation = partial(call, *arguments, **keywords)
    result = operation() if trace.place == "cpu" else _on_device(trace, operation, has_operand)
    trace.marks.written |= {memory_of(each) for each, before in versions if each._version != before}
    return result


def _on_device(trace: Trace, operation: Function, has_operand: bool) -> Any:
    """Trace an operation as it is if it stays on the device, and otherwise place it there."""
    if has_operand:
        try:
            if not has_host_array(result := operation()):
                return result
        except RuntimeError as error:
            if isinstance(error, NotImplementedError) or "device" not in str(error).lower():
                raise
    with placing(trace.place):
        result = operation()
    trace.marks.place = trace.place
    if has_operand:
        trace.note(_MADE, "# make each array that this needs as a tensor on the GPU")
    elif any(each.ndim for each in tensors_in(result)):
        trace.note(_MADE, lambda n: f'torch.as_tensor({ast.unparse(n)}, device="cuda").numpy()')
    return result


def _load_helper(trace: Trace, load: Function, writer: Any, module: str, name: str) -> Any:
    """Refuse to store an array outside the function, which Dynamo would download for that."""
    if name == utils.to_numpy_helper.__name__ and trace.place != "cpu":
        trace.refuse(on_the_host(None))
    return load(writer, module, name)


def _read_array(trace: Trace, wrap: Function, builder: Any, array: Any) -> Any:
    """Read a constant array from its copy on the device."""
    if trace.place == "cpu" or not array.ndim or array.dtype.kind not in "biufc":
        return wrap(builder, array)
    tensor = trace.upload(array)
    setattr(tensor, AS_ARRAY, True)
    name = builder.tx.output.install_global_by_id("constant", tensor)
    return VariableBuilder(builder.tx, GlobalSource(name))(tensor)


def _read_tensor(trace: Trace, wrap: Function, builder: Any, tensor: Any) -> Any:
    """Give NumPy's meaning to a tensor that stands for an array."""
    variable = wrap(builder, tensor)
    if not getattr(tensor, AS_ARRAY, False):
        return variable
    trace.note(_HELD, "# keep each such array as a tensor on the GPU, and read it with .numpy()")
    return variable.call_method(builder.tx, "numpy", [], {})
