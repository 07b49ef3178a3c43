"""Backends whose process really dies, hangs or runs out of memory, at size 32."""

import ctypes
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
from fakes import Gpu, Plain, log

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
}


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
