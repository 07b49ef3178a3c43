"""Notice a function whose later calls return what an earlier call has stored."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

import numpy as np

from arraybench.adapter.line_trace import on_each
from arraybench.adapter.user_code import Place
from arraybench.kernels.model import Arguments, Array, Path, is_array
from arraybench.user.nested import numbers_in, part_at
from arraybench.worker.validation.changes import changed_paths

# A look-up comes early in a call, and following all of a loop would slow it.
_MOST_INSTRUCTIONS = 3000
# A stored table that saves less than this factor leaves most of the work in every call.
_LEAST_SAVING = 2
_MOST_VALUES = 4096


@dataclass(frozen=True)
class FollowedCall:
    """One call's seconds, the user's instructions that it ran, and a sample of each result."""

    seconds: float
    # Each is a code object, an offset in it, and its line.
    instructions: list[tuple[CodeType, int, int]]
    outputs: list[Any]
    # The parts of its arguments that it changed.
    changes: list[Path]


@dataclass(frozen=True)
class Repeat:
    """The first call on some arguments, and a second on the same arrays."""

    first: FollowedCall
    second: FollowedCall

    @property
    def skipped(self) -> Place | None:
        """Return a line with work that only the first call did, if the second was much quicker."""
        if self.first.seconds < _LEAST_SAVING * self.second.seconds:
            return None
        again = set(self.second.instructions)
        skipped = (each for each in self.first.instructions if each not in again)
        return next((Place(code.co_filename, line) for code, _, line in skipped if line), None)


def follow(function: Callable[..., Any], arguments: Arguments, before: Arguments) -> FollowedCall:
    """Call a function, and note what it did. `before` is a copy of its arguments."""
    instructions = []

    def note(frame: FrameType) -> bool:
        # Python writes such code for named tuples, which a late import may run.
        if frame.f_code.co_filename != "<string>":
            instructions.append((frame.f_code, frame.f_lasti, frame.f_lineno))
        return len(instructions) < _MOST_INSTRUCTIONS

    with on_each("opcode", function, note):
        start = perf_counter()
        outputs = function(*arguments)
        seconds = perf_counter() - start
    changes = list(changed_paths(before, arguments, [], set()))
    results = numbers_in([outputs, *(part_at(arguments, path) for path in changes)], [])
    return FollowedCall(seconds, instructions, [_sample(each) for _, each in results], changes)


def stored_at(repeat: Repeat, on_other_inputs: Callable[[], Repeat | None]) -> Place | None:
    """Return the line whose result later calls reuse, if there is one.

    A table that is built once and then applied to the inputs is no stored result.
    `on_other_inputs` gives None if the function has the same inputs for every seed.
    """
    if (line := repeat.skipped) is None:
        return None
    other = on_other_inputs()
    is_stored = other is None or other.skipped or _is_same(repeat.first, other.first)
    return line if is_stored else None


def stored_once(smallest: Repeat, largest: Repeat) -> Place | None:
    """Return the line whose result the very first call stored for all sizes, if there is one."""
    outputs = smallest.first.outputs
    # A count or a truth value can be the same at two sizes by chance.
    has_fractions = any(
        is_array(each) and each.dtype.kind in "fc" and each.any() for each in outputs
    )
    return smallest.skipped if has_fractions and _is_same(smallest.first, largest.first) else None


def _sample(output: Any) -> Array | None:
    if not isinstance(output, np.ndarray | np.generic | int | float | complex):
        return None
    array = np.asarray(output)
    return array.flat[:: array.size // _MOST_VALUES | 1]


def _is_same(first: FollowedCall, second: FollowedCall) -> bool:
    pairs = zip(first.outputs, second.outputs, strict=False)
    return all(a is not None and np.array_equal(a, b) for a, b in pairs)
