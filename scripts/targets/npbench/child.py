"""Measure one kernel on one backend. The arguments are a request and the file for the finding."""

import math
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import msgspec
import numpy as np

from arraybench.adapter.base import Backend, Unavailable, Unsupported
from arraybench.adapter.registry import load_backend
from arraybench.errors import first_line
from arraybench.worker.timing import Call, time_calls

from .checkout import Benchmark
from .messages import FEW_STEPS, MANY_STEPS, ONLY_OPEN, TIME_LOOP, Finding, Request
from .subject import Compiled, Subject, is_close
from .turns import Turns

_SAMPLE_S = 0.002
_MOST_ROUNDS = 15
# The seconds after which no further round starts, once there has been one, and three.
_LONG_S, _ENOUGH_S = 3.0, 0.6


class _Child:
    def __init__(self, request: Request, file: Path) -> None:
        self._request, self._file, self._finding = request, file, Finding()
        self._backend = load_backend(request.backend)
        self._turns = Turns(Path(request.folder), request.limit_s)

    def run(self) -> None:
        backend, finding = self._backend, self._finding
        cache = Path(tempfile.mkdtemp(dir=self._request.folder))
        os.environ.update(backend.environment(cache) | getattr(backend, "sharing_variables", {}))
        try:
            backend.open()
            if self._request.kernel == TIME_LOOP:
                with self._turns.timing():
                    finding.loop_compile_s = _compile_time_loop(backend)
            if self._request.kernel in (ONLY_OPEN, TIME_LOOP):
                finding.status = "ok"
            else:
                self._measure(Benchmark(self._request.kernel))
        except Exception as error:
            told = error if isinstance(error, Unsupported | Unavailable) else backend.explain(error)
            finding.status = "unsupported" if told else "failed"
            finding.note = first_line(told or error)
        self._begin("")

    def _begin(self, step: str) -> None:
        self._finding.step = step
        self._file.write_bytes(msgspec.json.encode(self._finding))

    def _measure(self, benchmark: Benchmark) -> None:
        request, finding = self._request, self._finding
        self._begin("NumPy")
        subject = Subject(benchmark.function(), benchmark.arguments(request.size), request.trial)
        finding.trial = dict(subject.trial)
        expected = [] if request.backend == "numpy" else subject.expected()
        self._begin("compiling")
        compiled = Compiled(subject, self._backend)
        finding.compile_s = compiled.first_call_s
        close = partial(is_close, tolerance=benchmark.tolerance)
        is_right = len(compiled.results) == len(expected) and all(
            map(close, compiled.results, expected)
        )
        if expected and not is_right:
            finding.status, finding.note = "wrong", "its result differs from NumPy's"
            return
        self._begin("edits")
        finding.edits, calls = compiled.count_edits(), [compiled.call()]
        if request.with_port:
            self._begin("port")
            calls += self._port_calls(benchmark, subject, expected, close)
        self._begin("timing")
        with self._turns.timing():
            finding.seconds, finding.port_seconds, *_ = *_alternate(calls), None
        finding.status = "ok"

    def _port_calls(
        self, benchmark: Benchmark, subject: Subject, expected: list[Any], close: Any
    ) -> list[Call]:
        """Prepare the port, if there is one that runs, and note how its results differ."""
        finding = self._finding
        try:
            if (port := benchmark.port(self._request.backend)) is None:
                return []
            call, found, finding.port_compile_s = subject.port_call(self._backend, port)
        except Exception as error:
            finding.note = f"the port fails: {first_line(error)}"
            return []
        # Each port returns the changed arrays in an order of its own.
        matched = sum(any(close(each, wanted) for each in found) for wanted in expected)
        if matched < len(expected):
            has_fewer = matched == len(found)
            what = "returns" if has_fewer else "differs from NumPy, and matches"
            finding.note = f"the port {what} {matched} of {len(expected)} results"
        return [call]


def _alternate(calls: list[Call]) -> list[float]:
    """Return each call's median seconds. They take turns, and slow ones take few."""
    rounds: list[list[float]] = []
    start, numbers = perf_counter(), [1] * len(calls)
    while len(rounds) < _MOST_ROUNDS:
        rounds.append(list(map(time_calls, calls, numbers)))
        if perf_counter() - start > (_LONG_S if len(rounds) < 3 else _ENOUGH_S):
            break
        numbers = [
            1 if call.renew else math.ceil(_SAMPLE_S / seconds)
            for call, seconds in zip(calls, rounds[-1], strict=True)
        ]
    return list(map(median, zip(*rounds, strict=True)))


def _diffuse(field: Any, steps: int) -> None:
    for _ in range(steps):
        around = field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]
        field[1:-1, 1:-1] += 0.1 * (around - 4 * field[1:-1, 1:-1])


def _compile_time_loop(backend: Backend) -> tuple[float, float]:
    """Return the median seconds of a small stencil's first call, with few steps and with many."""

    def first_call_s(side: int, steps: int) -> float:
        subject = Subject(_diffuse, (np.random.default_rng(0).random((side, side)), steps))
        compiled = Compiled(subject, backend)
        if not is_close(compiled.results[0], subject.expected()[0], 1e-9):
            raise ValueError("the stencil's result differs from NumPy's")
        # A later call takes as long as the first, less the compilation.
        return compiled.first_call_s - time_calls(compiled.call(), 1)

    # Each side is compiled anew. The first also starts the compiler, and is left out.
    pairs = [(first_call_s(n, FEW_STEPS), first_call_s(n, MANY_STEPS)) for n in range(16, 20)][1:]
    few, many = map(median, zip(*pairs, strict=True))
    return few, many


if __name__ == "__main__":
    _Child(msgspec.json.decode(sys.argv[1], type=Request), Path(sys.argv[2])).run()
    # A library's own shutdown would run beside the next child's timing.
    os._exit(0)
