"""A right answer that is not unique is ok, and a wrong order or vector is still wrong."""

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import eigh
from own import measure_own

from arraybench import kernel
from arraybench.results.model import Status


@pytest.fixture
def judge(opened, tmp_path):
    def run(function, port, args="n", size=1000, dtype="float64"):
        function = kernel(function)
        function.on("numpy")(port)
        return measure_own(opened("numpy"), "numpy", tmp_path, function, args, size, dtype)

    return run


def keys(x):
    return (x * 12).astype(np.int64)


def backwards(k):
    """Sort, with ties in the opposite order to a stable sort's."""
    return k.shape[-1] - 1 - np.argsort(k[..., ::-1], kind="stable")


def ranks(order):
    return np.argsort(order, kind="stable")


def swapped(order):
    order[[0, -1]] = order[[-1, 0]]
    return order


@pytest.mark.parametrize(
    ("function", "port", "args"),
    [
        (lambda x: np.argsort(keys(x)), lambda x: backwards(keys(x)), "n"),
        (lambda x: keys(x).argsort()[::-1], lambda x: backwards(keys(x))[::-1], "n"),
        (lambda x: np.argsort(keys(x))[:10], lambda x: backwards(keys(x))[:10], "n"),
        (lambda x: np.argsort(keys(x))[-10:], lambda x: backwards(keys(x))[-10:], "n"),
        (lambda x: x[np.argsort(keys(x))], lambda x: x[backwards(keys(x))], "n"),
        (lambda x: ranks(np.argsort(keys(x))), lambda x: ranks(backwards(keys(x))), "n"),
        (lambda x: np.argsort(keys(x), axis=0), lambda x: backwards(keys(x).T).T, "n,3"),
        (lambda x: np.argpartition(-x, 10)[:10], lambda x: np.argsort(-x)[9::-1], "n"),
        (lambda x: np.argpartition(x, 10), lambda x: np.argsort(x), "n"),
        (lambda x: np.argpartition(x, -3)[:, -3:], lambda x: np.argsort(-x)[:, :3], "n,20"),
        (lambda x: np.argpartition(keys(x), 4)[:, :4], lambda x: backwards(keys(x))[:, :4], "n,20"),
        (lambda x: np.partition(x, 10)[:10], lambda x: np.sort(x)[9::-1], "n"),
    ],
)
def test_another_right_order_is_ok(judge, function, port, args):
    reply = judge(function, port, args)
    assert (reply.status, reply.reason) == (Status.OK, None)


