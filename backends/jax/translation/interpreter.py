"""Run a function statement by statement, so that its control flow can depend on traced values."""

import ast
import builtins
import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from types import FunctionType, SimpleNamespace
from typing import Any

from arraybench.adapter.liveness import read_in
from arraybench.adapter.source_edits import Span, is_ours

from . import reasons
from .branches import branch, choose, truth
from .conversion import values_in
from .exits import BREAK, CONTINUE, EXIT, NONE, RESULT, RETURN
from .iteration import run_loop
from .programs import HOOKS, ITEM, Program, program_of
from .python_functions import callee
from .snapshots import Snapshot
from .tracing import current, note, refuse
from .values import Array, Scalar, is_traced


def interpreted(function: FunctionType) -> Callable[..., Any]:
    """Return a function that interprets this one, or calls it if its source does not allow that."""
    if is_ours(function.__code__):
        return function

    def call(*arguments: Any, **keywords: Any) -> Any:
        program = program_of(function.__code__, function.__code__.co_filename)
        if program is None:
            return function(*arguments, **keywords)
        given = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
        given.apply_defaults()
        return Frame(program, _Scope(function, given.arguments)).call(given.arguments)

    call.__name__, call.__qualname__ = function.__name__, function.__qualname__
    call.__dict__ = vars(function)
    return call


class Frame:
    """One call of a function."""

    def __init__(self, program: Program, scope: dict[str, Any]) -> None:
        self.program, self.scope = program, scope

    def call(self, arguments: dict[str, Any]) -> Any:
        """Run the function's body, and return its result."""
        attempt = current()
        arrays = {
            name: (a, a.buffer.token) for name, a in arguments.items() if isinstance(a, Array)
        }
        with attempt.setting("calls", attempt.calls + 1):
            self.block(self.program.body)
        returned = self.scope.get(RESULT)
        kept = [each.buffer for each in values_in(returned) if isinstance(each, Array)]
        changed = [
            n for n, (a, t) in arrays.items() if a.buffer.token is not t and a.buffer not in kept
        ]
        if changed and attempt.calls and returned is None:
            note(reasons.changed_by_call(list(arguments), changed))
        return returned

    def block(self, body: Sequence[ast.stmt]) -> None:
        """Run statements until one of them jumps."""
        for position, node in enumerate(body):
            with current().setting("statement", self.span(node)):
                self._statement(node)
            if isinstance(code := self.scope[EXIT], Scalar):
                if rest := body[position + 1 :]:
                    live = self.program.liveness.after[rest[-1]]
                    self.guarded(code == NONE, partial(self.block, rest), rest, live)
                return
            if code != NONE:
                return

    def guarded(self, test: Any, run: Callable[[], None], nodes: Any, live: Any) -> None:
        """Run some of the function's nodes unless a jump has left them, which `test` tells."""

        def resumed() -> None:
            self.scope[EXIT] = NONE
            run()

        if not isinstance(test, bool):
            branch(test, [resumed, lambda: None], self.snapshot(*nodes), {*live, EXIT, RESULT})
        elif test:
            resumed()

    def snapshot(self, *nodes: ast.AST) -> Snapshot:
        """Take a snapshot of all that these nodes can reach."""
        return Snapshot(self.scope, read_in(*nodes))

    def evaluate(self, node: ast.expr) -> Any:
        """Return the value of an expression."""
        return eval(self.program.expression(node), self.scope)

    def test(self, node: ast.expr) -> Any:
        """Return the truth of an expression."""
        return eval(self.program.test(node), self.scope)

    def assign(self, target: ast.expr, value: Any) -> None:
        """Assign a value to a target."""
        self.scope[ITEM] = value
        exec(self.program.assignment(target), self.scope)
        del self.scope[ITEM]

    def span(self, node: ast.AST) -> Span:
        """Return the place of a node."""
        return Span.of(self.program.file, node)

    def _statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.If):
            self._if(node)
        elif isinstance(node, ast.For | ast.While):
            run_loop(self, node)
        elif isinstance(node, ast.With):
            self._with(node)
        elif isinstance(node, ast.Return):
            self.scope[RESULT] = self.evaluate(node.value) if node.value else None
            self.scope[EXIT] = RETURN
        elif isinstance(node, ast.Break | ast.Continue):
            self.scope[EXIT] = BREAK if isinstance(node, ast.Break) else CONTINUE
        elif isinstance(node, ast.Assert):
            if is_traced(test := self.test(node.test)):
                self._refuse_raising(node, test.loops)
            assert test
        elif isinstance(node, ast.Raise) and current().journals:
            self._refuse_raising(node, None)
        else:
            with current().setting("is_printing", _is_print(node)):
                exec(self.program.statement(node), self.scope)

    def _if(self, node: ast.If) -> None:
        test = self.test(node.test)
        if isinstance(test, bool):
            return self.block(node.body if test else node.orelse)
        current().need(not test.loops)
        sides = [partial(self.block, each) for each in (node.body, node.orelse)]
        live = {*self.program.liveness.after[node], EXIT, RESULT}
        changed = branch(test, sides, self.snapshot(node), live)
        return note(reasons.branch(changed), self.span(node), is_needed=False)

    def _with(self, node: ast.With) -> None:
        with ExitStack() as stack:
            for item in node.items:
                entered = stack.enter_context(self.evaluate(item.context_expr))
                if item.optional_vars:
                    self.assign(item.optional_vars, entered)
            self.block(node.body)

    def _refuse_raising(self, node: ast.stmt, loops: Any) -> None:
        current().need(not current().loops)
        cause = "under jit, raising an error cannot depend on array values"
        refuse(cause, "check them outside the function", loops, self.span(node))


class _Scope(dict[str, Any]):
    """A call's variables. Python takes them for globals, so that closures see them too."""

    def __init__(self, function: FunctionType, arguments: dict[str, Any]) -> None:
        outer, code = function.__globals__, function.__code__
        shared: dict[str, Any] = {
            name: outer[name] for name in ("__name__", "__package__") if name in outer
        }
        super().__init__(shared, __builtins__=outer.get("__builtins__", vars(builtins)))
        self.update(arguments | {EXIT: NONE, HOOKS: _HOOKS})
        self._outer, self._locals = outer, {*code.co_varnames, *code.co_cellvars} - {*code.co_names}
        self._cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))

    def __missing__(self, name: str) -> Any:
        if name in self._cells:
            return self._cells[name].cell_contents
        if name in self._locals:
            raise UnboundLocalError(f"the variable {name} has no value yet")
        return self._outer[name]


def _is_print(node: Any) -> bool:
    function = getattr(getattr(node, "value", None), "func", None)
    return isinstance(node, ast.Expr) and isinstance(function, ast.Name) and function.id == "print"


def _negation(test: Any) -> Any:
    if isinstance(test, bool):
        return not test
    note(reasons.CONDITION, is_needed=not test.loops)
    return test ^ True


_HOOKS = SimpleNamespace(
    callee=callee,
    truth=truth,
    choose=choose,
    negation=_negation,
    interpreted=interpreted,
    both=lambda first, rest: choose(first, rest, lambda: first),
    either=lambda first, rest: choose(first, lambda: first, rest),
)
