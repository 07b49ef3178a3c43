"""Map a right answer that differs from NumPy's in order or in sign onto NumPy's.

NumPy's other right answers show what is free. Only that is undone, so a wrong order stays wrong.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels.model import Array, Arrays
from arraybench.worker.validation.free_choices import ORDERS, FreeChoices

# A smaller change, relative to the largest value, comes from the order of a sum.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class _Groups:
    """The runs of positions along one axis within which a result's values can change places."""

    axis: int
    # With that axis last, and flattened: each position's group, and whether its value is free.
    numbers: Array
    free: Array
    # Some values give way to ones that the result does not hold, as at the end of a slice.
    is_open: bool

    def flat(self, array: Array) -> Array:
        return np.moveaxis(array, self.axis, -1).reshape(-1)

    def aligned(self, output: Array, right: Array) -> Array:
        """Put the free values of each group in the order that they have in `right`."""
        moved, at = np.moveaxis(output, self.axis, -1).copy(), np.flatnonzero(self.free)
        ours, theirs = (np.lexsort((self.flat(a)[at], self.numbers[at])) for a in (output, right))
        moved.reshape(-1)[at[theirs]] = self.flat(output)[at[ours]]
        return np.moveaxis(moved, -1, self.axis)


class OtherAnswers:
    """What is free in the results of one call, learned from more calls when it is first needed."""

    def __init__(self, function: Function, run: Callable[[], Arrays], right: Arrays) -> None:
        """`run` makes the call of `function` whose results are `right`."""
        self._choices, self._right = FreeChoices(function, run), right

    def aligned(self, outputs: Arrays) -> Arrays:
        """Undo the differences from NumPy's results that its own other answers have too."""
        if len(outputs) != len(self._right) or not any(self._freedom):
            return outputs
        return tuple(map(self._in_order, self._with_signs(outputs), range(len(outputs))))

    def is_undecided(self, output: Array, position: int) -> bool:
        """Tell whether an output differs only where a free choice changes values beyond tracing."""
        right, others = self._right[position], self._others(position)
        if not others or output.shape != right.shape:
            return False
        untraced = _varies(right, others) & (self._codes[position] == 0)
        groups = self._groups[position]
        if groups and groups.free.any() and _has_repeats(groups, right):
            # Equal values hide some of the places that are free.
            return bool(np.array_equal(np.sort(output, groups.axis), np.sort(right, groups.axis)))
        if groups:
            shape = np.moveaxis(right, groups.axis, -1).shape
            untraced &= ~np.moveaxis(groups.free.reshape(shape), -1, groups.axis)
        if not untraced.any() or (_varies(right, [output], 1e-3) & ~untraced).any():
            return False
        # If indices can be steered to another right answer, the failure to reach this one is proof.
        other = next(each for each in others if _varies(right, [each]).any())
        return not (right.dtype.kind in "iu" and self._can_reach(other, position))

    @cached_property
    def _freedom(self) -> tuple[bool, int]:
        self._runs([()])
        return self._choices.has_orders, self._choices.vectors

    @cached_property
    def _reordered(self) -> list[Arrays]:
        return self._runs((order,) for order in ORDERS * self._freedom[0])

    @cached_property
    def _flipped(self) -> list[Arrays]:
        return self._runs((None, None, False, bit) for bit in range(self._freedom[1].bit_length()))

    def _runs(self, choices: Iterable[tuple[Any, ...]]) -> list[Arrays]:
        """Make a call for each choice. None counts if one fails, or gives other shapes."""
        try:
            runs = [self._choices.run(*each) for each in choices]
        except Exception:  # the function relies on NumPy's own choice
            return []
        shapes = [each.shape for each in self._right]
        return runs if all([each.shape for each in run] == shapes for run in runs) else []

    def _others(self, position: int) -> list[Array]:
        return [run[position] for run in (*self._reordered, *self._flipped)]

    @cached_property
    def _codes(self) -> list[Array]:
        """Number each value by the vector whose sign it has, or 0 if it has none."""
        codes = []
        for position, right in enumerate(self._right):
            code = np.zeros(right.shape, np.int64)
            flipped = [run[position] for run in self._flipped]
            if right.dtype.kind in "fc" and flipped:
                for bit, other in enumerate(flipped):
                    code |= (np.abs(other + right) < np.abs(other - right)) << bit
                code *= ~_varies(np.abs(right), list(map(np.abs, flipped)))
            codes.append(code)
        return codes

    def _with_signs(self, outputs: Arrays) -> Arrays:
        """Give each vector NumPy's sign, in all outputs at once, since U and V must agree."""
        if not self._flipped:
            return outputs
        length, agreements = 2 ** len(self._flipped), {}
        for i, (output, right) in enumerate(zip(outputs, self._right, strict=True)):
            if output.shape == right.shape and self._codes[i].any():
                products = np.nan_to_num(output.conj() * right).reshape(-1)
                sums = [
                    np.bincount(self._codes[i].flat, p, length)
                    for p in (products.real, products.imag)
                ]
                agreements[i] = sums[0] + 1j * sums[1]
        signed = list(outputs)
        for i, own in agreements.items():
            # A complex vector is free in its phase, which its partner has conjugated.
            is_complex = outputs[i].dtype.kind == "c"
            turns = np.angle(own if is_complex else sum(agreements.values()).real)
            factors = np.exp(1j * turns) if is_complex else np.where(turns, -1, 1)
            factors[0] = 1
            signed[i] = (outputs[i] * factors[self._codes[i]]).astype(outputs[i].dtype)
        return tuple(signed)

    @cached_property
    def _groups(self) -> list[_Groups | None]:
        return [
            _groups_of(right, [run[position] for run in self._reordered])
            for position, right in enumerate(self._right)
        ]

    def _in_order(self, output: Array, position: int) -> Array:
        right, groups = self._right[position], self._groups[position]
        if groups is None or output.shape != right.shape:
            return output
        aligned = groups.aligned(output, right)
        if not groups.is_open or output.dtype.kind not in "iu" or np.array_equal(aligned, right):
            return aligned
        return right if self._can_reach(output, position) else aligned

    def _can_reach(self, output: Array, position: int) -> bool:
        """Tell whether NumPy returns these indices if it prefers them among ties.

        A slice through a group of ties, as in the ten smallest, can hold any of its members.
        """
        for last in (False, True):
            runs = self._runs((order, output, last) for order in ORDERS)
            steered, *others = [run[position] for run in runs] or [self._right[position]]
            groups = _groups_of(steered, others)
            if np.array_equal(groups.aligned(output, steered) if groups else output, steered):
                return True
        return False


