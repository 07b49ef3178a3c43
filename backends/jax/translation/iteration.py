"""Run a `for` or a `while` statement: rolled where that is possible, and else unrolled."""

import ast
from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from arraybench.adapter.liveness import bound_in, jumps, only_appended_to, read_in, updated_in

from . import reasons
from .branches import select
from .buffers import serials
from .exits import BREAK, CONTINUE, ENDED, EXIT, NONE, RESULT, RETURN
from .iterables import COMBINING, Counted, combined, counted
from .loops import Loop, roll
from .snapshots import Snapshot
from .tracing import Refusal, current, note
from .values import Scalar, loops_of

if TYPE_CHECKING:
    from .interpreter import Frame

# A loop stays a Python loop while it and those around it make no more copies of its body.
_FEW_COPIES = 4
_MOST_PEELED = 3
# A `while` has no count to tell that it is long, so each iteration is charged as this many.
_WHILE_ITERATION = 8


def run_loop(frame: "Frame", node: ast.For | ast.While) -> None:
    """Run a loop, and then its `else`."""
    runner = _LoopRunner(frame, node)
    if isinstance(node, ast.For):
        runner.run(_iterable(frame, node.iter))
    else:
        runner.test()
        runner.run(Counted(None, lambda _: None))
    code = frame.scope[EXIT]
    frame.scope[EXIT] = (
        select(code == RETURN, RETURN, NONE) if jumps(node.body, ast.Return) else NONE
    )
    if node.orelse:
        live = frame.program.liveness.after[node.orelse[-1]]
        frame.guarded(code < BREAK, partial(frame.block, node.orelse), node.orelse, live)


class _LoopRunner:
    """Runs the iterations of one loop."""

    def __init__(self, frame: "Frame", node: Any) -> None:
        self._frame, self._node, self._span = frame, node, frame.span(node)
        self._live = frame.program.liveness.at_head[node]
        self._is_for = isinstance(node, ast.For)
        self._nodes = [node.target if self._is_for else node.test, *node.body]

    def run(self, items: Iterable[Any]) -> None:
        """Run an iteration for each item, until one ends the loop."""
        attempt, sequence = current(), counted(items)
        if sequence is None:
            size = len(items) if isinstance(items, list | tuple | dict) else 1
            return self._unroll(items, size)
        size = sequence.count
        if isinstance(size, Scalar):
            attempt.need(not size.loops)
        is_short = isinstance(size, int) and size * attempt.copies <= _FEW_COPIES
        if is_short or attempt.is_eager or not attempt.translates or self._span in attempt.unrolled:
            return self._unroll(sequence, size)
        first_serial = next(serials)
        for peeled in count():
            if self._has_ended() or (isinstance(size, int) and peeled >= size):
                return None
            if self._roll(sequence, peeled, first_serial):
                return None
            self._iterate(sequence.item(peeled))
        return None

    def test(self) -> None:
        """End a `while` if its test fails."""
        self._frame.scope[EXIT] = select(self._frame.test(self._node.test), NONE, ENDED)

    def _roll(self, sequence: Counted, peeled: int, first_serial: int) -> bool:
        frame, body, size = self._frame, self._node.body, sequence.count
        can_end = size is None or jumps(body, ast.Break, ast.Return)
        is_traced = isinstance(size, Scalar) or isinstance(frame.scope[EXIT], Scalar)
        lists = set() if can_end or is_traced else self._lists()
        rolled = roll(
            Loop(
                self._span,
                lambda number: self._iterate(sequence.item(number + peeled if peeled else number)),
                None if size is None else size - peeled,
                Snapshot(frame.scope, read_in(*self._nodes) - lists),
                {*self._live, *lists, EXIT, RESULT},
                (bound_in(*self._nodes) & self._live) | ({EXIT} if can_end else set()),
                updated_in(*self._nodes) & self._live,
                lists,
                peeled < _MOST_PEELED and not is_traced,
                first_serial,
            )
        )
        if rolled:
            is_needed = loops_of(frame.scope[EXIT], size) is None
            # The translation tests at the end of the body, and `while_loop` before it.
            tested = () if self._is_for else read_in(self._node.test) & bound_in(*body)
            reason = reasons.loop(rolled.variables.union(tested), rolled.has_fixed_end)
            note(reason, self._span, is_needed)
        return rolled is not None

    def _lists(self) -> set[str]:
        """Name the lists that the body appends to, and can reach in no other way."""
        scope, names = self._frame.scope, read_in(*self._nodes)
        return {
            name
            for name in only_appended_to(*self._nodes)
            if type(scope.get(name)) is list
            and not Snapshot(scope, names - {name}).reaches(scope[name])
        }

    def _unroll(self, items: Iterable[Any], size: Any) -> None:
        attempt, frame = current(), self._frame
        if isinstance(size, Scalar) and not attempt.is_eager:
            self._refuse(size)
        is_counted = isinstance(size, int) and isinstance(items, Counted)
        attempt.last_unrolled = self._span
        attempt.spend(0, size if is_counted else 0)
        if self._has_ended():
            return
        with attempt.setting("copies", attempt.copies * (size if isinstance(size, int) else 1)):
            for item in items:
                attempt.spend(0, 0 if is_counted else 1 if self._is_for else _WHILE_ITERATION)
                code = frame.scope[EXIT]
                if size is None and isinstance(code, Scalar):
                    self._refuse(code)
                frame.guarded(code == NONE, partial(self._iterate, item), self._nodes, self._live)
                if self._has_ended():
                    break

    def _iterate(self, item: Any) -> None:
        frame = self._frame
        frame.scope[EXIT] = NONE
        if self._is_for:
            frame.assign(self._node.target, item)
        frame.block(self._node.body)
        code = frame.scope[EXIT]
        if jumps(self._node.body, ast.Continue):
            can_end = jumps(self._node.body, ast.Break, ast.Return)
            code = frame.scope[EXIT] = select(code == CONTINUE, NONE, code) if can_end else NONE
        if not self._is_for:
            frame.guarded(code == NONE, self.test, [self._node.test], self._live)

    def _has_ended(self) -> bool:
        code = self._frame.scope[EXIT]
        return not isinstance(code, Scalar) and code != NONE

    def _refuse(self, traced: Scalar) -> None:
        """End the attempt, since a loop that cannot be rolled ends on a traced value."""
        current().need()
        earlier = current().unrolled[self._span]
        refusal = Refusal(earlier.cause, earlier.remedy, earlier.span, traced.loops or ())
        raise refusal from earlier.__cause__


def _iterable(frame: "Frame", node: ast.expr) -> Any:
    """Evaluate what a `for` runs over, keeping `zip`, `enumerate` and the like counted."""
    function = getattr(node, "func", None)
    is_plain = all(
        isinstance(each, ast.Name | ast.Attribute | ast.Load) for each in ast.walk(function or node)
    )
    if not (isinstance(node, ast.Call) and is_plain and all(each.arg for each in node.keywords)):
        return frame.evaluate(node)
    combine = frame.evaluate(node.func)
    if not any(combine is each for each in COMBINING):
        return frame.evaluate(node)
    arguments: list[Any] = []
    for each in node.args:
        is_starred = isinstance(each, ast.Starred)
        arguments += frame.evaluate(each.value) if is_starred else [_iterable(frame, each)]  # type: ignore[attr-defined]
    keywords = {str(each.arg): frame.evaluate(each.value) for each in node.keywords}
    return combined(combine, arguments, keywords) or combine(*arguments, **keywords)
