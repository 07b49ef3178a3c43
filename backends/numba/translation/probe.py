"""Ask Numba's type inference which operations of a function it refuses, without compiling it.

Numba places an operation only by its line. So the tree is compiled with a line for each operation.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from numba import types
from numba.core import errors, inline_closurecall, ir, typeinfer
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.targetconfig import ConfigStack

from arraybench.adapter.base import Unsupported

from ..errors import without_colours
from .source import UNKNOWN, Source
from .strictness import apply_strictly

_FILE = "<frozen probe>"
# These belong to the operation around them.
_PARTS = ast.Name, ast.Constant, ast.Tuple, ast.List, ast.Starred
# An error that only follows from an earlier one.
_FOLLOWS = re.compile("Undecided type")
_POSITIONS = "lineno", "end_lineno", "col_offset", "end_col_offset"


@dataclass
class Findings:
    """The types of the operands, as far as they are known, and the refused operations."""

    types: dict[ast.AST, Any] = field(default_factory=dict)
    refusals: dict[ast.AST, str] = field(default_factory=dict)


def probe(source: Source, settings: tuple[Any, ...]) -> Findings | None:
    """Infer the types of a tree. `settings` are the arguments of Numba's `Compiler`."""
    with _numbered(source) as nodes:
        function = source.build(_FILE)
    if function is None:
        return None
    # Numba turns `np.array` of a comprehension into a loop, which takes only numbers as items.
    for fills_arrays in (True, False):
        compiler = _Probe(*settings)
        compiler.nodes, compiler.fills_arrays = nodes, fills_arrays
        findings: Findings | None = compiler.compile_extra(function)
        if findings is None:
            return None
        if not any("setitem(array(undefined" in each for each in findings.refusals.values()):
            break
    assert findings

    def real_place(found: re.Match[str]) -> str:
        return f'File "{source.file}", line {nodes[int(found[1])].lineno}:'

    for node, text in findings.refusals.items():
        findings.refusals[node] = re.sub(rf'File "{_FILE}", line (\d+):', real_place, text)
    return findings


@contextmanager
def _numbered(source: Source) -> Iterator[list[Any]]:
    """Give each operation the line that is its index in the yielded list, for a while."""
    nodes: list[Any] = [source.tree]
    saved = []

    def number(node: Any, line: int, is_part: bool) -> None:
        if isinstance(node, ast.stmt | ast.expr) and not (is_part or isinstance(node, _PARTS)):
            line = len(nodes)
            nodes.append(node)
        if hasattr(node, "lineno"):
            saved.append((node, [getattr(node, each) for each in _POSITIONS]))
            _place(node, [line, line, 0, 0])
        for child in ast.iter_child_nodes(node):
            is_global = isinstance(child, ast.Attribute) and source.value_of(child) is not UNKNOWN
            is_method = child is getattr(node, "func", None) and isinstance(child, ast.Attribute)
            number(child, line, is_global or is_method)

    number(source.tree, 0, False)
    try:
        yield nodes
    finally:
        for node, position in saved:
            _place(node, position)


def _place(node: ast.AST, position: list[int]) -> None:
    for name, value in zip(_POSITIONS, position, strict=True):
        setattr(node, name, value)


class _Probe(Compiler):  # type: ignore[misc]
    """Numba's compiler as far as its type inference. It returns findings in place of code."""

    nodes: list[Any]
    fills_arrays: bool

    def _compile_core(self) -> Findings | None:
        state = self.state
        with ConfigStack().enter(state.flags.copy()):
            usual = inline_closurecall.enable_inline_arraycall
            inline_closurecall.enable_inline_arraycall = usual and self.fills_arrays
            try:
                DefaultPassBuilder.define_untyped_pipeline(state).run(state)
            except Exception:  # compiling the function itself gives this error with its line
                return None
            finally:
                inline_closurecall.enable_inline_arraycall = usual
            inference = _Inference(state, self.nodes)
            call = state.targetctx.target, inference, state.func_id, state.args
            with state.typingctx.callstack.register(*call):
                return inference.findings()