def _groups_of(right: Array, others: list[Array]) -> _Groups | None:
    """Find the axis and the groups within which the other answers rearrange NumPy's."""
    varies = _varies(right, others)
    if not right.ndim or not varies.any() or right.dtype.kind == "c":
        return None
    changes = [_hashed(other) - _hashed(right) for other in others]
    found = []
    for axis in range(right.ndim):
        along = [np.moveaxis(each, axis, -1) for each in changes]
        # A group starts where every answer has the same set of values before it, or from it on.
        sums = [(np.cumsum(each, -1) - each, each.sum(-1, keepdims=True)) for each in along]
        starts = np.all([before == 0 for before, _ in sums], 0)
        starts |= np.all([before == total for before, total in sums], 0)
        bounds, numbers = np.flatnonzero(starts), np.cumsum(starts) - 1
        keeps = np.all([np.add.reduceat(each.reshape(-1), bounds) == 0 for each in along], 0)
        free = keeps[numbers] & np.moveaxis(varies, axis, -1).reshape(-1)
        found.append(_Groups(axis, numbers, free, free.sum() < varies.sum()))
    return max(found, key=lambda each: (each.free.sum(), each.numbers[-1]))


def _hashed(array: Array) -> Array:
    """Scramble each value's bits, so that equal sums mean equal sets of values."""
    bits = (array.astype(np.float64) + 0.0).view(np.uint64)
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits


@np.errstate(all="ignore")
def _varies(right: Array, others: list[Array], rounding: float = _ROUNDING) -> Array:
    """Mark the values that differ in any of the other answers."""
    is_exact = right.dtype.kind not in "fc"
    limit = 0.0 if is_exact else rounding * np.abs(right[np.isfinite(right)]).max(initial=0.0)
    differences = (each != right if is_exact else np.abs(each - right) > limit for each in others)
    return np.logical_or.reduce([np.zeros(right.shape, bool), *differences])  # type: ignore[no-any-return]


def _has_repeats(groups: _Groups, right: Array) -> bool:
    ordered = np.sort(np.moveaxis(right, groups.axis, -1))
    return bool((ordered[..., 1:] == ordered[..., :-1]).any())
