"""Keep what the calls of one function show: its shapes, its variables and its captures."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from inspect import CO_VARARGS, CO_VARKEYWORDS
from math import log2, prod
from pathlib import Path
from statistics import fmean
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from msgspec.structs import replace

from arraybench import units
from arraybench.adapter.user_code import is_code
from arraybench.errors import InputError
from arraybench.residency import ArrayUse, LoggedCall
from arraybench.script_protocol import Capture
from arraybench.worker.script import variables
from arraybench.worker.script.array_versions import ArrayVersions
from arraybench.worker.script.captures import CaptureStore, OverLimit
from arraybench.worker.script.clock import ScriptClock
from arraybench.worker.script.effects import FILES
from arraybench.worker.script.signatures import Signature, leaves_of, signature_of
from arraybench.worker.script.timers import CALLS_LOOKED_AT

_MOST_CAPTURES = 6
# A first call often has atypical values, such as zeros, so this later one is captured too.
_TYPICAL_CALL = 4
_THOROUGH_CALLS, _CHECKSUM_BYTES_PER_S = range(2, 7), 1e10


class FunctionLog:
    """What has been seen of one function."""

    def __init__(self, code: CodeType, clock: ScriptClock, versions: ArrayVersions) -> None:
        self.code, self._clock, self._versions = code, clock, versions
        # These two hold for its callers too. An effect is a verb phrase, such as "prints".
        self.effects: list[str] = []
        self.changing_globals: list[str] = []
        self.changing_closure: list[str] = []
        self.captures: list[Capture] = []
        self.capture_failure: str | None = None
        self.calls: list[LoggedCall] = []
        self.has_result = False
        # The calls that each looked-at call stands for, by its types and by its shapes.
        self.types, self.shapes = Counter[int](), Counter[Signature]()
        self.shape_count = self.signature_count = self.signature_changes = 0
        self.varying: dict[str, None] = {}
        # The seconds for each value of the largest array, by the class of its size.
        self._rates: dict[int, list[float]] = defaultdict(list)
        self._signatures: set[int] = set()
        self._states: tuple[dict[str, int], dict[str, int]] | None = None
        self._last: Signature | None = None
        self._last_call = self._next_inspection = 0
        # Of the call that is under way.
        self._arguments: dict[str, Any] = {}
        self._inputs: list[ArrayUse] = []
        self._as_given: list[ArrayUse] = []
        self._function: FunctionType | None = None
        self._capture: Capture | None = None
        self._before, self._had_room = (0, 0), True

    @property
    def is_unfit(self) -> bool:
        """Tell whether it is known that the function must not be replayed."""
        return bool(self.effects or self.changing_globals or self.changing_closure)

    def before(self, call: int, frame: FrameType, modules: int, matters: bool) -> bool:
        """Look at the arguments of the call of this number, and tell whether to capture it."""
        names, code = frame.f_locals, self.code
        count = code.co_argcount + code.co_kwonlyargcount
        count += bool(code.co_flags & CO_VARARGS) + bool(code.co_flags & CO_VARKEYWORDS)
        self._arguments = {name: names[name] for name in code.co_varnames[:count]}
        leaves = list(leaves_of(self._arguments))
        if call <= CALLS_LOOKED_AT:
            self._inputs = self._versions.uses(leaves, self._is_thorough(call), self)
            self._as_given = self._versions.sampled(leaves)
        self._count(signature := signature_of(leaves), call)
        has_grown = _size_of(signature) > 2 * max((c.size for c in self.captures), default=2**62)
        is_missing = not (self.captures or self.capture_failure or self.is_unfit)
        is_missing &= matters or call <= _TYPICAL_CALL
        if call < self._next_inspection and not (has_grown or is_missing):
            return False
        self._next_inspection = 2 * call
        cells = [
            CellType(names[each]) if each in names else CellType() for each in code.co_freevars
        ]
        self._function = FunctionType(code, frame.f_globals, closure=tuple(cells))
        self._compare_variables()
        if variables.uses_an_open_file(self._function, self._arguments):
            self.add_effect(FILES)
        self._before = modules, self._clock.io_bytes()[1]
        is_new = all(each.signature != hash(signature) for each in self.captures)
        has_room = len(self.captures) < _MOST_CAPTURES or has_grown
        return has_room and (is_new or call == _TYPICAL_CALL)

    def capture(self, store: CaptureStore) -> bool:
        """Save the arguments of the call that is to begin, and tell whether there was room."""
        assert self._function is not None
        assert self._last is not None
        with self._saving(store):
            path, last = store.save(self._function, self._arguments), self._last
            hashes = last.types, hash(last.shapes), hash(last)
            self._capture = Capture(str(path), _size_of(last), *hashes)
        return self._had_room

    def keep_capture(self, store: CaptureStore, seconds: float | None) -> None:
        """Finish any capture of the call that has ended, or without its `seconds` delete it."""
        capture, self._capture = self._capture, None
        if capture and seconds:
            with self._saving(store):
                store.add_code(Path(capture.path))
                self.captures.append(replace(capture, seconds=seconds))
        elif capture:
            store.remove(Path(capture.path))

    @contextmanager
    def _saving(self, store: CaptureStore) -> Iterator[None]:
        """Note why a capture has failed, which must not disturb the script."""
        self._had_room = True
        try:
            with self._clock.own_io():
                yield
        except OverLimit:
            limit, self._had_room = units.memory(store.limit_bytes), False
            self.capture_failure = f"its data does not fit in {limit}; raise --capture-limit"
        except (OSError, InputError):
            self.capture_failure = "the disk has no room for its data; free some, or set TMPDIR"
        except Exception as error:
            self.capture_failure = (
                f"its data cannot be pickled ({type(error).__name__}); pass it plain arrays"
            )

    def drop_captures(self, store: CaptureStore) -> None:
        """Make room for another function's capture."""
        while self.captures:
            store.remove(Path(self.captures.pop().path))

    def note_import(self, file: str, store: CaptureStore) -> None:
        """Forget a call that loads a module of the user's, which a replay would run again."""
        self._states = None
        self.capture_failure = f"its call is the first to import {file}; import that at the top"
        self.keep_capture(store, None)

    def after(self, call: LoggedCall, returned: Any, has_raised: bool, modules: int) -> None:
        """Look at what a call has returned and changed. `call` has its times."""
        self.has_result |= returned is not None or bool(self._arguments)
        if self._last_call <= CALLS_LOOKED_AT:
            uses = partial(self._versions.uses, is_thorough=self._is_thorough(self._last_call))
            given = uses(list(leaves_of({"result": returned})))
            changed = set(uses(list(leaves_of(self._arguments)))).difference(self._as_given)
            self.calls.append(call._replace(inputs=self._inputs, outputs=[*{*given, *changed}]))
        if self._last and not has_raised:
            size = _size_of(self._last)
            self._rates[_size_class(size)].append((call.end - call.start) / size)
        if self._capture and has_raised:
            self.capture_failure = "its captured calls raised an error"
        if self._function:
            self._compare_variables()
            # Compiled code opens its files without an audit event. An import writes caches.
            if self._before[0] == modules and self._before[1] < self._clock.io_bytes()[1]:
                self.add_effect(FILES)
        self._arguments, self._function = {}, None

    def usual_captures(self) -> list[Capture]:
        """List the captures with the commonest types, each with its size's usual time."""
        finished = list(self.captures)
        commonest = [types for types, _ in self.types.most_common(1)]
        return [
            replace(each, seconds=each.size * _usual(self._rates[_size_class(each.size)]))
            for each in [each for each in finished if each.types in commonest] or finished
        ]

    def add_effect(self, effect: str) -> None:
        """Note that the function, or one that it calls, has done something."""
        if effect not in self.effects:
            self.effects.append(effect)

    def _is_thorough(self, call: int) -> bool:
        """Tell whether to read all of a call's arrays, which must cost less than the call."""
        if call not in _THOROUGH_CALLS or not self.calls:
            return False
        last = self.calls[-1]
        nbytes = sum(each.nbytes for each in (*last.inputs, *last.outputs))
        return nbytes < _CHECKSUM_BYTES_PER_S * (last.end - last.start)

    def _count(self, signature: Signature, call: int) -> None:
        calls, self._last_call = call - self._last_call, call
        shapes = Signature(0, signature.shapes, ())
        self.shape_count += calls * (shapes not in self.shapes)
        self.signature_count += calls * (hash(signature) not in self._signatures)
        self._signatures.add(hash(signature))
        self.types[signature.types] += calls
        self.shapes[shapes] += calls
        if self._last and signature != self._last:
            self.signature_changes += calls
            earlier = dict(self._last.values)
            self.varying |= {
                n: None for n, text in signature.values if earlier.get(n, text) != text
            }
        self._last = signature

    def _compare_variables(self) -> None:
        assert self._function is not None
        passed = {name: value for name, value in self._arguments.items() if is_code(value)}
        with suppress(RuntimeError):  # another thread has changed a dict meanwhile
            states = (
                variables.global_states(self._function),
                variables.closure_states(self._function, passed),
            )
            changes = self.changing_globals, self.changing_closure
            for changed, old, new in zip(changes, self._states or states, states, strict=True):
                changed += [n for n in new if old.get(n) != new[n] and n not in changed]
            self._states = states


def _size_of(signature: Signature) -> int:
    return max([1, *(prod(shape) for _, _, shape in signature.shapes)])


def _usual(rates: list[float]) -> float:
    """Return the mean without the first, which is slowed by all that it warms up."""
    return fmean(rates[1:] or rates)


def _size_class(size: int) -> int:
    return round(3 * log2(size))
