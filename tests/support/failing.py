"""Backends whose process really dies, hangs or runs out of memory, at size 32."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from fakes import Gpu, Plain, log

from arraybench.adapter.base import Unavailable
from arraybench.adapter.precompile import CompilesOnce
from arraybench.system import nvml

ENTRY_POINTS = {
    "segfaults": "Segfaults",
    "quits": "Quits",
    "is-killed": "IsKilled",
    "hangs": "Hangs",
    "starves": "Starves",
    "falters": "Falters",
    "no-memory": "NoMemory",
    "half-a-byte": "HalfAByte",
    "no-parts": "NoParts",
    "grows": "Grows",
    "child-grows": "ChildGrows",
    "reserves": "Reserves",
    "floods": "Floods",
    "dawdles": "Dawdles",
    "needs-context": "NeedsContext",
    "needs-context-too": "NeedsContext",
}
# It stops at 1.5 GB, in case nothing else stops it.
GROWTH = """
import time
held = [time.sleep(0.01) or b"x" * 10**7 for _ in range(150)]
time.sleep(600)
"""


class FailsAt32(Plain):
    def call(self, function, a, b):
        if len(a) == 32:
            self.fail()
        return function(a, b)


class Segfaults(FailsAt32):
    def fail(self):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)


class Quits(FailsAt32):
    def fail(self):
        print("the licence has expired", file=sys.stderr)
        sys.exit(0)


class IsKilled(FailsAt32):
    """As by Linux, when the machine's memory runs out."""

    def fail(self):
        os.kill(os.getpid(), signal.SIGKILL)


class Starves(FailsAt32):
    def fail(self):
        import resource

        limit = psutil.Process().memory_info().vms + 2**28
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        np.ones(2**30)


class Hangs(FailsAt32):
    """With the GIL held, as in a compiled loop, and with a process of its own."""

    def fail(self):
        log(pids=[os.getpid(), subprocess.Popen(["sleep", "600"]).pid])
        ctypes.PyDLL(None).sleep(600)


class Falters(Plain):
    """Dies as its second round starts."""

    def environment(self, cache):
        starts = len(list(cache.iterdir()))
        (cache / f"start-{starts}").touch()
        if starts == 1:
            os._exit(3)
        return {}


class NoMemory(Plain):
    """Fails whenever its memory is measured."""

    def allocated_by(self, function, arguments):
        log(pid=os.getpid())
        raise RuntimeError("the allocator keeps no statistics")


class HalfAByte(Plain):
    def allocated_by(self, function, arguments):
        return 1e9 + 0.5


class NoParts(Gpu):
    """Fails whenever a call's parts or its power are measured."""

    def call(self, function, a, b):
        frame = sys._getframe()
        while frame := frame.f_back:
            if frame.f_code.co_name in ("steady_seconds", "measure_power"):
                raise RuntimeError("the profiler is busy")
        return super().call(function, a, b)


class Grows(FailsAt32):
    def fail(self):
        exec(GROWTH, {})


class ChildGrows(FailsAt32):
    def fail(self):
        child = subprocess.Popen([sys.executable, "-c", GROWTH], start_new_session=True)
        log(pids=[child.pid])
        child.wait()


class Reserves(Plain):
    """Maps far more than it uses, and has forks that share its pages."""

    def open(self):
        self.reserved, self.used = np.empty(2**31, np.uint8), np.ones(10**8, np.uint8)
        for _ in range(6):
            if not os.fork():
                time.sleep(600)
                os._exit(0)
        time.sleep(0.3)
        return super().open()


class Floods(FailsAt32):
    """Prints 50 MB, and crashes once the parent has dropped them."""

    def fail(self):
        for _ in range(50):
            os.write(1, b"chatter\n" * 125_000)
        os.write(1, b"the last words\n" + b" " * 2000)
        while os.fstat(1).st_size > 2**20:
            time.sleep(0.01)
        os._exit(3)


class Dawdles(FailsAt32):
    """The first worker to reach a sample stays in it for 3 s."""

    calls = 0

    def fail(self):
        self.calls += 1
        if self.calls == 2 and not (flag := Path(os.environ["FAKES_LOG"] + ".stay")).exists():
            flag.touch()
            log(pid=os.getpid())
            time.sleep(3)


class NeedsContext(Gpu, CompilesOnce):
    """Holds the GPU for as long as its process lives, and is refused as CUDA would refuse it."""

    modes = ("resident",)

    def open(self):
        import fcntl

        self.context = Path(os.environ["FAKES_LOG"] + ".context").open("w")  # noqa: SIM115
        try:
            fcntl.flock(self.context, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if nvml.Gpu(0).ask("ComputeRunningProcesses"):
                raise BlockingIOError
        except BlockingIOError:
            raise Unavailable("the device is busy or unavailable; reinstall the library") from None
        time.sleep(0.3)
        return super().open()
