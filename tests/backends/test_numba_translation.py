"""Numba runs what it would refuse with NumPy's results, and lists the lines marked `# edit`."""

import inspect
import linecache

import numpy as np
import pytest
from same import leaves

SLOW = pytest.mark.slow


def arguments_of(function):
    rng = np.random.default_rng(0)
    holes = rng.random((3, 4))
    holes[1, 2] = np.nan
    known = {
        "v": rng.random(4),
        "m": rng.random((3, 4)),
        "cube": rng.random((2, 3, 4)),
        "stack": rng.random((2, 9, 9)),
        "single": rng.random((3, 4), np.float32),
        "long": rng.random((2**21, 1), np.float32),
        "small": rng.integers(0, 100, (3, 4), np.int8),
        "complexes": rng.random((3, 4)) * (1 + 2j),
        "holes": holes,
        "i": np.array([2, 0, 2]),
        "axis": -1,
    }
    return tuple(known[name] for name in inspect.signature(function).parameters)


def marked_lines(function):
    lines, first = inspect.getsourcelines(function)
    return [first + k for k, line in enumerate(lines) if line.rstrip().endswith("# edit")]


def common_reductions(m, holes, long):
    centred = m - m.mean(axis=-1, keepdims=True)  # edit
    spread = np.std(m, 0, ddof=1)  # edit
    highest = holes.max(axis=0)  # edit
    # A running sum in float32 would be off in the third digit.
    accurate = long.mean(axis=0)  # edit
    return centred, spread, highest, accurate, m.sum()


def common_updates(m, v, i):
    m[m > 0.5] *= 2  # edit
    np.add.at(v, i, 1.0)  # edit
    np.multiply(v, v, out=v)  # edit
    table = np.ndarray([4, 3], dtype=float)  # edit
    rows, columns = np.mgrid[0:2, 0:3]  # edit
    pairs = np.subtract.outer(v, i)  # edit
    return table.shape, rows, columns, pairs


def reductions(cube, m, small, complexes, v, axis):
    a = cube.mean(axis=(0, -1), keepdims=True), np.min(m.T, 1), np.max(m, axis=axis)  # edit
    b = small.prod(axis=1), small.min(0), (small > 50).any(axis=1), small.mean(0)  # edit
    c = np.var(complexes, axis=0), v.std(ddof=1), np.ptp(m, axis=0)  # edit
    d = np.add.reduce(small, None, np.int8), np.maximum.accumulate(m, axis=1)  # edit
    e = np.linalg.norm(m, axis=1), np.linalg.norm(m, 1, axis=0, keepdims=True)  # edit
    f = np.average(m, axis=1, weights=v), np.average(m, axis=0), np.cumprod(m, axis=0)  # edit
    return a, b, c, d, e, f


def reductions_that_skip_nan(holes):
    return np.nanmean(holes, axis=1), np.nanstd(holes, axis=0), np.nanmax(holes, 0)  # edit


def along_an_axis(m, i):
    a = np.roll(m, (1, -6), (0, 1)), np.repeat(m, i, axis=0), np.diff(m, axis=0)  # edit
    b = np.gradient(m, 0.5), np.median(m, axis=0)  # edit
    return a, b


def indexing(cube, m, v, i):
    a = cube[cube[:, :, 0] > 0.5], cube[1:, m > 0.5], m[:, [0, 2]]  # edit
    cube[..., m > 0.5] = 3  # edit
    m[m > 0.8], v[0] = 1, 2  # edit
    np.maximum.at(m, (i, i), v[:3])  # edit
    np.add.at(m, i, m)  # edit
    return a


def products(cube, stack, m, single, small, v):
    a = small @ small.T, single @ v  # edit
    b = cube @ m.T, stack @ stack[:1], np.tensordot(cube, m, 2)  # edit
    c = np.einsum("ij,kj->ik", m, single), np.einsum("...ij,...ij", cube, m)  # edit
    return a, b, c


