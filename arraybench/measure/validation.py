"""Judge a backend's outputs against NumPy's float64 results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.kernels.model import Array, Arrays, Computation, Kernel
from arraybench.measure.modes import Outputs, as_tuple
from arraybench.measure.references import in_float64, make_inputs
from arraybench.results.model import Status

# A prime, so that vector lanes and tiles leave a remainder, and small, so that rounding is too.
ODD_SIZE = 67
STRICT = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-10}
INACCURATE_OVER = 0.01
WRONG_FROM = 1.0
_SEVERITY = (Status.OK, Status.INACCURATE, Status.WRONG)
_CHUNK = 2**14


@dataclass(frozen=True)
class Judgement:
    status: Status = Status.OK
    reason: str | None = None
    error: float | None = None


def worst(judgements: Iterable[Judgement]) -> Judgement:
    return max(judgements, key=lambda each: (_SEVERITY.index(each.status), each.error or 0.0))


def relative_error(output: Array, expected: Array) -> float:
    """The largest over all elements; not finite if an output is not.

    Elements near zero are held to 1 % of the mean magnitude.
    """
    output, expected = output.reshape(-1), expected.reshape(-1)
    # Chunks that fit the cache are quicker than whole-array temporaries.
    chunks = [slice(start, start + _CHUNK) for start in range(0, expected.size, _CHUNK)]
    magnitude = sum(float(np.abs(expected[chunk]).sum()) for chunk in chunks)
    floor = max(0.01 * magnitude / max(expected.size, 1), 1e-100)
    errors = [0.0]
    for chunk in chunks:
        difference = np.subtract(output[chunk], expected[chunk], dtype=np.float64)
        scale = np.abs(expected[chunk], dtype=np.float64)
        difference /= np.maximum(scale, floor, out=scale)
        errors += difference.max(), -difference.min()
    return abs(float(np.max(errors)))


def judge(
    outputs: Outputs, expected: Arrays, dtype: str, backend: type[Backend], strict: bool
) -> Judgement:
    device = backend.device
    for output in outputs.arrays:
        if output.dtype.kind not in "fiu":
            return Judgement(Status.WRONG, f"returned {output.tolist()!r:.40} instead of numbers")
    if len(outputs.arrays) != len(expected):
        return Judgement(Status.WRONG, f"returned {len(outputs.arrays)} values for {len(expected)}")
    if outputs.devices != {device}:
        elsewhere = min(outputs.devices - {device})
        return Judgement(Status.WRONG, f"the result was on the {elsewhere}, not on the {device}")
    return worst(
        _judge_array(output, reference, dtype, strict, backend.promotion_advice)
        for output, reference in zip(outputs.arrays, expected, strict=True)
    )


def _judge_array(
    output: Array, expected: Array, dtype: str, strict: bool, promotion_advice: str
) -> Judgement:
    if output.shape != expected.shape:
        return Judgement(Status.WRONG, f"returned shape {output.shape}, not {expected.shape}")
    error = relative_error(output, expected)
    if not np.isfinite(error):
        return Judgement(Status.WRONG, "returned a value that is not finite")

    off = f"off by {100 * error:.2g} %" if error < 0.1 else f"off by {100 * error:,.0f} %"
    coarsest = max(dtype, output.dtype.name, key=lambda name: STRICT.get(name, 0.0))
    # Rounding alone can move a long float32 sum by tens of percent, so large sizes get slack.
    if error >= WRONG_FROM or ((strict or coarsest == "float64") and error > STRICT[coarsest]):
        return Judgement(Status.WRONG, f"{off} from NumPy's float64 result", error)
    if output.dtype.name != dtype:
        widened = output.dtype.itemsize > np.dtype(dtype).itemsize
        advice = promotion_advice if widened else "look for a cast, or a limit on the precision"
        reason = f"returned {output.dtype} for {dtype} inputs; {advice}"
        return Judgement(Status.INACCURATE, reason, error)
    if error > INACCURATE_OVER:
        reason = f"{off} from NumPy's float64 result; use float64, or sum in blocks"
        return Judgement(Status.INACCURATE, reason, error)
    return Judgement(error=error)


def judge_small_cases(
    kernel: Kernel, dtype: str, backend: type[Backend], run: Callable[[Arrays], Outputs]
) -> Judgement:
    """The check that holds for every size: two inputs at a small odd size, judged strictly."""
    computation = kernel.computation
    # TF32 would fail it, but is a choice of precision and no mistake.
    precision = judge_precision(computation, dtype, ODD_SIZE, run)
    if precision.status is Status.INACCURATE:
        return precision
    for seed in (1, 2):
        inputs = make_inputs(computation, dtype, ODD_SIZE, seed)
        expected = in_float64(computation, inputs)
        verdict = judge(run(inputs), expected, dtype, backend, strict=True)
        if verdict.status is Status.OK:
            continue
        if verdict.error is not None and not _numpy_passes(kernel, dtype, seed, expected):
            reason = f"cannot be validated in {dtype}: NumPy's own result misses the reference"
            return Judgement(Status.INACCURATE, reason, verdict.error)
        return Judgement(verdict.status, f"at size {ODD_SIZE}, {verdict.reason}", verdict.error)
    return Judgement()


def judge_precision(
    computation: Computation, dtype: str, size: int, run: Callable[[Arrays], Outputs]
) -> Judgement:
    """Look for TF32, which random inputs hide. Libraries choose it shape by shape."""
    if dtype != "float32" or computation.tf32_probe is None:
        return Judgement()
    inputs = computation.tf32_probe(size)
    output, expected = run(inputs).arrays[0], inputs[0]
    comparable = output.dtype == np.float32 and output.shape == expected.shape
    if not comparable or np.array_equal(output, expected):
        return Judgement()
    if relative_error(output, expected) < 2**-10:
        reason = "computed in TF32, not in float32; turn off the library's TF32 setting"
        return Judgement(Status.INACCURATE, reason)
    return Judgement(Status.WRONG, "a product with the identity matrix came back changed")


def _numpy_passes(kernel: Kernel, dtype: str, seed: int, expected: Arrays) -> bool:
    inputs = make_inputs(kernel.computation, dtype, ODD_SIZE, seed)
    pairs = zip(as_tuple(kernel.function(*inputs)), expected, strict=True)
    verdicts = (_judge_array(np.asarray(found), right, dtype, True, "") for found, right in pairs)
    return worst(verdicts).status is not Status.WRONG
