"""Watch a script's first run: time its functions, and capture some of their calls."""

import ast
import sys
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from arraybench.residency import LoggedCall
from arraybench.results.script import Ending
from arraybench.script_protocol import Observed, RunScript
from arraybench.worker.script.array_versions import ArrayVersions
from arraybench.worker.script.captures import CaptureStore
from arraybench.worker.script.clock import ScriptClock
from arraybench.worker.script.effects import watch_effects
from arraybench.worker.script.function_log import FunctionLog
from arraybench.worker.script.import_hook import compile_users_files_with
from arraybench.worker.script.instrumentation import Instrumentation
from arraybench.worker.script.sampler import Sampler
from arraybench.worker.script.summary import summarise
from arraybench.worker.script.timers import CallTree, Timer

# Beyond each function's first, captures may take this share of the script's time, or this long.
_SHARE_FOR_CAPTURES, _LEAST_CAPTURE_S = 0.08, 0.1
# A function with less than this share of the time so far keeps no new capture, and gives up its
# old ones for another's.
_NEGLIGIBLE = 0.01


class Profiler:
    """Observes a script that runs as it is."""

    def __init__(self, request: RunScript, folder: Path) -> None:
        self._label = request.label
        self.clock = ScriptClock()
        self._tree = CallTree(self.clock, self)
        self._tree.calibrate()
        self.sampler = Sampler(self.clock, lambda: self._tree.current)
        self._code = Instrumentation(lambda path, line: Timer(self._tree, path, line))
        self._store = CaptureStore(folder, request.capture_bytes, self._code.original)
        self._logs: dict[Timer, FunctionLog] = {}
        self._versions = ArrayVersions()
        self._capture_s = 0.0
        compile_users_files_with(self._compile, request)
        watch_effects(self._is_new_effect, self._add_effect, self._on_code_read)

    def before(self, timer: Timer, frame: FrameType) -> None:
        """Look at a call's arguments, and capture them if they are wanted."""
        if timer not in self._logs:
            self._logs[timer] = FunctionLog(
                self._code.original(frame.f_code), self.clock, self._versions
            )
        log = self._logs[timer]
        # An object that cannot be looked at must not break the script.
        with suppress(Exception):
            matters = self._matters(timer)
            is_wanted = log.before(timer.calls, frame, len(sys.modules), matters)
            if is_wanted and self._may_capture(log, matters or timer.calls == 1):
                self._capture(log)

    def after(self, timer: Timer, returned: Any, seconds: float | None) -> None:
        """Look at what that call has done."""
        call = LoggedCall("", timer.began, timer.began + (seconds or 0.0), [], [])
        log = self._logs[timer]
        with suppress(Exception):
            log.after(call, returned, seconds is None, len(sys.modules))
        with suppress(Exception):
            is_kept = self._matters(timer) and not log.is_unfit
            began = perf_counter()
            log.keep_capture(self._store, seconds if is_kept else None)
            self._capture_s += perf_counter() - began

    def remove_timer(self, code: CodeType) -> None:
        """Stop timing a function."""
        self._code.remove_timer(code)

    def report(self, ending: Ending, cause: str | None) -> Observed:
        """Return what has been learnt so far."""
        observed = summarise(self._label, self._tree, dict(self._logs), self.sampler)
        observed.profile.ending, observed.profile.cause = ending, cause
        observed.texts = dict(self._code.texts)
        return observed

    def _compile(self, path: str, text: str, tree: ast.Module) -> CodeType:
        for timer in self._tree.current.timers if self.clock.is_watching else ():
            self._logs[timer].note_import(Path(path).name, self._store)
        return self._code.compile(path, text, tree)

    def _matters(self, timer: Timer) -> bool:
        return timer.seconds >= _NEGLIGIBLE * self.clock.now()

    def _may_capture(self, log: FunctionLog, may_matter: bool) -> bool:
        if log.is_unfit:
            return False
        budget_s = max(_LEAST_CAPTURE_S, _SHARE_FOR_CAPTURES * self.clock.now())
        is_first = may_matter and not (log.captures or log.capture_failure)
        return is_first or self._capture_s < budget_s

    def _capture(self, log: FunctionLog) -> None:
        began = perf_counter()
        if not log.capture(self._store) and not log.captures:
            running = self._tree.current.timers
            for timer, other in self._logs.items():
                if other.effects or not (timer in running or self._matters(timer)):
                    other.capture_failure = other.capture_failure or log.capture_failure
                    other.drop_captures(self._store)
            log.capture(self._store)
        self._capture_s += perf_counter() - began

    def _is_new_effect(self, effect: str) -> bool:
        logs = (self._logs[timer] for timer in self._tree.current.timers)
        return self.clock.is_watching and any(effect not in log.effects for log in logs)

    def _add_effect(self, effect: str) -> None:
        for timer in self._tree.current.timers:
            self._logs[timer].add_effect(effect)

    def _on_code_read(self, function: Any, reader: FrameType) -> None:
        if not (self.clock.paused_at and reader.f_globals.get("__package__") == "cloudpickle"):
            self._code.on_code_read(function, reader)
