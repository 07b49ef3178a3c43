"""Run a script's calls on their backends, and make some of them on NumPy too.

The clock runs only for what a ported script would do: import, compilation, transfers and calls.
Whenever a backend's results might not be all that a call does, its writes are undone and the
script's own function makes the call, with the clock stopped.
"""

import inspect
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from types import FunctionType
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.adapter.registry import load_backend
from arraybench.kernels.model import Arguments, Array, is_array
from arraybench.privacy import one_line
from arraybench.residency import LoggedCall, SparedDownloads
from arraybench.results.script import CheckedFunction
from arraybench.script_protocol import Swap
from arraybench.user.captured import CallLayout, marked
from arraybench.user.flattening import flatten, is_an_iterator
from arraybench.user.nested import is_numeric
from arraybench.worker.calls import copies, copies_arrays, writable_downloads
from arraybench.worker.error_messages import failure_of
from arraybench.worker.results import results_of
from arraybench.worker.script.call_state import Backup, draws_undone, has_same_bits, parts_in
from arraybench.worker.script.clock import ScriptClock
from arraybench.worker.script.comparison import Differs, compare
from arraybench.worker.script.device_arrays import DeviceArrays
from arraybench.worker.script.port import Port, identity_of, overlaps
from arraybench.worker.script.result_layout import NoLayout, ResultLayout
from arraybench.worker.validation.draws import live_generators

_T = TypeVar("_T")
_MOST_PORTS, _MOST_KINDS = 64, 256
_UNSEEN_CHANGE = (
    "it does something that it did not in the captured calls, and that {} may have left out of "
    "earlier ones; move what happens only in some calls out of the function"
)


@dataclass
class _Kind:
    """What is known of the calls of one port that have alike arguments."""

    is_new: bool = True
    # Without a layout, NumPy makes every call too.
    layout: ResultLayout | None = None
    form: object = None
    was_handed_back: bool = False


class Ports:
    """The swapped functions of one script. Its methods are called with the clock stopped."""

    def __init__(self, clock: ScriptClock, translates: bool) -> None:
        self.clock, self._translates = clock, translates
        self.arrays, self.downloads = DeviceArrays(clock), SparedDownloads()
        self._backends: dict[tuple[str, str], Backend] = {}
        self._ports: dict[Hashable, Port] = {}
        self._numbers = count(1)
        self._kinds: dict[Hashable, _Kind] = {}
        self._backups: dict[str, Backup] = {}
        self._signatures = WeakKeyDictionary[FunctionType, inspect.Signature]()
        self.generators: list[Any] = []

    def call(
        self,
        swap: Swap,
        found: CheckedFunction,
        function: FunctionType,
        arguments: Arguments,
        keywords: dict[str, Any],
    ) -> Any:
        """Make a call, and return or raise what the function would. A problem goes into `found`."""
        on_numpy = partial(function, *arguments, **keywords)
        if (layout := self._layout_of(function, arguments, keywords)) is not None:
            found.calls += 1
            backend = None
            try:
                backend = self._backend_for(swap)
                port = self._port_for(swap, function, layout, backend)
                call = _Call(self, port, found, layout.values, swap.calls)
            except Exception as error:
                _note(found, error, backend)
            else:
                return call.make(on_numpy)
        with self.clock.running():
            return on_numpy()

    def spared_seconds(self) -> float:
        """Return the time of the downloads that the script would not have needed."""
        return self.downloads.seconds()

    def kind_for(self, key: Hashable) -> _Kind:
        """Return what is known of calls like one."""
        return self._kinds.get(key) or _added(self._kinds, key, _Kind(), _MOST_KINDS)

    def backup_for(self, name: str) -> Backup:
        """Return the memory in which a function's calls save the arrays that they change."""
        return self._backups.get(name) or self._backups.setdefault(name, Backup())

    def _layout_of(
        self, function: FunctionType, arguments: Arguments, keywords: dict[str, Any]
    ) -> CallLayout | None:
        if (signature := self._signatures.get(function)) is None:
            signature = inspect.signature(function, follow_wrapped=False)
            self._signatures[function] = signature
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError:  # the function itself says so
            return None
        bound.apply_defaults()
        return CallLayout.of(signature, bound.arguments)

    def _port_for(
        self, swap: Swap, function: FunctionType, layout: CallLayout, backend: Backend
    ) -> Port:
        code = [(name, identity_of(value, 1)) for name, value in layout.code.items()]
        key = swap.name, identity_of(function), *layout.names, *code
        if key in self._ports:
            return self._ports[key]
        # A compile cache goes by the name, and does not know what a closure holds.
        port = Port(f"{swap.name}#{next(self._numbers)}", swap, function, layout, backend)
        return _added(self._ports, key, port, _MOST_PORTS)

    def _backend_for(self, swap: Swap) -> Backend:
        key = swap.backend, swap.name
        if key not in self._backends:
            shared = [b for (name, _), b in self._backends.items() if name == swap.backend]
            # An adapter that replays calls keeps only its latest function's.
            if shared and not shared[0].replays_calls:
                return self._backends.setdefault(key, shared[0])
            backend = load_backend(swap.backend)
            backend.translates &= self._translates
            with self.clock.running():
                backend.open()
            self._backends[key] = backend
        return self._backends[key]


