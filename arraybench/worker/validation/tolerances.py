"""Judge a backend's outputs against NumPy's float64 results."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.dtypes import DTYPES, is_bfloat16
from arraybench.kernels.model import Arguments, Array, Arrays, Computation
from arraybench.modes import CPU
from arraybench.results.model import Status
from arraybench.worker.calls import Outputs
from arraybench.worker.validation import reasons
from arraybench.worker.validation.expected import Expected, count_unequal
from arraybench.worker.validation.relative_error import relative_error

STRICT = {name: dtype.strict_rtol for name, dtype in DTYPES.items()}
INACCURATE_OVER = 0.01
WRONG_FROM = 1.0
# An error of up to this many times NumPy's own noise is put down to rounding.
_NOISE_FACTOR = 4
_SEVERITY = (Status.OK, Status.INACCURATE, Status.UNSUPPORTED, Status.WRONG)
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


def judge(outputs: Outputs, expected: Expected, backend: Backend, strict: bool) -> ValidationResult:
    """Check the outputs' number, device, values and dtypes against what is expected."""
    for output in outputs.arrays:
        if output.dtype.kind not in "biufc" and not is_bfloat16(output):
            return ValidationResult(Status.WRONG, reasons.not_numbers(output))
    if (count := len(outputs.arrays)) != len(expected.arrays):
        return ValidationResult(Status.WRONG, reasons.miscounted(count, expected, backend))
    for position, output in enumerate(outputs.arrays):
        if expected.is_as_it_was(output, position):
            return _not_changed(position, expected, backend)
    # Otherwise a function may end in float(...), and its host work is found another way.
    unplaced = CPU if expected.computation.stays_on_device else backend.device
    if elsewhere := {device or unplaced for device in outputs.devices} - {backend.device}:
        reason = f"the result was on the {min(elsewhere)}, not on the {backend.device}"
        return ValidationResult(Status.WRONG, reason)

    arrays = outputs.arrays
    # All or none, since a sign or an order is one choice for every output.
    if not expected.computation.well_conditioned and not all(
        _is_close(output, right, expected)
        for output, right in zip(arrays, expected.arrays, strict=True)
    ):
        arrays = expected.answers.aligned(arrays)
    results = []
    for position, (output, device) in enumerate(zip(arrays, outputs.devices, strict=True)):
        result = _judge_values(output, outputs.arrays, expected, position, strict)
        has_dtype = device is not None or expected.computation.output_dtype is not None
        if result.status is not Status.WRONG and has_dtype:
            changed = _changed_dtype(output, expected, position, backend.promotion_advice)
            result = (
                ValidationResult(Status.INACCURATE, changed, result.error) if changed else result
            )
        if result.status is Status.WRONG and backend.immutable_arrays and expected.kernel.port:
            result = replace(result, reason=f"{result.reason}{reasons.order_of_changes(expected)}")
        if result.reason:
            result = replace(result, reason=reasons.of_result(position, expected) + result.reason)
        results.append(result)
    return worst(results)


def _is_close(output: Array, right: Array, expected: Expected) -> bool:
    if right.dtype.kind in "biu":
        return np.array_equal(output, right)
    return (
        relative_error(output, right)
        <= STRICT[max(expected.dtype, _precision(right), key=STRICT.__getitem__)]
    )


def _not_changed(position: int, expected: Expected, backend: Backend) -> ValidationResult:
    name = expected.outline.changed_name(position, len(expected.arrays))
    if not backend.immutable_arrays:
        return ValidationResult(Status.WRONG, f"left {name} as it was; it must change it in place")
    if expected.kernel.port:
        return ValidationResult(Status.WRONG, f"left {name} as it was; return its new value too")
    reason = (
        f"the function changes {name} in place, and this library's arrays cannot be changed; "
        f"compute the new value with operators, and return it too"
    )
    return ValidationResult(Status.UNSUPPORTED, reason)


