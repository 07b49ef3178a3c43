"""Make the calls that find out, after a point's timing, whether its result is right."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import Arguments, Array, Arrays, Kernel, is_array
from arraybench.modes import CPU, RESIDENT
from arraybench.results.model import Key, Status
from arraybench.worker.calls import Operands, Outputs, copies, observe, on_arrays
from arraybench.worker.validation import reference, tolerances
from arraybench.worker.validation.reference import Expected, References, make_inputs
from arraybench.worker.validation.relative_error import relative_error
from arraybench.worker.validation.tolerances import ValidationResult, judge_precision, worst

# True float32 products seldom reach this error, and those in TF32 do.
_TF32_SUSPECT_FROM = 1e-6
_TF32_BITS = np.uint32(0xFFFFE000)
# Below this many values, a small result that goes to the host can rival an input in size.
_LARGE_INPUT = 1024


class Validator:
    """Validates one kernel in one dtype and mode, on one backend."""

    def __init__(
        self,
        backend: Backend,
        kernel: Kernel,
        function: Function,
        key: Key,
        stored: References,
        begin_step: Callable[[], None],
    ) -> None:
        """Prepare the checks. `begin_step` precedes each call, since the timeout limits a step."""

        def on_numpy(*arguments: Any) -> Any:
            begin_step()
            return kernel.computation.reference(*arguments)

        self._backend = backend
        self._kernel = kernel
        self._begin_step = begin_step
        self._computation = replace(kernel.computation, reference=on_numpy)
        self._function = function
        self._dtype, self._mode = key.dtype, key.mode
        self._stored = stored
        self._dtypes = reference.output_dtypes(self._computation, key.dtype)
        self._at_odd_size = cache(self._judge_at_odd_size)

    def judge(self, size: int, operands: Operands) -> ValidationResult:
        """Check the result at a size, together with the strict check and the check for TF32."""
        arrays = self._stored.get(self._computation, self._dtype, size, operands.host)
        at_size = self._judge(operands, operands.host, arrays, strict=False)
        if at_size.status is Status.WRONG:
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
                return replace(result, reason=f"at size {size}, {result.reason}", size=size)
        return ValidationResult()

    def _judge(
        self, operands: Operands, inputs: Arguments, arrays: Arrays, strict: bool
    ) -> ValidationResult:
        outputs = self._observe(operands)
        computation = self._computation
        expected = Expected(computation, self._dtype, inputs, arrays, self._dtypes)
        result = tolerances.judge(outputs, expected, type(self._backend), strict)
        # The allowance for noise could excuse TF32. A well-conditioned result has none.
        is_suspect = (result.error or 0.0) > _TF32_SUSPECT_FROM and not computation.well_conditioned
        if is_suspect and self._ignores_low_bits(inputs, result):
            result = replace(tolerances.IN_TF32, error=result.error)
        is_placed = computation.stays_on_device or self._backend.device == CPU
        if is_placed or result.status is Status.WRONG:
            return result
        return worst([result, self._judge_placement(inputs, arrays)])

    def _judge_placement(self, inputs: Arguments, outputs: Arrays) -> ValidationResult:
        """Check that a result on the device was not worked out on the host and sent there."""
        arguments = self._copied(inputs).placed(RESIDENT)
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
        self._begin_step()
        return observe(self._backend, self._function, operands, self._mode)

    def _copied(self, inputs: Arguments) -> Operands:
        """Copy the inputs, since the function may write to them and NumPy has yet to see them."""
        host = inputs if self._computation.tf32_probe else copies(inputs)
        return Operands(self._backend, host, ported=self._kernel.port is not None)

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