class _Call:
    """One call of a swapped function."""

    def __init__(
        self, ports: Ports, port: Port, found: CheckedFunction, values: list[Any], last: int
    ) -> None:
        self._ports, self._port, self._found, self._values = ports, port, found, values
        self._parts = parts_in(values)
        if any(map(is_an_iterator, self._parts.values())):
            raise Differs("an argument is an iterator, which only one call can read; pass a list")
        self._flat = flatten(marked(values, port.computation.varying))
        written = port.written_among(self._parts)
        self._overlaps = overlaps(written, self._flat)
        self._kind = kind = ports.kind_for((port, port.kind_of(self._flat), self._overlaps))
        self._is_due = kind.is_new or found.calls.bit_count() == 1 or found.calls == last
        self._is_on_numpy = self._is_due or kind.layout is None
        self._in_place = not copies_arrays(port.backend)
        saved = filter(is_array, self._flat) if self._is_on_numpy else written
        self._saved = [each for each in saved if self._in_place and each.flags.writeable]
        self._backup = Backup() if self._is_on_numpy else ports.backup_for(found.name)
        self._backup.save(self._saved)
        found.draws = port.computation.draws
        if found.draws and self._is_due:
            ports.generators = live_generators()

    def make(self, on_numpy: "partial[Any]") -> Any:
        """Make the call on the backend, and on NumPy too if that is due or needed."""
        layout, failure = self._kind.layout, None
        try:
            with self._undoing_draws():
                results, form = self._on_backend()
            fitted = None
            if layout and not self._is_on_numpy and form == self._kind.form:
                fitted = layout.fitted(results, self._parts, self._in_place)
            if fitted is None:
                # They may be the script's own arrays, which are about to be restored.
                results = tuple(map(np.array, results))
        except Exception as error:
            failure = error
        if failure is not None:
            self._undo(filter(is_array, self._flat))
            # If NumPy raises an error too, the backend was right to.
            returned = on_numpy()
            _note(self._found, failure, self._port.backend)
        elif layout and fitted is not None:
            returned = layout.hand_back(results, fitted, self._parts, self._in_place)
            self._kind.was_handed_back = True
            with self._noting_errors():
                self._log(fitted, self._outputs)
        else:
            self._undo(self._port.written_among(self._parts))
            returned = self._compared(on_numpy, results, form)
        return returned

    def _undo(self, written: Iterable[Array]) -> None:
        self._backup.restore(self._saved)
        self._ports.arrays.forget(written)

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _note(self._found, error, self._port.backend)

    def _undoing_draws(self) -> AbstractContextManager[None]:
        if not self._found.draws:
            return nullcontext()
        return draws_undone([*self._ports.generators, *self._parts.values()])

    def _on_backend(self) -> tuple[tuple[Any, ...], object]:
        clock, backend = self._ports.clock, self._port.backend
        self._start = clock.now()
        placed, self._inputs = self._ports.arrays.upload(backend, self._flat)
        self._outputs, form = self._port.run(self._flat, placed, clock)
        began = clock.now()
        with clock.running():
            results = writable_downloads(backend, self._outputs)
        self._download_s = clock.now() - began
        self._found.seconds += clock.now() - self._start
        return results, form

    def _compared(self, on_numpy: "partial[Any]", results: tuple[Any, ...], form: object) -> Any:
        """Have the script's own function make the call, and compare the backend's results."""
        port, found, kind = self._port, self._found, self._kind
        # With no layout to learn, a call that is not due is made only for the script's sake.
        is_compared = self._is_due or kind.layout is not None
        before = copies(self._flat) if is_compared else ()
        returned = on_numpy()
        with self._noting_errors():
            own = [*filter(is_numeric, results_of(port.computation, returned, tuple(self._values)))]
            if is_compared:
                found.compared += 1
                # Copies of arguments that overlap would give other results.
                inputs = None if self._overlaps else before
                error = compare(port.backend, port.kernel, inputs, results, own)
                found.error = max(found.error, error)
                self._learn(before, returned, form)
            self._log(own, [None] * len(own))
        return returned

    def _learn(self, before: Arguments, returned: Any, form: object) -> None:
        """Take NumPy's call as the pattern for later ones, if their results will be enough."""
        kind, computation = self._kind, self._port.computation
        is_wanted = (kind.is_new or kind.layout) and not self._port.needs_numpy
        is_unseen = kind.was_handed_back and form == kind.form and not self._in_place
        kind.is_new, kind.layout, kind.form, kind.was_handed_back = False, None, form, False
        if is_wanted:
            pairs = zip(before, self._flat, strict=True)
            written = {
                id(new) for old, new in pairs if is_array(new) and not has_same_bits(old, new)
            }
            with suppress(NoLayout):
                kind.layout = ResultLayout(
                    computation, self._parts, written, returned, self._values
                )
            if kind.layout is None and is_unseen:
                raise Differs(_UNSEEN_CHANGE.format(self._found.backend))

    def _log(self, hosts: list[Any], outputs: Any) -> None:
        ports = self._ports
        kept = ports.arrays.keep(self._port.backend, hosts, outputs)
        if kept or self._inputs:
            call = LoggedCall(self._found.name, self._start, ports.clock.now(), self._inputs, kept)
            ports.downloads.add(call, self._download_s)


def _note(found: CheckedFunction, error: Exception, backend: Backend | None) -> None:
    cause: str | None = str(error)
    if backend and not isinstance(error, Differs):
        cause = failure_of(backend.explain(error) or error, backend).reason
    found.problem = one_line(f"in call {found.calls:,}, {cause}")


def _added(table: dict[Hashable, _T], key: Hashable, value: _T, most: int) -> _T:
    """Add an entry, in the place of the oldest if the table is full."""
    if len(table) >= most:
        del table[next(iter(table))]
    return table.setdefault(key, value)