class _Inference(typeinfer.TypeInferer):  # type: ignore[misc]
    """Numba's inference, which here goes on after any error."""

    def __init__(self, state: Any, nodes: list[Any]) -> None:
        warnings = errors.WarningsFixer(errors.NumbaWarning)  # type: ignore[attr-defined]
        super().__init__(state.typingctx, state.func_ir, warnings)
        self._nodes = nodes
        self._refusals: dict[ast.AST, str] = {}
        for index, name in enumerate(state.func_ir.arg_names):
            self.seed_argument(name, index, state.args[index])

    def findings(self) -> Findings:
        statements = [each for block in self.blocks.values() for each in block.body]
        for statement in statements:
            self._attempt(self.constrain_statement, statement, statement.loc)
        lasting, before = self._refusals, None
        while before != (before := self.get_state_token()):
            self._refusals = dict(lasting)
            for constraint in self.constraints.constraints:
                self._attempt(partial(apply_strictly, self), constraint, constraint.loc)
        return Findings(self._operand_types(statements), self._refusals)

    def _attempt(self, step: Callable[[Any], None], subject: Any, loc: Any) -> None:
        try:
            with self.warnings.catch_warnings(filename=loc.filename, lineno=loc.line):
                step(subject)
        except (Unsupported, MemoryError, errors.ForceLiteralArg):
            raise
        except Exception as error:  # Numba's overloads also raise Python's own errors
            if loc.filename == _FILE and not _FOLLOWS.match(without_colours(error)):
                place = f'\nFile "{_FILE}", line {loc.line}:'
                self._refusals.setdefault(self._nodes[loc.line], f"{error}{place}")

    def _type_of(self, variable: Any) -> Any:
        return self.typevars[variable.name].type if variable else None

    def _operand_types(self, statements: list[Any]) -> dict[ast.AST, Any]:
        found: dict[ast.AST, Any] = {}
        for statement in (each for each in statements if each.loc.filename == _FILE):
            for operand, variable in self._operands(self._nodes[statement.loc.line], statement):
                kind = self._type_of(variable)
                # An inner function is inlined at each call, and one translation must suit all.
                found[operand] = kind if found.get(operand, kind) == kind else None
        for node, kind in list(found.items()):
            _add_items(node, kind, found)
        return {node: kind for node, kind in found.items() if kind is not None}

    def _operands(self, node: Any, statement: Any) -> Iterator[tuple[ast.AST, Any]]:
        """Pair the operands of a node with their variables, if this statement is its operation."""
        value: Any = statement.value if isinstance(statement, ir.Assign) else None
        operation = getattr(value, "op", None) if isinstance(value, ir.Expr) else None
        match node:
            case ast.Call(func=ast.Attribute() as method) if operation == "getattr":
                yield from [(method.value, value.value)] if value.attr == method.attr else []
            case ast.Call() if operation == "call":
                yield from _arguments(node, value)
            case ast.Slice() if operation == "call":
                parts = zip((node.lower, node.upper, node.step), value.args, strict=False)
                yield from ((part, variable) for part, variable in parts if part)
            case ast.Attribute() if operation == "getattr":
                yield node.value, value.value
            case ast.BinOp() if operation == "binop":
                yield from ((node.left, value.lhs), (node.right, value.rhs))
            case ast.Compare(comparators=[right]) if operation == "binop":
                yield from ((node.left, value.lhs), (right, value.rhs))
            case ast.AugAssign() if operation == "inplace_binop":
                yield from ((node.target, value.lhs), (node.value, value.rhs))
            case ast.Subscript() if operation in ("getitem", "static_getitem"):
                yield from ((node.value, value.value), (node.slice, _index_of(value)))
            case ast.Subscript() if isinstance(statement, ir.SetItem | ir.StaticSetItem):
                yield from ((node.value, statement.target), (node.slice, _index_of(statement)))
                # The type of an assignment's target stands for that of the assigned value.
                yield node, statement.value


def _index_of(operation: Any) -> Any:
    return operation.index if isinstance(operation.index, ir.Var) else operation.index_var


def _arguments(node: ast.Call, call: Any) -> Iterator[tuple[ast.AST, Any]]:
    keywords = dict(call.kws)
    if len(call.args) == len(node.args) and list(keywords) == [k.arg for k in node.keywords]:
        yield from zip(node.args, call.args, strict=True)
        yield from ((each.value, keywords[each.arg]) for each in node.keywords)


def _add_items(node: ast.AST, kind: Any, found: dict[ast.AST, Any]) -> None:
    """Add the types of the items of a tuple that is written out."""
    if isinstance(node, ast.Tuple) and isinstance(kind, types.BaseTuple):
        for item, part in zip(node.elts, kind, strict=False) if len(node.elts) == len(kind) else ():
            found[item] = part
            _add_items(item, part, found)
