"""Backends that misbehave on purpose, or that show what was done with them."""

import ast
import json
import os
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import psutil

from arraybench.adapter.base import Backend, Description, Edit, Unavailable, Unsupported
from arraybench.adapter.precompile import CompilesEachShape
from arraybench.adapter.syntax import definition
from arraybench.backends.cupy.adapter import CupyBackend
from arraybench.backends.jax.adapter import JaxCpuBackend

ENTRY_POINTS = {
    "first": "Logging",
    "second": "Logging",
    "zeros": "Zeros",
    "small-gpu": "SmallGpu",
    "autotunes": "Autotunes",
    "emulates": "Emulates",
    "absent": "Absent",
    "chatty": "Chatty",
    "gossips": "Gossips",
    "missing": "NoSuchClass",
    "counts-threads": "CountsThreads",
    "scribbles": "Scribbles",
    "temporaries": "Temporaries",
    "remembers": "Remembers",
    "unrolls": "Unrolls",
    "never-waits": "NeverWaits",
    "scribbles-on-gpu": "ScribblesOnGpu",
    "compiles-slowly": "CompilesSlowly",
    "switched-slowly": "SwitchedSlowly",
    "sets-up": "SetsUp",
    "crashes-ahead": "CrashesAhead",
    "slow-triad": "SlowTriad",
    "gpu": "Gpu",
    "dies-in-queue": "DiesInQueue",
    "exits": "Exits",
    "mistyped": "Mistyped",
    "misdescribed": "Misdescribed",
    "translates": "Translates",
    "mistranslates": "Mistranslates",
    "dies-in-search": "DiesInSearch",
}


def log(**fields):
    with Path(os.environ["FAKES_LOG"]).open("a") as file:
        file.write(json.dumps(fields) + "\n")


class Plain(Backend):
    """Runs `self.call`, which is the NumPy function unless a test says otherwise."""

    def __init__(self, call=None):
        if call:
            self.call = call

    def open(self):
        return Description("fake", {"fake": "1"})

    def compile(self, kernel, function, dtype):
        return lambda a, b: self.call(function, a, b)

    def call(self, function, a, b):
        return function(a, b)


class CompilesSlowly(Plain, CompilesEachShape):
    """Takes 0.1 s for each shape that its disk cache lacks."""

    sharing_variables: ClassVar = {"FAKE_SHARING": "1"}

    def environment(self, cache):
        self.cache = cache
        return {}

    def compile(self, kernel, function, dtype):
        def compiled(*arguments):
            self.precompile(compiled, arguments)
            return function(*arguments)

        compiled.kernel = kernel
        return compiled

    def precompile(self, function, arguments):
        kernel, size = function.kernel, len(arguments[0])
        if not (file := self.cache / f"{kernel}-{size}").exists():
            time.sleep(0.1)
            file.touch()
            log(kernel=kernel, size=size, sharing="FAKE_SHARING" in os.environ)


class SwitchedSlowly(CompilesSlowly):
    switch_of, switch = "numpy", "a switch"


class SetsUp(SwitchedSlowly):
    def set_up_compiler(self):
        log(set_up=True)
        return 100.0


class SlowTriad(Plain):
    def call(self, function, a, b):
        if function.__name__ == "triad":
            time.sleep(0.005)
        return function(a, b)


class CrashesAhead(CompilesSlowly):
    def precompile(self, function, arguments):
        super().precompile(function, arguments)
        if "FAKE_SHARING" in os.environ and function.kernel == "triad":
            os._exit(1)


class Logging(Plain):
    def environment(self, cache):
        self.cache = cache
        return {}

    def compile(self, kernel, function, dtype):
        siblings = psutil.Process().parent().children()
        workers = [each for each in siblings if "arraybench.worker" in each.cmdline()]
        log(name=self.cache.name, cache=str(self.cache), pid=os.getpid(), workers=len(workers))
        return function