def _judge_values(
    output: Array, outputs: Arrays, expected: Expected, position: int, strict: bool
) -> ValidationResult:
    """Judge one of the outputs, with its free choices undone. Only a suspect costs more calls."""
    right, dtype = expected.arrays[position], expected.dtype
    tolerance = expected.computation.tolerance
    rtol, atol = tolerance.rtol.get(dtype), tolerance.atol.get(dtype)
    coarsest = max(dtype, _precision(output), _precision(right), key=STRICT.__getitem__)
    is_whole = right.dtype.kind in "biu"
    is_exact = is_whole and rtol is None and atol is None

    def limit() -> float:
        default = STRICT[coarsest] if strict or coarsest == "float64" else INACCURATE_OVER
        return default if rtol is None else rtol

    def is_fine() -> bool:
        # Compared as floats, large whole numbers can differ and have no error.
        return np.array_equal(output, right) if is_exact else error <= limit()

    error = relative_error(output, right, atol or 0.0)
    if not is_fine() and not expected.computation.well_conditioned:
        is_near = not is_whole and error < WRONG_FROM
        if is_near and coarsest == "float64" and expected.outline.is_in_float32(position):
            coarsest = "float32"
        # A decomposition is accurate only as a whole, and NumPy's is in float64 whatever the dtype.
        is_default = rtol is None and atol is None
        if is_near and is_default and coarsest == "float32" and expected.answers.decomposes:
            share = DTYPES[coarsest].noise_rtol if strict else INACCURATE_OVER
            if not relative_error(output, right, share * float(np.abs(right).mean())):
                return ValidationResult(error=error)
    if is_fine():
        return ValidationResult(error=error if math.isfinite(error) else None)
    if is_exact and expected.is_numpys_own(outputs, position):
        return ValidationResult(error=0.0)

    # The distance between two indices or labels means nothing.
    known = error if math.isfinite(error) and not is_whole else None
    miss = reasons.miss(output, right, error, expected)
    if rtol is not None:
        return ValidationResult(Status.WRONG, f"{miss}; rtol is {rtol:g}", known)
    strict = strict or coarsest == "float64"
    noise = expected.noise(position, in_float32=coarsest == "float32" != dtype)
    is_rare = not is_whole or count_unequal(output, right) <= _NOISE_FACTOR * noise.values
    if noise.error and error <= _NOISE_FACTOR * noise.error and is_rare:
        ranked_up_to = DTYPES[coarsest].noise_rtol if strict else INACCURATE_OVER
        if max(error, noise.error) <= ranked_up_to:
            return ValidationResult(error=known)
        return ValidationResult(
            Status.INACCURATE, reasons.too_noisy(output, right, coarsest), known
        )
    # Rounding alone can move a long float32 sum by tens of percent.
    if not strict and not is_exact and error < WRONG_FROM:
        return ValidationResult(Status.INACCURATE, f"{miss}; use float64, or sum in blocks", known)
    if expected.computation.well_conditioned:
        return ValidationResult(Status.WRONG, miss, known)
    # The vectors of close eigenvalues mix at large sizes. The strict check finds real mistakes.
    if not strict and known is not None and expected.answers.decomposes:
        return ValidationResult(Status.INACCURATE, f"{miss}; use float64", known)
    if expected.answers.is_undecided(output, position):
        return ValidationResult(Status.INACCURATE, reasons.UNDECIDED, known)
    return ValidationResult(Status.WRONG, miss + reasons.hint(output, right, error), known)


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
    if expected.kernel.port or (
        expected.kernel.is_variant and output.dtype.itemsize < np.dtype(own).itemsize
    ):
        advice = f"return {own} from the {'port' if expected.kernel.port else 'variant'}"
    elif output.dtype.kind != np.dtype(own).kind:
        advice = "cast the result"
    elif output.dtype.itemsize < np.dtype(own).itemsize:
        advice = f"look for a narrower cast, and cast any booleans or integers to {own} before use"
        if np.finfo(own).bits > np.finfo(dtype).bits:
            advice = (
                f"NumPy widens it, so give the function's own arrays the dtype {dtype}, "
                "and cast any booleans or integers to it before use"
            )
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
