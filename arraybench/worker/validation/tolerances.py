"""Judge a backend's outputs against NumPy's float64 results."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.dtypes import DTYPES, is_bfloat16
from arraybench.kernels.model import Arguments, Array, Computation
from arraybench.modes import CPU
from arraybench.results.model import Status
from arraybench.worker.calls import Outputs
from arraybench.worker.validation.reference import Expected
from arraybench.worker.validation.relative_error import relative_error

STRICT = {name: dtype.strict_rtol for name, dtype in DTYPES.items()}
INACCURATE_OVER = 0.01
WRONG_FROM = 1.0
# An error of up to this many times NumPy's own noise is put down to rounding.
_NOISE_FACTOR = 4
_CLOSE = 1e-3
_SEVERITY = (Status.OK, Status.INACCURATE, Status.WRONG)
_NOT_TF32_REASON = "the library chose true float32 for this shape, so it is no time for TF32"


@dataclass(frozen=True)
class ValidationResult:
    """The outcome of a check: a status, its reason, and the relative error."""

    status: Status = Status.OK
    reason: str | None = None
    error: float | None = None
    # The size at which it was found, if that is not the point's own.
    size: int | None = None
    is_tf32: bool = False


IN_TF32 = ValidationResult(
    Status.INACCURATE,
    "computed in TF32, not in float32; turn off the library's TF32 setting",
    is_tf32=True,
)


def worst(results: Iterable[ValidationResult]) -> ValidationResult:
    """Pick the result with the gravest status, and among those the largest error."""
    return max(results, key=lambda each: (_SEVERITY.index(each.status), each.error or 0.0))


def judge(
    outputs: Outputs, expected: Expected, backend: type[Backend], strict: bool
) -> ValidationResult:
    """Check the outputs' number, device, values and dtypes against what is expected."""
    for output in outputs.arrays:
        if output.dtype.kind not in "biufc" and not is_bfloat16(output):
            return ValidationResult(
                Status.WRONG, f"returned {output.tolist()!r:.40} instead of numbers"
            )
    if (count := len(outputs.arrays)) != len(expected.arrays):
        return ValidationResult(Status.WRONG, f"returned {count} values for {len(expected.arrays)}")
    # Otherwise a function may end in float(...), and its host work is found another way.
    unplaced = CPU if expected.computation.stays_on_device else backend.device
    if elsewhere := {device or unplaced for device in outputs.devices} - {backend.device}:
        reason = f"the result was on the {min(elsewhere)}, not on the {backend.device}"
        return ValidationResult(Status.WRONG, reason)

    results = []
    for position, (output, device) in enumerate(zip(outputs.arrays, outputs.devices, strict=True)):
        result = _judge_values(output, expected, position, strict)
        has_dtype = device is not None or expected.computation.output_dtype is not None
        if result.status is not Status.WRONG and has_dtype:
            changed = _changed_dtype(output, expected, position, backend.promotion_advice)
            result = (
                ValidationResult(Status.INACCURATE, changed, result.error) if changed else result
            )
        if result.reason and count > 1:
            reason = f"output {position + 1} of {count}: {result.reason}"
            result = ValidationResult(result.status, reason, result.error)
        results.append(result)
    return worst(results)


