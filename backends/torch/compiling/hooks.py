"""Follow Dynamo as it traces a function, and put the function's arrays on its device.

PyTorch's guide places them with `torch.device`, but under that Dynamo fails even on `3.0 * x`.
These hooks act only during the compilation of a `CompiledFunction`, and add nothing to a call.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import torch
from torch._dynamo import utils
from torch._dynamo.source import GlobalSource
from torch._dynamo.symbolic_convert import InstructionTranslatorBase, tls
from torch._dynamo.variables.builder import VariableBuilder
from torch.utils._pytree import tree_leaves

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.source_edits import Change, Span
from arraybench.adapter.user_code import Place, UserCode

from .errors import too_long
from .graphs import memory_of

# The global of a traced function that holds its `Trace`.
TRACE = "trace"
# The attribute of a tensor that stands for one of NumPy's arrays.
AS_ARRAY = "stands_for_an_array"
# Inductor takes about a minute for this many operations, and Dynamo seconds for the instructions.
_MOST_OPERATIONS, _MOST_INSTRUCTIONS = 600, 50_000
_HELD = "torch.compile leaves on the host an array that is not an argument"
_HOLD_IT = "# keep each such array as a tensor on the GPU, and read it with .numpy()"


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
    # The memory that has been written to since the last node was marked.
    written: set[int] = field(default_factory=set)
    # Dynamo wraps an error in others of its own, so the cause is kept here.
    refusal: Unsupported | None = None

    @property
    def line(self) -> Place | None:
        """Return the user's line that was traced last."""
        return Place(*self.span[:2]) if self.span else None

    def restart(self, output: Any = None) -> None:
        """Forget the last trace."""
        self.output, self.span, self.refusal = output, None, None
        self.lines, self.instructions, self.changes, self.written = Counter(), 0, [], set()

    def refuse(self, refusal: Unsupported) -> None:
        """End the compilation."""
        self.refusal = refusal
        raise refusal


@cache
def install() -> None:
    """Install the hooks, once in a process."""
    _wrap(InstructionTranslatorBase, "step", _step)
    _wrap(VariableBuilder, "wrap_numpy_ndarray", _read_array)
    _wrap(VariableBuilder, "wrap_tensor", _read_tensor)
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
    if span := _next_span(trace.code, translator):
        trace.span, trace.package = span, ""
        trace.lines[Place(*span[:2])] += 1
    result = step(translator)
    for node in reversed(nodes):
        if "span" in node.meta:
            break
        node.meta["span"] = span or trace.span
        node.meta["written"], trace.written = trace.written, set()
    return result


def _next_span(code: UserCode, translator: Any) -> Span | None:
    position = translator.instruction_pointer
    if position is None or not code.runs_in(translator):
        return None
    at = translator.instructions[position].positions
    if not at or at.lineno is None:
        return None
    file = translator.f_code.co_filename
    return Span(file, at.lineno, at.col_offset or 0, at.end_lineno, at.end_col_offset or 0)


def _operate(trace: Trace, call: Function, /, *arguments: Any, **keywords: Any) -> Any:
    """Trace one of NumPy's operations with any new array on the device, and note its writes."""
    versions = [(t, t._version) for t in tree_leaves((arguments, keywords)) if torch.is_tensor(t)]
    with nullcontext() if trace.place == "cpu" else torch.device(trace.place):
        result = call(*arguments, **keywords)
    trace.written |= {memory_of(t) for t, before in versions if t._version != before}
    return result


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
    if trace.span:
        trace.changes.append(Change(trace.span, _HELD, _HOLD_IT))
    return variable.call_method(builder.tx, "numpy", [], {})
