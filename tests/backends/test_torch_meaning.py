"""NumPy's meaning on PyTorch, where tensors or PyTorch's NumPy layer differ from it."""

import operator

import numpy as np
import pytest
from same import assert_same

from arraybench.adapter.base import Unsupported

X = np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
M = np.arange(16.0).reshape(4, 4) % 7
SCALAR_TYPES = [np.dtype(code).type for code in "?bhilBHILefdFD"]
OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "ge", "eq", "ne")


@pytest.fixture(
    scope="module", params=["torch-cpu", pytest.param("torch-gpu", marks=pytest.mark.gpu)]
)
def backend(opened, request):
    return opened(request.param)


@pytest.mark.parametrize("kind", SCALAR_TYPES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_numpy_scalar_promotes_as_in_numpy_on_either_side(backend, kind, dtype):
    scalar, is_complex = kind(2), issubclass(kind, np.complexfloating)
    operations = [getattr(operator, name) for name in OPERATORS[: 4 if is_complex else None]]

    def function(x):
        results = [(f(x, scalar), f(scalar, x), f(x[1], scalar)) for f in operations]
        others = np.where(x > 2, x, scalar), np.full(2, scalar), np.array([scalar, scalar])
        return results, others, [] if is_complex else np.clip(x, scalar, None)

    assert_same(backend, function, X.astype(dtype))


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.int64])
def test_a_numpy_integer_serves_as_a_count_or_an_index(backend, kind):
    two = kind(2)

    def function(x):
        made = np.zeros(two), np.eye(two), np.tile(x, two), np.repeat(x, two), np.split(x, two)
        return made, x[two], x[:two], x[::two], np.take(x, two), x.reshape(two, -1).sum(two - 1)

    assert_same(backend, function, X)


@pytest.mark.parametrize(
    "indices",
    [
        lambda m: np.triu_indices(4, 1),
        lambda m: np.tril_indices(np.int64(4), -1, 3),
        lambda m: np.triu_indices_from(m),
        lambda m: np.tril_indices_from(m),
        lambda m: np.diag_indices(4),
        lambda m: np.diag_indices_from(m),
        lambda m: np.mask_indices(4, np.triu, 1),
        lambda m: np.nonzero(m > 3),
        lambda m: np.where(m > 3),
        lambda m: np.ix_([0, 2], [1, 3]),
        lambda m: np.indices((2, 3), sparse=True),
        lambda m: np.ogrid[:2, 1:4],
        lambda m: np.unravel_index(np.argmax(m), m.shape),
        lambda m: np.unravel_index(np.array([1, 6]), m.shape, order="F"),
        lambda m: divmod(np.ravel_multi_index(([1, 2], [3, 0]), m.shape), 4),
    ],
)
def test_a_tuple_of_indices_reads_and_writes(backend, indices):
    def function(m):
        index = indices(m)
        before = m[index]
        m[index] = -1
        return before, m, index

    assert_same(backend, function, M)


def swaps_elements(x, m):
    first = x[0]
    x[0] = x[1]
    x[1] = first
    total = m[0, 0]
    total += 5
    earlier = total
    total *= 2
    seen = list(x)
    x[:] = 0
    return m, earlier, total, seen


def updates_an_array_of_no_dimensions(x, m):
    count, cell = np.zeros(()), x[2, ...]
    alias = count
    count += 1
    cell += 1
    return alias, x


def reads_a_reversed_view_after_a_write(x, m):
    back, corner = x[::-1], np.flip(m).T[1:]
    x[0] = -1
    m += 1
    return back * 2, corner


def writes_through_reversed_views(x, m):
    x[6:1:-2] = x[:3]
    x[::-1][::-1][:2] += 10
    np.cumsum(x[::-1], out=x[::-1])
    np.fill_diagonal(np.fliplr(m), 9)
    np.rot90(m)[0].fill(7)
    m[::-1][1].sort()
    m[[0, 2], ::-1] += x[:4]
    return x, m, m[::-2, [1, 0]], x[1:5:-1]


def writes_to_copies(x, m):
    for copy in (x.flatten(), x[::2].ravel(), m.T.ravel(), x[::-1].ravel()):
        copy[0] = -1
    rows = m.T.copy()
    rows.reshape(-1)[1] = -2
    return x, m, rows


def writes_to_other_views(x, m):
    diagonal = np.diag(m)
    m.T.flat[1::5] = -3
    x[::2].flat[1] = -4
    m *= 2
    return x, m, diagonal


def overlaps(x, m):
    x[1:] = x[:-1]
    x[2:] += x[:-2]
    m[:] = m.T
    m -= m[0]
    np.copyto(m[1:], m[:-1])
    x[np.argsort(x, kind="stable")] = x
    return x, m


def scatters(x, m):
    rows = np.array([0, -1, 0, 2])
    np.add.at(x, rows, 1)
    np.maximum.at(m, rows, x[:4])
    np.subtract.at(m.T, (rows, rows[::-1]), x[4:])
    np.multiply.at(m, (slice(1, 3), [1, 1]), 2)
    return x, m


def meets_the_layers_faults(x, m):
    quantiles = np.median(x), np.percentile(x, 30), np.quantile(m, [0.1, 0.5]), np.median(m, 0)
    products = np.dot(m.reshape(2, 4, 2), m.reshape(2, 2, 4)), np.outer(m, x)
    return quantiles, products, 1 - (x > 2), np.cbrt(-x), np.square(x.astype(int))


@pytest.mark.parametrize(
    "function",
    [
        *(swaps_elements, updates_an_array_of_no_dimensions, reads_a_reversed_view_after_a_write),
        *(writes_through_reversed_views, writes_to_copies, writes_to_other_views, overlaps),
        *(scatters, meets_the_layers_faults),
    ],
)
def test_views_copies_and_updates_mean_what_they_do_in_numpy(backend, function):
    assert_same(backend, function, X, M)


def writes_to_a_merged_reversal(m):
    m[::-1].reshape(-1)[0] = 1


def writes_without_reporting(m):
    back = m[::-1]
    back.real = 0


def updates_a_large_reversal(m):
    large = np.zeros(2**15)
    back = large[::-1]
    for i in range(40):
        back[i] = i


@pytest.mark.parametrize(
    "function", [writes_to_a_merged_reversal, writes_without_reporting, updates_a_large_reversal]
)
def test_a_write_that_cannot_be_passed_on_is_refused(backend, function):
    with pytest.raises(Unsupported, match="is a copy in PyTorch"):
        backend.compile("mine", function, "float64")(backend.upload(M.copy()))


def test_a_reversal_whose_source_is_gone_is_a_plain_array(backend):
    def function(x):
        back = np.arange(2.0**15)[::-1]
        for i in range(40):
            back[i] = x[0]
        return back

    assert_same(backend, function, X)
