"""Time each call of the user's functions, by the path of callers that leads to it."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from math import frexp
from threading import get_ident
from time import perf_counter
from types import CodeType, FrameType
from typing import Any, Protocol, TypeVar

from arraybench.worker.script.clock import ScriptClock

# A timer costs about a microsecond, so one that is entered this often is taken out.
SHORTEST_CALL_S, _CALLS_TO_JUDGE = 4e-6, 20_000
# Each function's first calls are all looked at, and later ones as far as this share of its time.
CALLS_LOOKED_AT, _SHARE_FOR_LOOKING = 300, 0.03
_T = TypeVar("_T")


class Watcher(Protocol):
    """Looks at some of a function's calls, while the clock is stopped."""

    def before(self, timer: "Timer", frame: FrameType) -> None:
        """Look at a call that is about to begin."""

    def after(self, timer: "Timer", returned: Any, seconds: float | None) -> None:
        """Look at that call once it has ended. It has no seconds if it raised."""

    def remove_timer(self, code: CodeType) -> None:
        """Stop timing a function."""


class Node:
    """One function in the call tree, or with no timer, the top-level code."""

    def __init__(self, timer: "Timer | None" = None, caller: "Node | None" = None) -> None:
        self.timer, self.caller = timer, caller or self
        self.timers: tuple[Timer, ...] = (*caller.timers, timer) if caller and timer else ()
        self.callees: dict[Timer, Node] = {}
        # Of its finished calls, with its callees' time.
        self.seconds = 0.0

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it."""
        yield self
        for callee in list(self.callees.values()):
            yield from callee.walk()


class CallTree:
    """The paths of calls so far, and the one that is under way."""

    def __init__(self, clock: ScriptClock, watcher: Watcher | None = None) -> None:
        self.clock, self.watcher = clock, watcher
        self.root = self.current = Node()
        # A timer's whole cost, and the part of it that falls inside the time that it measures.
        self.cost_s = self.inner_cost_s = 0.0

    def calibrate(self) -> None:
        """Measure what a timer costs, so that it can be left out of every time."""
        costs = []
        for _ in range(5):
            timer, began = Timer(CallTree(self.clock), "", 0), perf_counter()
            for _ in range(200):
                with timer:
                    timer.returns(None)
            costs.append(((perf_counter() - began) / 200, timer.seconds / 200))
        self.cost_s, self.inner_cost_s = min(costs)


class Timer:
    """The context manager around one function's body."""

    def __init__(self, tree: CallTree, path: str, line: int) -> None:
        self.path, self.line = path, line
        self._tree, self._clock = tree, tree.clock
        # Recursive calls are entries, but not calls.
        self.calls = self._entries = self._depth = 0
        self.seconds = self.began = 0.0
        # Calls and their seconds, by the power of two that each took.
        self.groups: dict[int, list[float]] = defaultdict(lambda: [0, 0.0])
        self.is_removed = False
        self._next_judgement, self._next_look = _CALLS_TO_JUDGE, 1 if tree.watcher else sys.maxsize
        self._look_s: float | None = None
        self._returned: Any = None

    def __enter__(self) -> None:
        clock, tree = self._clock, self._tree
        if clock.paused_at or get_ident() != clock.thread:
            return
        self._entries += 1
        if self._entries >= self._next_judgement:
            self._judge(sys._getframe(1))
        self._depth += 1
        if self._depth > 1:
            return
        self.calls += 1
        if self.calls >= self._next_look:
            self._look_before(sys._getframe(1))
        caller = tree.current
        self.began = perf_counter() - clock.offset + tree.inner_cost_s
        tree.current = caller.callees.get(self) or caller.callees.setdefault(
            self, Node(self, caller)
        )

    def returns(self, value: _T) -> _T:
        """Pass on the value that the function returns."""
        if self._look_s is not None and self._depth == 1 and self._clock.is_watching:
            self._returned = value
        return value

    def __exit__(self, error: object, *_: object) -> None:
        clock, tree = self._clock, self._tree
        if clock.paused_at or get_ident() != clock.thread:
            return
        seconds = max(perf_counter() - clock.offset - self.began, 1e-9)
        clock.offset += tree.cost_s
        self._depth -= 1
        if self._depth:
            return
        node = tree.current
        tree.current = node.caller
        node.seconds += seconds
        self.seconds += seconds
        group = self.groups[frexp(seconds)[1]]
        group[0] += 1
        group[1] += seconds
        if self._look_s is not None:
            self._look_after(None if error else seconds)

    def _look_before(self, frame: FrameType) -> None:
        assert self._tree.watcher is not None
        clock, offset = self._clock, self._clock.offset
        clock.pause()
        try:
            self._tree.watcher.before(self, frame)
        finally:
            clock.resume()
        self._look_s = clock.offset - offset

    def _look_after(self, seconds: float | None) -> None:
        assert self._tree.watcher is not None
        clock, offset = self._clock, self._clock.offset - (self._look_s or 0.0)
        returned, self._returned, self._look_s = self._returned, None, None
        clock.pause()
        try:
            self._tree.watcher.after(self, returned, seconds)
        finally:
            clock.resume()
        step = (clock.offset - offset) / (_SHARE_FOR_LOOKING * self.seconds / self.calls)
        # An odd step does not keep to one of two calls that alternate.
        step = min(int(step), self.calls) | 1 if self.calls >= CALLS_LOOKED_AT else 1
        self._next_look = self.calls + step

    def _judge(self, frame: FrameType) -> None:
        self._next_judgement += _CALLS_TO_JUDGE
        seconds = self.seconds + (self._clock.now() - self.began if self._depth else 0.0)
        if self._tree.watcher and seconds < SHORTEST_CALL_S * self._entries:
            self.is_removed, self._next_judgement = True, 2 * self._entries
            self._clock.pause()
            self._tree.watcher.remove_timer(frame.f_code)
            self._clock.resume()