def new_arrays(m, v, i):
    a = np.mgrid[0:1:3j, 0:4], np.ogrid[:2, :3], np.meshgrid(v, i)  # edit
    b = np.linspace(0, 1, 4, endpoint=False, dtype=np.float32), np.eye(2, dtype=int)  # edit
    c = np.hstack([m, m]), np.array([v * k for k in range(3)]), np.r_[0, v]  # edit
    d = np.pad(m, 1), np.pad(v, (5, 6), mode="reflect"), np.tile(v, (2, 2))  # edit
    return a, b, c, d


def sequences_as_arrays(v, i, single):
    a = np.concatenate(([1], np.diff(i))), np.concatenate([single[0], [0.5, 2]])  # edit
    b = np.hstack((0, v, [2.0])), np.vstack([v, (1, 2, 3, 4)])  # edit
    c = np.bitwise_and((1, 0, 3), i), i * [1, 2, 3], i - (0.5, 1.5, 2.5)  # edit
    d = i == (2, 1, 2), i > [3, 0, 1]  # edit
    return a, b, c, d


def keywords(m, v, single, small, holes):
    np.sqrt(m, out=single)  # edit
    np.divide(m, small, out=holes, where=small > 50)  # edit
    np.mean(m, axis=0, out=v)  # edit
    a = np.multiply(small, small, dtype=np.float64), small.astype(float)  # edit
    b = np.clip(v[0], 0, 0.5), m.round(2)  # edit
    with np.errstate(divide="ignore"):  # edit
        c = sum(each for each in v)  # edit
    return a, b, c


def counting(m, single):
    return np.histogram(m, 5, weights=single)  # edit


def for_each_lane_or_matrix(m, stack):
    a = np.apply_along_axis(lambda lane: lane * lane[0], 0, m), np.linalg.det(stack)  # edit
    b = m.max(initial=2.0), np.linalg.norm(m, "fro"), m.diagonal(1), m.flatten("F")  # edit
    return a, b, m * [1, 2, 3, 4]  # edit


def views(m, cube):
    merged = m[:, ::2].reshape(-1)  # edit
    merged[1:3] = 7
    copied = m[:, :3].reshape(9)  # edit
    copied[0] = 8
    np.flip(m, 1)[0, 0] = 9  # edit
    cube.swapaxes(0, 2)[0, 1, 1] = 10  # edit
    flat = m + 1
    flat.shape = 12  # edit
    return merged, copied, flat, m.T.reshape(-1) + 1  # edit


def overlaps(m, v):
    v[1:] += v[:-1]  # edit
    first = m[0]
    m -= first  # edit
    np.add(v[1:], v[:-1], v[1:])  # edit
    m[1] += m[2]
    m[1] /= m[1, 0]
    v[:2] += v[2:]


@pytest.mark.parametrize(
    "function",
    [
        common_reductions,
        common_updates,
        *(
            pytest.param(each, marks=SLOW)
            for each in (
                *(reductions, reductions_that_skip_nan, along_an_axis, indexing, products),
                *(new_arrays, keywords, counting, for_each_lane_or_matrix, views, overlaps),
                sequences_as_arrays,
            )
        ),
    ],
)
def test_results_and_arguments_are_numpys_and_the_marked_lines_are_edits(opened, function):
    backend, given, expected = opened("numba"), arguments_of(function), arguments_of(function)
    compiled = backend.compile("mine", function, "float64")
    outputs = backend.restore_dtypes(compiled, given, compiled(*given))
    pairs = zip(leaves([outputs, given]), leaves([function(*expected), expected]), strict=True)
    for position, (found, wanted) in enumerate(pairs):
        if wanted is not None:
            # Numba returns a small integer as Python's.
            found = wanted.dtype.type(found) if isinstance(wanted, np.integer) else found
            rtol = 1e-6 if np.asarray(wanted).dtype == np.float32 else 1e-12
            np.testing.assert_allclose(found, wanted, rtol, strict=True, err_msg=str(position))
    edits = backend.edits(compiled, given)
    assert [edit.place for edit in edits] == [(__file__, k) for k in marked_lines(function)]
    for edit in edits:
        assert edit.cause.startswith("Numba")
        assert edit.replacement.splitlines()[0] not in linecache.getline(*edit.place)
