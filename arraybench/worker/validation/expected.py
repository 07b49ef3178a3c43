"""Describe what a backend should return. Anything costly is found out only about a suspect."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from arraybench.kernels.model import Arguments, Array, Arrays, Computation, Kernel
from arraybench.user.flattening import unflatten
from arraybench.user.nested import PYTHON_NUMBERS
from arraybench.worker.calls import copies
from arraybench.worker.results import changed_in, name_of, results_of
from arraybench.worker.validation.other_answers import OtherAnswers
from arraybench.worker.validation.reference import (
    as_arrays,
    by_numpy,
    call_numpy,
    in_float64,
    make_inputs,
)
from arraybench.worker.validation.relative_error import relative_error
from arraybench.worker.validation.rounding import computed_in_float32, nudged


class Noise(NamedTuple):
    """How far rounding moves one of NumPy's own results, and how many of its values."""

    error: float = 0.0
    values: float = 0.0


class Outline:
    """What holds for a kernel's results at every size, as NumPy gives them at the odd size."""

    def __init__(self, kernel: Kernel, dtype: str) -> None:
        self._computation, self._dtype = kernel.computation, dtype
        # None for a Python number. Both lists are empty if the dtype is declared.
        self.dtypes: list[str | None] = []
        # The names of the last results, which are parts of the arguments.
        self.changed: list[str] = []
        if self._computation.output_dtype:
            return
        if self._computation.outline:
            self.dtypes, self.changed = self._computation.outline
            return
        arguments = unflatten(copies(self._inputs()))
        returned = call_numpy(self._computation, arguments)
        self.dtypes, self.changed = outline_of(self._computation, returned, arguments)
        if kernel.is_variant:
            own = map(_dtype_of, by_numpy(as_reference(kernel), self._inputs()))
            self.dtypes[:] = [_wider(each, next(own, None)) for each in self.dtypes]

    def _inputs(self) -> Arguments:
        return make_inputs(self._computation, self._dtype, self._computation.odd_size, seed=1)

    def changed_name(self, position: int, count: int) -> str | None:
        """Return the name of a result if it is a changed argument, and None if it is returned."""
        first = len(self.dtypes) - len(self.changed)
        is_known = count == len(self.dtypes) and position >= first
        return self.changed[position - first] if is_known else None

    def is_in_float32(self, position: int) -> bool:
        """Tell whether the function computes a result in float32, whatever dtype it gives it."""
        return not self._computation.well_conditioned and any(self._in_float32[position:][:1])

    @cached_property
    def _in_float32(self) -> list[bool]:
        return computed_in_float32(self._computation, self._inputs())


@dataclass
class Expected:
    """What a backend should return for `inputs`."""

    kernel: Kernel
    # The precision of the inputs: a row of `DTYPES`.
    dtype: str
    inputs: Arguments
    arrays: Arrays
    outline: Outline

    def __post_init__(self) -> None:
        self.computation = self.kernel.computation
        run = partial(in_float64, self.computation, self.inputs)
        self.answers = OtherAnswers(self.computation.reference, run, self.arrays)
        self._noise: dict[bool, list[Noise]] = {}

    def noise(self, position: int, in_float32: bool) -> Noise:
        """Measure how far NumPy's own result strays in this dtype, as the inputs' last bits change.

        No library can be held to less. A variant's formula brings rounding of its own.
        """
        if self.computation.well_conditioned:
            return Noise()
        if in_float32 not in self._noise:
            found = self._own_noise(in_float32)
            if self.kernel.is_variant:
                variant = replace(self.kernel, computation=as_reference(self.kernel))
                arrays = in_float64(variant.computation, self.inputs)
                own = replace(self, kernel=variant, arrays=arrays)._own_noise(in_float32)
                found[: len(own)] = map(max, found, own)
            self._noise[in_float32] = found
        return self._noise[in_float32][position]

    def _own_noise(self, in_float32: bool) -> list[Noise]:
        computation, right = self.computation, self.arrays
        noise = [Noise()] * len(right)
        for inputs in nudged(self.inputs, in_float32):
            try:
                outputs = self.answers.aligned(as_arrays(by_numpy(computation, inputs)))
            except Exception:  # it insists on exact inputs, such as a symmetric matrix
                continue
            if len(outputs) != len(noise):
                return [Noise(math.inf, math.inf)] * len(noise)
            noise = [
                Noise(max(was.error, relative_error(a, b)), max(was.values, count_unequal(a, b)))
                for was, a, b in zip(noise, outputs, right, strict=True)
            ]
        return noise

    @cached_property
    def dtypes(self) -> list[str | None]:
        """List the dtypes of NumPy's results. Their number can depend on the size."""
        if self.computation.output_dtype or len(self.outline.dtypes) == len(self.arrays):
            return self.outline.dtypes
        return list(map(_dtype_of, by_numpy(self.computation, self.inputs)))

    def is_numpys_own(self, outputs: Arrays, position: int) -> bool:
        """Tell whether whole numbers are what NumPy gives in this dtype, or as right as those."""
        if self.computation.well_conditioned or self.dtype == "float64":
            return False
        own, answers = self._in_own_dtype
        return len(own) == len(outputs) and (
            np.array_equal(outputs[position], own[position])
            or np.array_equal(answers.aligned(outputs)[position], own[position])
        )

    @cached_property
    def _in_own_dtype(self) -> tuple[Arrays, OtherAnswers]:
        def run() -> Arrays:
            return as_arrays(by_numpy(self.computation, self.inputs))

        return (own := run()), OtherAnswers(self.computation.reference, run, own)

    def is_as_it_was(self, output: Array, position: int) -> bool:
        """Tell whether a result is still the argument that NumPy's call has changed."""
        if not (name := self.outline.changed_name(position, len(self.arrays))):
            return False
        before = self._before.get(name)
        if before is None or not np.array_equal(output, before):
            return False
        return not np.array_equal(self._in_own_dtype[0][position], before)

    @cached_property
    def _before(self) -> dict[str, Any]:
        arguments, function = unflatten(self.inputs), self.computation.reference
        found = changed_in(self.computation, arguments)
        return {name_of(path, function, arguments): value for path, value in found}


def as_reference(kernel: Kernel) -> Computation:
    """Return a variant's computation with that variant in the place of the reference."""
    return replace(kernel.computation, reference=kernel.function)


def count_unequal(output: Array, right: Array) -> float:
    """Count the values that differ. It is infinite if the shapes do."""
    return int(np.count_nonzero(output != right)) if output.shape == right.shape else math.inf


def outline_of(
    computation: Computation, returned: Any, arguments: Arguments
) -> tuple[list[str | None], list[str]]:
    """Return the dtype of each of a call's results, and the names of the changed arguments."""
    paths = (path for path, _ in changed_in(computation, arguments))
    changed = [name_of(path, computation.reference, arguments) for path in paths]
    return list(map(_dtype_of, results_of(computation, returned, arguments))), changed


def _dtype_of(result: Any) -> str | None:
    return None if type(result) in PYTHON_NUMBERS else np.asarray(result).dtype.name


def _wider(first: str | None, own: str | None) -> str | None:
    """Let a variant keep a dtype that is wider than the first's, as `cdist` has."""
    is_wider = first and own and np.dtype(first).kind == np.dtype(own).kind
    return np.result_type(first, own).name if is_wider else first