class Zeros(Plain):
    def call(self, function, a, b):
        return np.zeros_like(function(a, b))


class SmallGpu(Plain):
    def upload(self, array):
        if len(array) >= 128:
            log(size=len(array))
            raise MemoryError
        return array


class Autotunes(Plain):
    """The first call at each shape is far over the limit that its test sets for one call."""

    def __init__(self):
        self.tuned = set()

    def call(self, function, a, b):
        if a.shape not in self.tuned and len(a) <= 16:
            self.tuned.add(a.shape)
            time.sleep(0.6)
        return function(a, b)


class Emulates(Plain):
    """As slow for its size as NumPy's float16 matmul is at 512."""

    def call(self, function, a, b):
        log(size=len(a))
        if len(a) == 16:
            time.sleep(0.1)
        return function(a, b)


class Absent(Plain):
    device = "gpu"

    def open(self):
        raise Unavailable("no GPU was found; plug one in")


class Gossips(Plain):
    def open(self):
        return Description("fake", {"fake": "1"}, {"plans": f"{Path.home()}/plans"})

    def call(self, function, a, b):
        raise OSError(f"{os.environ['LOGNAME']} cannot open {Path.home()}/.cache")


class Exits(Plain):
    def open(self):
        raise SystemExit("no licence")


class Mistyped(Plain):
    def open(self):
        return Description(None, {"fake": (1, 2)}, {"threads": 4}, 1e6)


class Misdescribed(Plain):
    modes = "resident"


class Chatty(Plain):
    def open(self):
        os.write(1, b'{"status": "not a message"}\n')
        return super().open()


class Translates(Plain):
    """A library with no `np.sort`, whose adapter has to translate item assignment."""

    takes_objects = True

    def compile(self, kernel, function, dtype):
        def compiled(*arguments):
            return self.call(function, *arguments)

        compiled.edits = []
        nodes = (
            each for each in ast.walk(definition(function.__code__)) if hasattr(each, "lineno")
        )
        for node in sorted(nodes, key=lambda each: each.lineno):
            place = function.__code__.co_filename, node.lineno
            if isinstance(node, ast.Attribute) and node.attr == "sort":
                raise Unsupported("it has no sort", "do without it", place)
            if isinstance(node, ast.Assign) and isinstance(
                target := node.targets[0], ast.Subscript
            ):
                if not self.translates:
                    raise Unsupported("its arrays cannot change", "use put", place)
                name, index, value = map(ast.unparse, (target.value, target.slice, node.value))
                replacement = f"{name} = put(\n    {name}, np.s_[{index}], {value})"
                compiled.edits.append(Edit(place, "its arrays cannot change", replacement))
        return compiled

    def call(self, function, *arguments):
        return function(*arguments)

    def edits(self, function, arguments):
        function(*arguments)
        return function.edits


class Mistranslates(Translates):
    """Is right up to size 100."""

    def call(self, function, *arguments):
        return function(*arguments) * (1 + (len(arguments[0]) > 100))


class DiesInSearch(Translates):
    def compile(self, kernel, function, dtype):
        if function.__name__ == "one_statement":
            os._exit(1)
        return super().compile(kernel, function, dtype)


class CountsThreads(JaxCpuBackend):
    """JAX, with the other libraries' thread pools started beside its own."""

    def compile(self, kernel, function, dtype):
        import numba
        from threadpoolctl import threadpool_info

        pools = [numba.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())]
        threads = [int(thread.id) for thread in psutil.Process().threads()]
        log(pools=pools, cores=list(set().union(*map(os.sched_getaffinity, threads))))
        return super().compile(kernel, function, dtype)


class Scribbles(Plain):
    """Computes the right result, and then sorts its first argument."""

    def call(self, function, a, b):
        log(size=len(a), spoilt=bool((a[:-1] <= a[1:]).all()))
        result = function(a, b)
        a.sort()
        return result


