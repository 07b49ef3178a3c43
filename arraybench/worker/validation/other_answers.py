"""Map a right answer that differs from NumPy's in order or in sign onto NumPy's.

NumPy's other right answers show what is free. Only that is undone, so a wrong order stays wrong.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels.model import Array, Arrays
from arraybench.worker.validation.free_choices import ORDERS, ROTATED, Choice, FreeChoices
from arraybench.worker.validation.rearrangement import Groups, groups_of, moved_together, varies

# Values that no free choice touches must be this close, relative to the largest.
_CLOSE = 1e-3


class OtherAnswers:
    """What is free in the results of one call, learned from more calls when it is first needed."""

    def __init__(self, function: Function, run: Callable[[], Arrays], right: Arrays) -> None:
        """`run` makes the call of `function` whose results are `right`."""
        self._choices, self._right = FreeChoices(function, run), right

    def aligned(self, outputs: Arrays) -> Arrays:
        """Undo the differences from NumPy's results that its own other answers have too."""
        if len(outputs) != len(self._right) or not any(self._freedom):
            return outputs
        signed = self._with_signs(outputs)
        if not self._is_consistent(signed):
            return signed
        return tuple(map(self._in_order, signed, range(len(outputs))))

    @property
    def decomposes(self) -> bool:
        """Tell whether the call computes eigenvectors, singular vectors or a QR decomposition."""
        return self._freedom[1] > 0

    def is_undecided(self, output: Array, position: int) -> bool:
        """Tell whether an output differs only where a free choice changes values beyond tracing."""
        right = self._right[position]
        others = [*self._reordered[position], *(run[position] for run in self._flipped)]
        if not others or output.shape != right.shape:
            return False
        untraced = varies(right, others) & (self._codes[position] == 0)
        if groups := self._groups[position]:
            ordered = np.sort(right, groups.axis)
            if groups.positions.size and not np.diff(ordered, axis=groups.axis).all():
                # Equal values hide some of the positions that are free.
                return not varies(ordered, [np.sort(output, groups.axis)]).any()
            untraced.flat[groups.positions] = False
        if not untraced.any() or (varies(right, [output], _CLOSE) & ~untraced).any():
            return False
        # If indices can be steered to another right answer, the failure to reach this one is proof.
        other = next(each for each in others[::-1] if varies(right, [each]).any())
        return not (right.dtype.kind in "iu" and self._can_reach(other, position))

    @cached_property
    def _freedom(self) -> tuple[bool, int]:
        self._runs([Choice()])
        return self._choices.sorts, self._choices.vectors

    @cached_property
    def _flipped(self) -> list[Arrays]:
        return self._runs(Choice(bit=bit) for bit in range(self._freedom[1].bit_length()))

    @cached_property
    def _reordered(self) -> list[list[Array]]:
        return self._in_each_order(Choice())

    @cached_property
    def _groups(self) -> list[Groups | None]:
        return list(map(groups_of, self._right, self._reordered))

    def _in_each_order(self, choice: Choice) -> list[list[Array]]:
        """List the other answers for each result."""
        runs = self._runs(replace(choice, order=order) for order in ORDERS * self._freedom[0])
        sides = (-1, 1) if runs and self._choices.partitions else ()
        with_pivot = self._runs(replace(choice, order=ROTATED, pivot_side=side) for side in sides)
        found = [[run[position] for run in runs] for position in range(len(self._right))]
        for position, answers in enumerate(found):
            # A result that is one side and its pivot, as `argpartition(x, -k)[-k:]` is, is a set.
            moved = (run[position] for run in with_pivot)
            same = [a for a in moved if np.array_equal(np.sort(a, None), np.sort(answers[0], None))]
            answers += same if len(same) == 1 else []
        return found

    def _runs(self, choices: Iterable[Choice]) -> list[Arrays]:
        """Make a call for each choice. None counts if one fails, or gives other shapes."""
        try:
            runs = list(map(self._choices.run, choices))
        except Exception:  # the function relies on NumPy's own choice
            return []
        shapes = [each.shape for each in self._right]
        return runs if all([each.shape for each in run] == shapes for run in runs) else []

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
                code *= ~varies(np.abs(right), list(map(np.abs, flipped)))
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

    def _is_consistent(self, outputs: Arrays) -> bool:
        """Tell whether the outputs that are in another order have all moved in the same way."""
        answers, axes = [], []
        for output, right, groups, others in zip(
            outputs, self._right, self._groups, self._reordered, strict=True
        ):
            if groups and not groups.is_open and output.shape == right.shape:
                answers.append([groups.aligned(right, output), right, *others[: len(ORDERS)]])
                axes.append(groups.axis)
        return moved_together(answers, axes)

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
            answers = self._in_each_order(Choice(preferred=output, prefers_last=last))[position]
            steered, *others = answers or [self._right[position]]
            groups = groups_of(steered, others)
            if np.array_equal(groups.aligned(output, steered) if groups else output, steered):
                return True
        return False
