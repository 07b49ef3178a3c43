"""Follow a call through a user's code, line by line or instruction by instruction."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Literal

from arraybench.adapter.user_code import UserCode


@contextmanager
def on_each(
    step: Literal["line", "opcode"], function: Any, observe: Callable[[FrameType], bool]
) -> Iterator[None]:
    """Call `observe` before each step of the user's code in the block, until it returns False."""
    code, earlier = UserCode(function), sys.gettrace()

    def on_event(frame: FrameType, event: str, argument: object) -> Any:
        if event == step and not observe(frame):
            sys.settrace(earlier)
            return None
        return on_event

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        # A module's own lines run once, whichever call imports it.
        if frame.f_code.co_name == "<module>" or not code.runs_in(frame):
            return None
        frame.f_trace, frame.f_trace_opcodes = on_event, step == "opcode"
        return on_event

    # Python 3.12 reports opcodes only if some frame has asked for them before tracing starts.
    sys._getframe().f_trace_opcodes = step == "opcode"
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