class Temporaries(Plain):
    """Logs how many new pages an expression with large temporaries takes."""

    def call(self, function, a, b):
        import resource

        # Several times, since on a busy core a point may get a single sample.
        for _ in range(5 if len(a) == 300 else 0):
            before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
            np.sqrt(a * a + a * 2) + a * 3
            log(faults=resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before)
        return function(a, b)


class Remembers(Plain):
    """Answers a large dot product from memory when it is given the same arrays again."""

    last = (None, None)

    def call(self, function, a, b):
        if self.last[0] is not a or a.ndim > 1:
            self.last = a, function(a, b)
        return self.last[1]


class Unrolls(JaxCpuBackend):
    """JAX with no spelling of its own for the loop, and no translation that would roll it."""

    translates = False

    def compile(self, kernel, function, dtype):
        return super().compile("other", function, dtype)

    def compile_advice(self, kernel, function):
        return super().compile_advice("other", function)


class NeverWaits(CupyBackend):
    def wait(self, outputs):
        pass


class ScribblesOnGpu(CupyBackend):
    """Clears its first argument, at large sizes only."""

    def compile(self, kernel, function, dtype):
        compiled = super().compile(kernel, function, dtype)
        return lambda a, b: (compiled(a, b), len(a) > 10_000 and a.fill(0))[0]


class OnDevice:
    """An array on `Gpu`. Like JAX's, it keeps its host copy."""

    def __init__(self, values):
        self.values, self.shape, self.dtype = values, values.shape, values.dtype
        self.on_host = None

    def __getitem__(self, index):
        return OnDevice(self.values[index])

    def __dlpack__(self):
        raise BufferError("it is on the GPU")

    def copy(self):
        return OnDevice(self.values.copy())


class Gpu(Plain):
    """An asynchronous device with a clock of its own. Only `wait` and copies let time pass."""

    device = "gpu"
    modes = ("resident", "roundtrip", "pinned")
    asynchronous = True
    LAUNCH, WORK, COPY, PINNED_COPY, COMPILE = 1e-5, 2e-4, 7e-4, 1e-4, 2.0

    def __init__(self):
        self.now = self.busy_until = 0.0
        self.pinned, self.compiled = [], set()

    def clock(self):
        return self.now

    def _queue(self, seconds):
        self.busy_until = max(self.now, self.busy_until) + seconds

    def call(self, function, a, b):
        if a.shape not in self.compiled:
            self.compiled.add(a.shape)
            self.now += self.COMPILE
        self.now += self.LAUNCH
        self._queue(self.WORK)
        return OnDevice(np.asarray(function(a.values, b.values)))

    def wait(self, outputs):
        self.now = max(self.now, self.busy_until)

    def _copy(self, host):
        self._queue(
            self.PINNED_COPY if any(np.shares_memory(host, b) for b in self.pinned) else self.COPY
        )

    def upload(self, array):
        self._copy(array)
        return OnDevice(array.copy())

    def download(self, array):
        if array.on_host is None:
            array.on_host = np.empty_like(array.values)
            self.download_into(array, array.on_host)
        return array.on_host

    def download_into(self, array, buffer):
        self._copy(buffer)
        self.wait(array)
        buffer[...] = array.values

    def pinned_like(self, array):
        self.pinned.append(np.empty(array.shape, array.dtype))
        return self.pinned[-1]

    def device_of(self, array):
        return "gpu" if isinstance(array, OnDevice) else "cpu"


class DiesInQueue(Gpu):
    """From size 32, its process ends if a call follows one that nobody waited for."""

    modes = ("resident",)
    is_busy = False

    def call(self, function, a, b):
        if self.is_busy and len(a.values) >= 32:
            log(size=len(a.values))
            os._exit(1)
        self.is_busy = True
        return super().call(function, a, b)

    def wait(self, outputs):
        self.is_busy = False
        super().wait(outputs)
