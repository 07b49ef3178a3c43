"""Sample the script's stack, to tell its own code from I/O, imports, waiting and other packages."""

import _thread
import linecache
import re
import sys
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import NamedTuple

import psutil

from arraybench.adapter.user_code import UserCode, is_installed
from arraybench.printable import note
from arraybench.results.script import Activity
from arraybench.system.threads import thread_times
from arraybench.worker.script.clock import ScriptClock

_INTERVAL_S = 0.005
# A line is I/O if it is this often idle, or moves this many bytes between two samples.
_MOSTLY, _IDLE_BELOW, _LEAST_BYTES = 0.75, 0.1, 2048
_WAITS = {"threading", "queue", "concurrent", "subprocess", "multiprocessing", "joblib"}
_CALLEE = re.compile(rb"([^\W\d][\w.]*)\(")
_READS_INPUT = re.compile(r"\b(input|stdin|getpass|fileinput)\b")
_INPUT_NOTE_AFTER_S = 3.0


class Site(NamedTuple):
    """A line of the user's in one function of the call tree, and what it had called."""

    node: Hashable
    file: str
    line: int
    activity: Activity
    package: str | None


@dataclass
class SiteTime:
    """The sampled seconds of a site, and those of them with no work or with much I/O."""

    seconds: float = 0.0
    idle_s: float = 0.0
    io_s: float = 0.0

    def activity_of(self, site: Site) -> Activity:
        """Tell what a site was doing, now that all its samples are known."""
        moves_data = self.io_s > _MOSTLY * self.seconds
        is_idle = self.idle_s > _MOSTLY * self.seconds
        if site.activity is Activity.CODE and (moves_data or is_idle):
            return Activity.IO
        return Activity.IO if site.activity is Activity.PACKAGE and moves_data else site.activity


class Sampler:
    """Samples the main thread from another, which the module `threading` does not know of."""

    def __init__(self, clock: ScriptClock, node: Callable[[], Hashable] = lambda: None) -> None:
        self._clock, self._node = clock, node
        self.sites: dict[Site, SiteTime] = defaultdict(SiteTime)
        self.input_s = 0.0
        self._thread_ns: dict[int, int] = {}
        self._sampling, self._is_stopped = _thread.allocate_lock(), False
        self._cpu_s: Callable[[], float] = time.process_time
        if hasattr(time, "pthread_getcpuclockid"):
            own = time.pthread_getcpuclockid(clock.thread)
            self._cpu_s = lambda: time.clock_gettime(own)

    @property
    def thread_seconds(self) -> float:
        """Return the CPU time of the script's other Python threads."""
        return sum(self._thread_ns.values()) / 1e9

    def start(self, after_each: Callable[[], None]) -> None:
        """Start sampling."""
        # From Python 3.12, this thread would earn each of the script's forks a warning.
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        _thread.start_new_thread(self._run, (after_each,))

    def stop(self) -> None:
        """Return once the last sample has been taken."""
        with self._sampling:
            self._is_stopped = True

    def _run(self, after_each: Callable[[], None]) -> None:
        clock = self._clock
        last = clock.now(), self._cpu_s(), sum(clock.io_bytes())
        while True:
            time.sleep(_INTERVAL_S)
            # A sample that races with the script's own changes is dropped.
            with self._sampling, suppress(Exception):
                if self._is_stopped:
                    return
                if clock.paused_at is None:
                    frame, node = sys._current_frames()[clock.thread], self._node()
                    site = _site_of(frame, node)
                    del frame
                    now = clock.now(), self._cpu_s(), sum(clock.io_bytes())
                    self._add(site, *(new - old for new, old in zip(now, last, strict=True)))
                    last = clock.now(), *now[1:]
                    after_each()

    def _add(self, site: Site, seconds: float, cpu_s: float, io_bytes: float) -> None:
        is_idle = cpu_s < _IDLE_BELOW * seconds
        if is_idle and _READS_INPUT.search(linecache.getline(site.file, site.line)):
            self._wait_for_input(seconds)
            return
        own = self.sites[site]
        own.seconds += max(0.0, seconds)
        own.idle_s += seconds * is_idle
        own.io_s += seconds * (io_bytes >= _LEAST_BYTES)
        if threading.active_count() > 1:
            others = {each.native_id for each in threading.enumerate()}
            others.discard(threading.main_thread().native_id)
            self._thread_ns |= {key: ns for key, ns in thread_times().items() if key in others}

    def _wait_for_input(self, seconds: float) -> None:
        self._clock.offset += seconds
        before, self.input_s = self.input_s, self.input_s + seconds
        if before < _INPUT_NOTE_AFTER_S <= self.input_s:
            note("arraybench: the script is waiting for input; give it some, or press Ctrl-C")


def _site_of(innermost: FrameType, node: Hashable) -> Site:
    frame: FrameType | None = innermost
    packages = []
    while frame and not _is_users(frame):
        packages.append(frame.f_globals.get("__name__", "").partition(".")[0])
        frame = frame.f_back
    file, line = (frame.f_code.co_filename, frame.f_lineno or 0) if frame else ("", 0)
    if "importlib" in packages or (not frame and "runpy" in packages):
        return Site(node, file, line, Activity.IMPORTS, None)
    packages = [name for name in packages if name != "arraybench"]
    if frame and not packages:
        packages = _callee_package(frame)
    if not _WAITS.isdisjoint(packages):
        activity = Activity.PROCESSES if _has_children(file, line) else Activity.THREADS
        return Site(node, file, line, activity, None)
    others = [name for name in packages if name != "numpy" and name not in sys.stdlib_module_names]
    package = others[-1] if others else None
    return Site(node, file, line, Activity.PACKAGE if package else Activity.CODE, package)


def _is_users(frame: FrameType) -> bool:
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    own = (spec.name.partition(".")[0] if spec else None, "__main__")
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    is_ours = frame.f_globals.get("__package__") == __package__
    return not is_ours and (package in own or UserCode().runs_in(frame))


@cache
def _has_children(file: str, line: int) -> bool:
    """Tell whether a line that waits has child processes to wait for. The search is slow."""
    return bool(psutil.Process().children())


def _callee_package(frame: FrameType) -> list[str]:
    """Name the package of the compiled function that a frame is calling, if it is a global."""
    first, *rest = _callee_at(frame.f_code, frame.f_lasti) or [""]
    value = frame.f_globals.get(first)
    owners = [value.__name__] if isinstance(value, ModuleType) else []
    for name in rest:
        value = vars(value).get(name) if isinstance(value, ModuleType) else None
    if value is None or UserCode().holds(value):
        return []
    names = (getattr(value, "__module__", None), *owners, type(value).__module__)
    if type(value).__module__.startswith("numba"):
        return ["numba"]
    module = next((name for name in names if isinstance(name, str)), "")
    if module == "posix" and value.__name__ in ("system", "waitpid", "wait"):
        return ["subprocess"]
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_python = file.endswith(".py") and not is_installed(file)
    return [] if is_python else [module.partition(".")[0]]


@cache
def _callee_at(code: CodeType, offset: int) -> list[str]:
    line, _, column, _ = next(islice(code.co_positions(), offset // 2, None))
    found = _CALLEE.match(linecache.getline(code.co_filename, line or 0).encode(), column or 0)
    return found[1].decode().split(".") if found else []
