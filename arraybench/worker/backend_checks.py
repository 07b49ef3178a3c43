"""Check, inside a worker, that an adapter keeps the promises that every figure rests on."""

from time import perf_counter
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.matmul import MATRIX_PRODUCT, matmul
from arraybench.kernels.model import Arguments, Array
from arraybench.modes import CPU, PINNED, RESIDENT
from arraybench.privacy import one_line
from arraybench.protocol import CHECKS, CheckResult, Failure
from arraybench.results.model import Status
from arraybench.worker.calls import Operands, Outputs, make_call, observe
from arraybench.worker.validation.tolerances import judge_precision

_SIDES = (256, 1024)
# The work is made to last this long, so that a wait's own cost is nothing beside it.
_WORK_S = 0.02
_WORK_SIDES = (256, 512, 1024, 2048, 4096, 8192)
_TRIES = 3


class _Broken(Exception):
    """The message says what the adapter did, and what it should do."""


def run_check(backend: Backend, name: str) -> CheckResult | Failure:
    """Run one of the checks. The reason says what was seen, also where the check passes."""
    checks = dict(zip(CHECKS, (_dtypes, _placement, _copies, _true_float32, _waiting), strict=True))
    try:
        return CheckResult(Status.OK, checks[name](backend))
    except _Broken as error:
        return CheckResult(Status.WRONG, str(error))
    except Exception as error:
        return Failure(Status.FAILED, one_line(f"{type(error).__name__}: {error}"))


def add_and_take_away(a: Array, b: Array) -> Any:
    """Return `b` if the arithmetic keeps its low bits, as the check of dtypes requires."""
    return (a + b) - a


def quick_and_slow(a: Array, b: Array) -> Any:
    """Return one quick output and one slow one, to expose a wait for the first alone."""
    return a[0, 0] + b[0, 0], np.sum(a @ b @ a)


def _dtypes(backend: Backend) -> str:
    for dtype, tiny in (("float32", 2.0**-20), ("float64", 2.0**-40)):
        one = np.ones(3, dtype)
        if (found := backend.download(backend.upload(one)).dtype) != dtype:
            raise _Broken(f"{dtype} comes back from upload and download as {found}; keep the dtype")
        for mode in backend.modes:
            (result,) = _run(backend, add_and_take_away, (one, one * tiny), mode).arrays
            if result.dtype != dtype:
                raise _Broken(f"a kernel returns {result.dtype} for {dtype}; keep the dtype")
            if not np.array_equal(result, one * tiny):
                raise _Broken(
                    f"(1 + {tiny:.3g}) - 1 gives {result.flat[0]:.3g} in {dtype}; "
                    "compute in the inputs' precision"
                )
    return "float32 and float64 keep their dtype and precision"


def _placement(backend: Backend) -> str:
    values, device = np.ones(3, "float32"), backend.device
    if backend.device_of(values) != CPU:
        raise _Broken("device_of puts a NumPy array on the gpu; look at the array itself")
    if (found := backend.device_of(backend.upload(values))) != device:
        raise _Broken(f"upload leaves an array on the {found}; move it to the {device}")
    for mode in backend.modes:
        if (devices := _run(backend, add_and_take_away, (values, values), mode).devices) != (
            device,
        ):
            raise _Broken(f"a {mode} result is on the {devices[0]}; compute it on the {device}")
    return f"inputs and results are on the {device}"


def _copies(backend: Backend) -> str:
    """Check that no transfer serves old values. On the CPU an upload may be the array itself."""
    hosts = [np.zeros(2**16, "float32")]
    hosts += [backend.pinned_like(hosts[0])] if PINNED in backend.modes else []
    for host in hosts:
        host[...] = 1
        backend.wait(first := backend.upload(host))
        host[...] = 2
        backend.wait(second := backend.upload(host))
        earlier, later = backend.download(first), backend.download(second)
        if not (later == 2).all():
            raise _Broken("upload or download serves old values again; copy on every call")
        if backend.device != CPU and not (earlier == 1).all():
            raise _Broken("an array changes with the host's, or with a later download; copy it")
    if backend.device == CPU:
        return "uploads and downloads give current values"

    function = backend.compile("other", add_and_take_away, "float32")
    for mode in set(backend.modes) - {RESIDENT}:
        operands = Operands(backend, (np.ones(2**16, "float32"), np.ones(2**16, "float32")))
        call = make_call(backend, function, operands, mode)
        for value in (3, 4):
            call.arguments[1][...] = value
            if not (np.asarray(call.function(*call.arguments)[0]) == value).all():
                raise _Broken(
                    f"a {mode} call returns old values; finish each copy before returning"
                )
    return "uploads and downloads are real copies, in every mode"


def _true_float32(backend: Backend) -> str:
    for side in _SIDES:
        verdict = judge_precision(
            MATRIX_PRODUCT, "float32", side, lambda a: _run(backend, matmul, a)
        )
        if verdict.reason:
            raise _Broken(f"at side {side}, {verdict.reason}")
    return f"matmul is not TF32 at sides {' and '.join(map(str, _SIDES))}"


def _waiting(backend: Backend) -> str:
    """Check that fetching one value takes next to no time once the clock has stopped."""
    function = backend.compile("other", quick_and_slow, "float64")
    for side in _WORK_SIDES:
        tries = _clocked_and_left(backend, function, side)
        if min(map(sum, tries)) >= _WORK_S:
            break
    # Noise can lengthen a fetch, so the best try counts.
    share = max(clocked / (clocked + left) for clocked, left in tries)
    if share < 0.5:
        remedy = "wait for every output" if backend.asynchronous else "set asynchronous = True"
        raise _Broken(f"the clock stops after {share:.0%} of the work; {remedy}")
    return f"the clock covers {share:.0%} of the time until a result is on the host"


def _clocked_and_left(backend: Backend, function: Function, side: int) -> list[tuple[float, float]]:
    square = np.full((side, side), 1 / side)
    call = make_call(backend, function, Operands(backend, (square, square)), RESIDENT)
    tries = []
    for _ in range(1 + _TRIES):
        start = perf_counter()
        outputs = call.function(*call.arguments)
        if call.wait:
            call.wait(outputs)
        stop = perf_counter()
        backend.download(outputs[-1])
        tries.append((stop - start, perf_counter() - stop))
    return tries[1:]  # the first one compiles


def _run(backend: Backend, function: Function, inputs: Arguments, mode: str = RESIDENT) -> Outputs:
    name = "matmul" if function is matmul else "other"
    compiled = backend.compile(name, function, inputs[0].dtype.name)
    return observe(backend, compiled, Operands(backend, inputs), mode)