def _judge_values(
    output: Array, expected: Expected, position: int, strict: bool
) -> ValidationResult:
    right, dtype = expected.arrays[position], expected.dtype
    tolerance = expected.computation.tolerance
    error = relative_error(output, right, tolerance.atol.get(dtype, 0.0))
    known = error if math.isfinite(error) else None
    if (rtol := tolerance.rtol.get(dtype)) is not None:
        if error <= rtol:
            return ValidationResult(error=error)
        return ValidationResult(
            Status.WRONG, f"{_miss(output, right, error)}; rtol is {rtol:g}", known
        )

    coarsest = max(dtype, _precision(output), _precision(right), key=STRICT.__getitem__)
    strict = strict or coarsest == "float64"
    if right.dtype.kind in "biu" and dtype not in tolerance.atol:
        # Compared as floats, large whole numbers can differ and have no error.
        fine = np.array_equal(output, right)
        excusable = False
    else:
        fine = error <= (STRICT[coarsest] if strict else INACCURATE_OVER)
        # Rounding alone can move a long float32 sum by tens of percent.
        excusable = not strict and error < WRONG_FROM
    if fine:
        return ValidationResult(error=known)

    noise = expected.noise[position]
    if noise and error <= _NOISE_FACTOR * noise:
        if max(error, noise) <= (DTYPES[coarsest].noise_rtol if strict else INACCURATE_OVER):
            return ValidationResult(error=error)
        reason = (
            f"cannot be validated in {dtype}: rounding makes NumPy's own result miss the reference "
            "too; give @kernel an rtol or atol, or better conditioned inputs"
        )
        return ValidationResult(Status.INACCURATE, reason, known)
    if excusable:
        reason = f"{_miss(output, right, error)}; use float64, or sum in blocks"
        return ValidationResult(Status.INACCURATE, reason, error)
    hint = "" if expected.computation.well_conditioned else _hint(output, right, error)
    return ValidationResult(Status.WRONG, _miss(output, right, error) + hint, known)


def _miss(output: Array, right: Array, error: float) -> str:
    if output.shape != right.shape:
        return f"returned shape {output.shape}, not {right.shape}"
    if not math.isfinite(error):
        return "returned a value that is not finite where NumPy's is, or the reverse"
    off = f"{100 * error:,.0f}" if 0.1 <= error < 1e4 else f"{100 * error:.2g}"
    return f"off by {off} % from NumPy's float64 result"


def _hint(output: Array, right: Array, error: float) -> str:
    """Suggest a remedy, since a function may have other right answers than NumPy's."""
    if 0 < error < _CLOSE:
        return "; if that is close enough, give @kernel an rtol"
    if right.dtype.kind in "fc" and relative_error(np.abs(output), np.abs(right)) < _CLOSE:
        return (
            ", in sign alone; if the sign is free, as an eigenvector's is, return absolute values"
        )
    return ""


def _precision(array: Array) -> str:
    name = array.real.dtype.name
    return name if name in STRICT else "float64"


def _changed_dtype(output: Array, expected: Expected, position: int, advice: str) -> str | None:
    dtype, dtypes = expected.dtype, expected.dtypes
    declared = (expected.computation.output_dtype or str)(dtype)
    own = dtypes[position] if dtypes and position < len(dtypes) else declared
    # In place of a Python float, any dtype will do that is as precise as the inputs.
    if own is None and STRICT[_precision(output)] > STRICT[dtype] and output.dtype.kind == "f":
        own = dtype
    # Whole numbers are right in any dtype that holds them.
    if own is None or np.dtype(own).kind in "biu" or output.dtype.name == own:
        return None
    if output.dtype.kind != np.dtype(own).kind:
        advice = "cast the result"
    elif output.dtype.itemsize < np.dtype(own).itemsize:
        advice = "look for a cast, or a limit on the precision"
        if np.finfo(own).bits > np.finfo(dtype).bits:
            advice = f"NumPy widens it, so give the function's own arrays the dtype {dtype}"
    instead = "" if own == dtype else f", where NumPy returns {own}"
    return f"returned {output.dtype} for {dtype} inputs{instead}; {advice}"


def judge_precision(
    computation: Computation, dtype: str, size: int, run: Callable[[Arguments], Outputs]
) -> ValidationResult:
    """Look for TF32, which random inputs hide. Libraries choose it shape by shape."""
    if dtype != "float32" or computation.tf32_probe is None:
        return ValidationResult()
    inputs = computation.tf32_probe(size)
    output, expected = run(inputs).arrays[0], inputs[0]
    comparable = output.dtype == np.float32 and output.shape == expected.shape
    if not comparable:
        return ValidationResult()
    wanted = computation.precision == "tf32"
    if np.array_equal(output, expected):
        return (
            ValidationResult(Status.INACCURATE, _NOT_TF32_REASON) if wanted else ValidationResult()
        )
    if relative_error(output, expected) < 2**-10:
        return ValidationResult() if wanted else IN_TF32
    return ValidationResult(Status.WRONG, "a product with the identity matrix came back changed")
