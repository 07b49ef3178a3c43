"""Make the calls that find out, after a point's timing, whether its result is right."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.dtypes import precision_of
from arraybench.kernels.model import Arguments, Array, Arrays, Kernel, is_array, on_arrays
from arraybench.modes import CPU, RESIDENT
from arraybench.results.model import Key, Status
from arraybench.worker.calls import Operands, Outputs, copies, observe
from arraybench.worker.conventions import Convention
from arraybench.worker.validation import reasons, reference, tolerances
from arraybench.worker.validation.argument_use import misused_argument
from arraybench.worker.validation.changes import are_equal
from arraybench.worker.validation.draws import judge_other_draws, same_draws
from arraybench.worker.validation.expected import Expected, Outline
from arraybench.worker.validation.prerequisites import is_same
from arraybench.worker.validation.reference import References, make_inputs, other_values
from arraybench.worker.validation.relative_error import relative_error
from arraybench.worker.validation.tolerances import ValidationResult, judge_precision, worst

# True float32 products seldom reach this error, and those in TF32 do.
_TF32_SUSPECT_FROM = 1e-6
_TF32_BITS = np.uint32(0xFFFFE000)
# Below this many values, a small result that goes to the host can rival an input in size.
_LARGE_INPUT = 1024
# Two sets of random numbers seldom give results closer than this.
_OTHER_DRAWS_FROM = 1e-4
# A change in NumPy's result that no right port could miss.
_MOVED = 1e-3
_T = TypeVar("_T")


class Validator:
    """Validates one kernel in one dtype and mode, on one backend."""

    def __init__(
        self,
        backend: Backend,
        kernel: Kernel,
        function: Function,
        convention: Convention,
        key: Key,
        stored: References,
        begin_step: Callable[[], None],
    ) -> None:
        """Prepare the checks. `begin_step` precedes each call, since the timeout limits a step."""
        self._backend = backend
        self._begin_step = begin_step
        self._computation = replace(kernel.computation, begin_step=begin_step)
        self._kernel = replace(kernel, computation=self._computation)
        self._function, self._convention = function, convention
        self._dtype, self._mode = key.dtype, key.mode
        self._stored = stored
        self._outline = Outline(self._kernel, key.dtype)
        self._at_odd_size = cache(self._judge_at_odd_size)

    def judge(self, size: int, operands: Operands) -> ValidationResult:
        """Check the result at a size, together with the strict check and the check for TF32."""
        arrays = self._stored.get(self._computation, self._dtype, size, operands.host)
        if self._computation.is_captured and not self._computation.is_steady:
            # Its inputs are the same for every seed, so one call can serve both checks.
            at_size = self._judge(operands, operands.host, arrays, strict=True)
            if at_size.status is Status.OK or precision_of(self._dtype) == "float64":
                return at_size
        at_size = self._judge(operands, operands.host, arrays, strict=False)
        if not at_size.status.is_timed:
            return at_size
        precision = judge_precision(self._computation, self._dtype, size, self._run)
        return replace(worst([at_size, self._at_odd_size(), precision]), error=at_size.error)

    def _judge_at_odd_size(self) -> ValidationResult:
        """Run the strict check, on two more inputs. Its outcome holds for every size."""
        computation, size = self._computation, self._computation.odd_size
        # TF32 would fail it, but is a choice of precision and no mistake.
        precision = judge_precision(computation, self._dtype, size, self._run)
        if precision.is_tf32:
            return precision
        operands = None
        for seed in (1, 2):
            inputs = make_inputs(computation, self._dtype, size, seed)
            operands = self._refilled(operands, inputs) or self._copied(inputs)
            arrays = reference.in_float64(computation, inputs)
            result = self._judge(operands, inputs, arrays, strict=True)
            if result.status is not Status.OK:
                if result.error and self._is_right_when_widened(inputs, arrays):
                    continue
                where = "" if computation.has_one_size else f"at size {size}, "
                return replace(result, reason=f"{where}{result.reason}", size=size)
        if self._kernel.port and self._ignores_inputs(inputs, arrays):
            return ValidationResult(Status.WRONG, reasons.IGNORES_INPUTS, size=size)
        return ValidationResult()

    def _is_right_when_widened(self, inputs: Arguments, right: Arrays) -> bool:
        """Repeat the strict check without float32's rounding, where no small size can avoid it."""
        if not self._computation.has_one_size or precision_of(self._dtype) != "float32":
            return False
        try:
            outputs = self._run(reference.widened(inputs)).arrays
        except Exception:  # a port may take float32 alone
            return False
        answers = Expected(self._kernel, "float32", inputs, right, self._outline).answers
        errors = map(relative_error, answers.aligned(outputs), right)
        return len(outputs) == len(right) and max(errors) <= tolerances.STRICT["float64"]

    def _ignores_inputs(self, inputs: Arguments, right: Arrays) -> bool:
        """Tell whether a port keeps its result, where every seed gives the same inputs."""
        computation = self._computation
        again = make_inputs(computation, self._dtype, computation.odd_size, seed=1)
        if not all(map(is_same, inputs, again)):
            return False
        others = other_values(inputs)
        try:
            changed = reference.in_float64(computation, others)
            before, after = (
                [a.copy() for a in self._run(each).arrays] for each in (inputs, others)
            )
        except Exception:  # the other values need not be valid
            return False
        is_moved = any(relative_error(*pair) > _MOVED for pair in zip(changed, right, strict=False))
        return is_moved and all(map(are_equal, before, after))

    def _judge(
        self, operands: Operands, inputs: Arguments, arrays: Arrays, strict: bool
    ) -> ValidationResult:
        outputs = self._observe(operands)
        computation = self._computation
        expected = Expected(self._kernel, precision_of(self._dtype), inputs, arrays, self._outline)
        result = tolerances.judge(outputs, expected, self._backend, strict)
        if result.status is not Status.OK and self._may_draw_others(outputs, arrays):
            return self._judge_other_draws(outputs, inputs, result)
        # The allowance for noise could excuse TF32. A well-conditioned result has none.
        is_suspect = (result.error or 0.0) > _TF32_SUSPECT_FROM and not computation.well_conditioned
        if is_suspect and self._ignores_low_bits(inputs, result):
            result = replace(tolerances.IN_TF32, error=result.error)
        if not result.status.is_timed:
            return result
        is_rewritten = self._kernel.port or self._kernel.is_variant
        if is_rewritten and (strict or operands.disposable) and (reason := self._misuses(inputs)):
            return ValidationResult(Status.WRONG, reason)
        is_placed = computation.stays_on_device or self._backend.device == CPU
        return result if is_placed else worst([result, self._judge_placement(inputs, arrays)])

    def _may_draw_others(self, outputs: Outputs, right: Arrays) -> bool:
        """Tell whether other random numbers than NumPy's could explain a difference."""
        kernel = self._kernel
        is_alike = [each.shape for each in outputs.arrays] == [each.shape for each in right]
        if not (self._computation.draws and is_alike):
            return False
        is_shared = self._backend.shares_draws()
        return bool(kernel.port) or kernel.is_variant or not is_shared

    def _judge_other_draws(
        self, outputs: Outputs, inputs: Arguments, result: ValidationResult
    ) -> ValidationResult:
        on_numpy = partial(reference.in_float64, self._computation, inputs)
        if result.status is not Status.WRONG and (result.error or 0.0) < _OTHER_DRAWS_FROM:
            return result
        if judge_other_draws(outputs.arrays, on_numpy):
            reason = f"{result.reason}, which other random numbers cannot explain"
            return replace(result, status=Status.WRONG, reason=reason)
        return ValidationResult(Status.INACCURATE, reasons.OTHER_DRAWS)

    def _misuses(self, inputs: Arguments) -> str | None:
        """Say if a port or a variant treats an argument otherwise than the function does."""
        if self._backend.immutable_arrays and not self._kernel.port:
            return None
        arguments = self._copied(inputs).resident()
        returned = self._calling(self._function, *arguments)
        return misused_argument(self._backend, self._kernel, inputs, arguments, returned)

    def _judge_placement(self, inputs: Arguments, outputs: Arrays) -> ValidationResult:
        """Check that a result on the device was not worked out on the host and sent there."""
        arguments = self._copied(inputs).resident()
        self._begin_step()
        taken = self._backend.values_taken_out(self._function, arguments)
        largest = max(array.size for array in list(filter(is_array, inputs)) or outputs)
        if taken < max(2, largest if largest < _LARGE_INPUT else largest // 2):
            return ValidationResult()
        reason = (
            f"it works on the host: {taken:,} values left the {self._backend.device} during one "
            "call; keep the arrays there, with no .get(), .cpu(), .tolist() or call to NumPy itself"
        )
        return ValidationResult(Status.WRONG, reason)

    def _ignores_low_bits(self, inputs: Arguments, result: ValidationResult) -> bool:
        """Tell whether changing the bits that TF32 drops leaves the result the same."""
        if self._dtype != "float32" or (result.error or 0.0) > tolerances.INACCURATE_OVER:
            return False
        coarse = on_arrays(_with_ten_bits, inputs)
        fine = on_arrays(lambda a: a + a / 4096 if a.dtype == np.float32 else a, coarse)
        try:
            first, second = ([a.copy() for a in self._run(each).arrays] for each in (coarse, fine))
        except Exception:  # rounded inputs can be invalid, as a matrix that is no longer definite
            return False
        same = [
            position
            for position, (a, b) in enumerate(zip(first, second, strict=False))
            if a.dtype == np.float32 and np.array_equal(a, b)
        ]
        if not same:
            return False
        before, after = (reference.in_float64(self._computation, each) for each in (coarse, fine))
        # Unless it agrees with NumPy on the coarse values, it is wrong for another reason.
        return any(
            relative_error(first[i], before[i]) < 2**-9
            and relative_error(after[i], before[i]) > 2**-13
            for i in same
        )

    def _run(self, inputs: Arguments) -> Outputs:
        return self._observe(self._copied(inputs))

    def _observe(self, operands: Operands) -> Outputs:
        return self._calling(observe, self._backend, self._function, operands, self._mode)

    def _calling(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """Make a call on the backend, with the random numbers that the reference got."""
        self._begin_step()
        with same_draws(self._backend) if self._computation.draws else nullcontext():
            return function(*arguments)

    def _copied(self, inputs: Arguments) -> Operands:
        """Copy the inputs, since the function may write to them and NumPy has yet to see them."""
        host = inputs if self._computation.tf32_probe else copies(inputs)
        return Operands(self._backend, host, convention=self._convention)

    def _refilled(self, used: Operands | None, inputs: Arguments) -> Operands | None:
        """Refill the last call's arrays with new values, to expose a port that keeps its result."""
        if not used or not self._kernel.port or self._backend.immutable_arrays:
            return None
        if self._mode != RESIDENT or list(map(_layout, used.host)) != list(map(_layout, inputs)):
            return None
        fresh = self._copied(inputs)
        with suppress(TypeError, RuntimeError):  # the library has no assignment, or not to overlaps
            placed = (each.arrays_among(each.placed(RESIDENT)) for each in (used, fresh))
            for old, new in zip(*placed, strict=True):
                old[...] = new
            return used
        return None


def _with_ten_bits(array: Array) -> Array:
    if array.dtype != np.float32:
        return array
    return np.asarray(array.view(np.uint32) & _TF32_BITS).view(np.float32)


def _layout(value: object) -> object:
    return (value.shape, value.dtype) if isinstance(value, np.ndarray) else value