@pytest.mark.parametrize(
    ("function", "port"),
    [
        (lambda x: np.argsort(x), lambda x: np.argsort(-x)),
        (lambda x: np.argsort(x), lambda x: np.argsort(keys(x * 99))),
        (lambda x: np.argsort(keys(x)), lambda x: swapped(backwards(keys(x)))),
        (
            lambda x: np.argsort(keys(x)),
            lambda x: np.argmax(keys(x) == np.sort(keys(x))[:, None], 1),
        ),
        (lambda x: np.argsort(keys(x), kind="stable"), lambda x: backwards(keys(x))),
        (lambda x: np.argsort(keys(x))[:10], lambda x: backwards(keys(x))[30:40]),
        (lambda x: np.argsort(x)[:10], lambda x: np.argsort(x)[9::-1]),
        (lambda x: ranks(np.argsort(keys(x))), lambda x: ranks(swapped(backwards(keys(x))))),
        (lambda x: np.argpartition(x, 10)[:10], lambda x: np.argsort(x)[1:11]),
        (lambda x: np.argpartition(x, 10), lambda x: np.arange(len(x))),
        (lambda x: np.argpartition(x, 0), lambda x: np.roll(np.argsort(x), 1)),
        (lambda x: np.argpartition(x, 10), lambda x: np.argpartition(x, 40)[::-1]),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_wrong_order_is_wrong_with_no_percentage(judge, function, port, dtype):
    reply = judge(function, port, dtype=dtype)
    assert (reply.status, bool(reply.error)) == (Status.WRONG, False)
    assert "%" not in reply.reason
    assert "values; the first, at [" in reply.reason


def test_ties_that_rounding_to_float32_makes_are_ties(judge):
    def order(x):
        return np.argsort(x + 1000)

    assert judge(order, lambda x: backwards(x + 1000), dtype="float32").status is Status.OK


def test_values_that_depend_on_the_order_of_ties_are_not_called_wrong(judge):
    def port(x):
        return np.cumsum(x[backwards(keys(x))])

    reply = judge(lambda x: np.cumsum(x[np.argsort(keys(x))]), port)
    assert reply.status is Status.INACCURATE
    assert 'kind="stable"' in reply.reason


def signs(n):
    return np.where(np.arange(n) % 3, 1, -1).astype(np.float32)


def modes(a):
    return eigh(a + a.T)


def factors(a):
    return np.linalg.svd(a, full_matrices=False)


def projected(a):
    return a @ scipy.linalg.eigh(a.T @ a)[1][:, -3:]


def flipped(u, s, vt):
    return u * signs(len(s)), s, vt * signs(len(s))[:, None]


@pytest.mark.parametrize(
    ("function", "port", "args"),
    [
        (modes, lambda a: (modes(a)[0], modes(a)[1] * signs(len(a))), "n,n"),
        (factors, lambda a: flipped(*factors(a)), "n,4"),
        (projected, lambda a: projected(a) * signs(3), "n,4"),
        (lambda a: np.linalg.qr(a)[0], lambda a: np.linalg.qr(a)[0] * signs(4), "n,4"),
        (lambda a: eigh(a)[1], lambda a: eigh(a)[1] * signs(len(a))[:, None, None], "n,3,3"),
        (lambda a: eigh(a + 1j * a.T)[1], lambda a: eigh(a + 1j * a.T)[1] * 1j, "n,n"),
    ],
)
def test_the_sign_of_a_vector_is_free(judge, function, port, args):
    reply = judge(function, port, args, size=20)
    assert (reply.status, reply.reason) == (Status.OK, None)


@pytest.mark.parametrize(
    ("function", "port", "args"),
    [
        (modes, lambda a: (modes(a)[0], modes(a)[1] * signs(len(a))[:, None]), "n,n"),
        (modes, lambda a: (modes(a)[0], modes(a)[1][:, ::-1]), "n,n"),
        (modes, lambda a: (-modes(a)[0], modes(a)[1]), "n,n"),
        (factors, lambda a: (-factors(a)[0], *factors(a)[1:]), "n,4"),
        (projected, lambda a: np.abs(projected(a)), "n,4"),
        (projected, lambda a: projected(a) * -1.003, "n,4"),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_other_changes_of_sign_are_wrong(judge, function, port, args, dtype):
    assert judge(function, port, args, 20, dtype).status is Status.WRONG


def test_numpy_has_its_own_functions_again_afterwards(judge):
    judge(lambda x: np.argsort(keys(x)), lambda x: backwards(keys(x)))
    assert type(np.ndarray.argsort).__name__ == "method_descriptor"
    assert eigh.__module__.startswith("numpy")
    assert np.linalg.eigh is eigh


@pytest.mark.parametrize(("name", "dtype"), [("jax-cpu", "float64"), ("torch-cpu", "float32")])
def test_a_librarys_own_choices_are_ok(opened, tmp_path, name, dtype):
    def choices(a):
        nearest, middle = np.argpartition(a, 3)[:, :3], np.partition(a, -4, axis=0)
        return np.argsort(keys(a[0])), nearest, middle, np.argpartition(a[0], -5), *modes(a)

    reply = measure_own(opened(name), name, tmp_path, choices, "n,n", 67, dtype)
    assert (reply.status, reply.reason) == (Status.OK, None)


def nearest(a, turn=1):
    indices = np.argpartition(a, 4)[:, :4]
    return indices[:, ::turn], np.take_along_axis(a, indices, 1)


def rows(a, turn=1):
    order = backwards(keys(a[:, 0])) if turn < 0 else np.argsort(keys(a[:, 0]))
    return np.stack([a[np.argsort(keys(a[:, 0])), 0], a[order, 1]], 1)


def components(a, sign=1):
    v = eigh(a.T @ a)[1]
    return v, sign * a @ v


@pytest.mark.parametrize("function", [nearest, rows, components])
def test_one_choice_holds_for_all_results(opened, tmp_path, judge, function):
    def variant(a, ignored=1):
        return function(a, -1)

    assert judge(function, variant, "n,9", size=50).status is Status.WRONG
    numpy = opened("numpy")
    reply = measure_own(numpy, "numpy", tmp_path, variant, "n,9", 50, first=function)
    assert reply.status is Status.WRONG


def test_results_that_move_together_are_ok(judge):
    def port(a):
        return tuple(each[:, ::-1] for each in nearest(a))

    assert judge(nearest, port, "n,9", dtype="float32").status is Status.OK
    whole = judge(
        lambda a: a[np.argsort(keys(a[:, 0]))], lambda a: a[backwards(keys(a[:, 0]))], "n,3"
    )
    assert whole.status is Status.OK
