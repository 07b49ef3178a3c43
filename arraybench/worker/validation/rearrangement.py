"""Find the groups of positions among which a result's values change places, and undo that."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from arraybench.kernels.model import Array

# A smaller change, relative to the largest value, comes from the order of a sum.
_ROUNDING = 1e-6
# Values within rounding of each other can be taken for one another, in up to this share of places.
_MISMATCHED = 0.02


@dataclass(frozen=True)
class Groups:
    """The groups of one result. Each lies along `axis`."""

    axis: int
    # The flat positions whose values stay within a group, and the number of that group.
    positions: Array
    numbers: Array
    # Some values give way to ones that the result does not hold, as at the end of a slice.
    is_open: bool

    def aligned(self, output: Array, right: Array) -> Array:
        """Put the values of each group in the order that they have in `right`."""
        at, moved = self.positions, output.copy()
        ours, theirs = (np.lexsort((each.flat[at], self.numbers)) for each in (output, right))
        moved.flat[at[theirs]] = output.flat[at[ours]]
        return moved


def groups_of(right: Array, others: list[Array]) -> Groups | None:
    """Find the groups within which other right answers rearrange NumPy's, if they differ."""
    moved = varies(right, others)
    if not right.ndim or not moved.any() or right.dtype.kind == "c":
        return None
    hashes = [_hashed(each) for each in (right, *others)]
    found = [(axis, *_runs_along(axis, hashes, moved)) for axis in range(right.ndim)]
    axis, positions, runs = max(found, key=lambda each: (each[1].size, each[2].max(initial=0)))
    numbers = _connected(
        [each.flat[positions] + _hashed(runs + 0.5) * np.uint64(3) for each in hashes]
    )
    return Groups(axis, positions, numbers, positions.size < moved.sum())


def moved_together(answers: list[list[Array]], axes: list[int]) -> bool:
    """Tell whether an answer keeps side by side the values that every right answer does.

    Each list is of one result: the answer in NumPy's own values, NumPy's, and its others. An index
    must stay with its distance, and a row that is moved must stay whole.
    """
    hashes = [list(map(_hashed, each)) for each in answers]
    pairs = [(a, b) for a, b in permutations(hashes, 2) if b[0].shape[: a[0].ndim] == a[0].shape]
    for own, axis in zip(hashes, axes, strict=True):
        across = (other for other in range(own[0].ndim) if other != axis)
        pairs += [(own, [np.roll(each, 1, other) for each in own]) for other in across]
    for first, second in pairs:
        given, right, *others = (_paired(a, b) for a, b in zip(first, second, strict=False))
        if all(each.sum() == right.sum() for each in others):
            moved = given[given != right]
            if np.isin(moved, right, invert=True).sum() > _MISMATCHED * moved.size:
                return False
    return True


def _paired(first: Array, second: Array) -> Array:
    both = first.reshape(first.shape + (1,) * (second.ndim - first.ndim)) * np.uint64(3) + second
    return _scrambled(both)


def _runs_along(axis: int, hashes: list[Array], moved: Array) -> tuple[Array, Array]:
    """Return the moved positions in runs that keep their set of values, and the run of each."""
    changes = [np.moveaxis(each - hashes[0], axis, -1) for each in hashes[1:]]
    # A run starts where every answer has the same values before it, or from it on.
    sums = [(np.cumsum(each, -1) - each, each.sum(-1, keepdims=True)) for each in changes]
    starts = np.all([before == 0 for before, _ in sums], 0)
    starts |= np.all([before == total for before, total in sums], 0)
    bounds, runs = np.flatnonzero(starts), np.cumsum(starts) - 1
    keeps = np.all([np.add.reduceat(each.reshape(-1), bounds) == 0 for each in changes], 0)
    positions = np.moveaxis(np.arange(moved.size).reshape(moved.shape), axis, -1).reshape(-1)
    is_free = keeps[runs] & moved.flat[positions]
    return positions[is_free], runs[is_free]


def _connected(hashes: list[Array]) -> Array:
    """Give one number to the positions that values move between. Ranks have many in a run."""
    from scipy.sparse import coo_array, csgraph  # here, since few workers need it

    count, sources, targets = len(hashes[0]), [], []
    for other in hashes[1:]:
        at = np.flatnonzero(other != hashes[0])
        sources.append(at[np.argsort(hashes[0][at])])
        targets.append(at[np.argsort(other[at])])
    moves = np.concatenate(sources), np.concatenate(targets)
    graph = coo_array((np.ones(len(moves[0]), bool), moves), shape=(count + 1, count + 1))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1][:count])


def _hashed(array: Array) -> Array:
    """Scramble each value's bits, so that equal sums mean equal sets of values."""
    return _scrambled((array.astype(np.float64) + 0.0).view(np.uint64))


def _scrambled(bits: Array) -> Array:
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits


@np.errstate(all="ignore")
def varies(right: Array, others: list[Array], rounding: float = _ROUNDING) -> Array:
    """Mark the values that differ in any of the other answers."""
    is_exact = right.dtype.kind not in "fc"
    limit = 0.0 if is_exact else rounding * np.abs(right[np.isfinite(right)]).max(initial=0.0)
    found = np.zeros(right.shape, bool)
    for other in others:
        found |= other != right if is_exact else np.abs(other - right) > limit
    return found
