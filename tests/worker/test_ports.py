"""A wrong port is never ranked, and a right one is not called wrong."""

import numpy as np
import pytest
from fakes import Gpu, OnDevice, Plain
from own import measure_own

from arraybench import kernel
from arraybench.protocol import Failure
from arraybench.results.model import Status


@pytest.fixture
def judge(tmp_path):
    def run(function, port, args="n", backend=None, size=1000, dtype="float64", **declared):
        mode = declared.pop("mode", "resident")
        function = kernel(**declared)(function)
        function.on("fake")(port)
        return measure_own(backend or Plain(), "fake", tmp_path, function, args, size, dtype, mode)

    return run


def standardize(x):
    return (x - x.mean()) / x.std(), x.argmax()


def one_off(x):
    values, top = standardize(x)
    values[len(x) // 2] *= 1 + 1e-7
    return values, top


def remembering(key):
    seen = {}

    def port(x):
        return seen.setdefault(key(x), (x, standardize(x)))[1]

    return port


@pytest.mark.parametrize(
    ("port", "named"),
    [
        (lambda x: None, "returned None"),
        (lambda x: (np.zeros_like(x), x.argmax()), "output 1 of 2: off by 100 %"),
        (lambda x: standardize(x)[0], "1 value for 2"),
        (lambda x: (standardize(x)[0][:, None], x.argmax()), "shape (1000, 1)"),
        (lambda x: (standardize(x)[0], x.argmax() + 1), "output 2 of 2"),
        (lambda x: ((x - x.mean()) / x.std(ddof=1), x.argmax()), "off by"),
        (lambda x: ((x - x.mean()) / (x.std() + 1e-9), x.argmax()), "off by"),
        (lambda x: standardize(x.astype("f4").astype("f8")), "off by"),
        (lambda x: standardize(x) if len(x) % 2 == 0 else standardize(x[::-1]), "at size 67"),
        (one_off, "off by 1e-05 % from NumPy's float64 result; if that is close enough"),
        (lambda x: (-standardize(x)[0], x.argmax()), "in sign alone"),
        (remembering(len), "at size 67"),
        (remembering(id), "at size 67"),
    ],
)
def test_a_subtly_wrong_port_is_wrong(judge, port, named):
    reply = judge(standardize, port)
    assert reply.status is Status.WRONG
    assert named in reply.reason
    assert isinstance(reply, Failure)


def test_a_slightly_wrong_port_is_caught_in_float32_too(judge):
    reply = judge(standardize, lambda x: standardize(x + x**2 / 500), dtype="float32")
    assert reply.status is not Status.OK
    assert judge(standardize, lambda x: standardize(x * 3), dtype="float32").status is Status.OK


def test_an_index_that_is_off_by_one_is_not_ranked(judge):
    def port(x):
        return x.argmax() + (len(x) > 100)

    assert judge(lambda x: x.argmax(), port, size=5000, dtype="float32").status is Status.WRONG
    # Among so many, the largest has a rival within rounding.
    assert judge(lambda x: x.argmax(), port, size=2**20, dtype="float32").status is not Status.OK


def test_nan_must_be_where_numpy_has_it(judge):
    def gaps(x):
        return np.where(x < 0.1, np.nan, x)

    assert judge(gaps, gaps).status is Status.OK
    assert judge(gaps, lambda x: np.nan_to_num(gaps(x))).status is Status.WRONG


def test_a_port_cannot_pass_by_writing_to_the_inputs_of_the_reference(judge):
    def port(x):
        x[...] = 0
        return x.sum()

    assert judge(lambda x: x.sum(), port).status is Status.WRONG


def test_a_right_port_of_an_ill_conditioned_function_is_ranked(judge):
    def slope(x):
        return (np.exp(x + 1e-7) - np.exp(x)) / 1e-7

    reply = judge(slope, lambda x: np.exp(x) * np.expm1(1e-7) / 1e-7)
    assert reply.status is Status.OK
    assert reply.error > 1e-10


def test_what_numpy_itself_cannot_compute_in_float32_cannot_be_validated(judge):
    def cancels(x):
        return (x + 1e6) - 1e6

    reply = judge(cancels, cancels, dtype="float32")
    assert reply.status is Status.INACCURATE
    assert "cannot be validated in float32" in reply.reason


def test_a_tolerance_replaces_the_limits_in_both_directions(judge):
    def rough(x):
        return np.exp(x) * (1 + 1e-6)

    def exact(x):
        return np.exp(x)

    assert judge(exact, rough).status is Status.WRONG
    assert judge(exact, rough, rtol=1e-5).status is Status.OK
    assert judge(exact, rough, atol=1e-5).status is Status.OK
    assert judge(exact, rough, rtol={"float32": 1e-5}).status is Status.WRONG
    assert "rtol is 1e-07" in judge(exact, rough, dtype="float32", rtol=1e-7).reason


def test_an_output_has_the_dtype_that_numpy_gives_it(judge):
    def widens(x):
        return x * np.ones(len(x))

    assert judge(widens, widens, dtype="float32").status is Status.OK
    reply = judge(widens, lambda x: x * 1, dtype="float32")
    assert reply.status is Status.INACCURATE
    assert "where NumPy returns float64" in reply.reason


def test_float32_does_not_pass_for_a_python_float(judge):
    def total(x):
        return float(x.sum())

    assert judge(total, lambda x: x.sum()).status is Status.OK
    assert judge(total, lambda x: x.sum(dtype="float32")).status is Status.INACCURATE


def test_the_probe_for_tf32_does_no_harm_where_rounded_inputs_are_invalid(judge):
    def port(x):
        if len(np.unique(x)) < 0.9 * len(x):
            raise ValueError("the values must differ")
        return x * np.float32(1 + 5e-6)

    reply = judge(lambda x: x * 1, port, size=5000, dtype="float32")
    assert (reply.status, reply.reason) == (Status.OK, None)


@pytest.mark.parametrize("from_size", [1, 256])
def test_tf32_in_a_port_is_named(judge, from_size):
    def tf32(a, b):
        if len(a) >= from_size:
            a, b = ((x.view("u4") + 0x7FF & 0xFFFFE000).view("f4") for x in (a, b))
        return a @ b

    reply = judge(lambda a, b: a @ b, tf32, "n,n n,n", size=256, dtype="float32")
    assert reply.status is Status.INACCURATE
    assert "TF32" in reply.reason


class Counts(Gpu):
    def values_taken_out(self, function, arguments):
        function(*arguments)
        return sum(each.values.size for each in arguments if each.on_host is not None)


@pytest.mark.parametrize("mode", Gpu.modes)
def test_work_on_the_host_is_caught_wherever_the_result_ends_up(judge, mode):
    gpu = Counts()

    def status(port):
        reply = judge(lambda x: x + 1, port, backend=gpu, mode=mode)
        return reply.status, (reply.reason or "")[:20]

    assert status(lambda x: OnDevice(x.values + 1)) == (Status.OK, "")
    assert status(lambda x: gpu.download(x) + 1) == (Status.WRONG, "the result was on th")
    assert status(lambda x: gpu.upload(gpu.download(x) + 1)) == (
        Status.WRONG,
        "it works on the host",
    )


def narrow_product(a):
    return (a.astype("f4") @ a.T.astype("f4")).astype("f8")


def narrow_table(a):
    return a * np.exp(np.linspace(0, 1, len(a), dtype=np.float32))


@pytest.mark.parametrize(
    ("function", "port"),
    [
        (narrow_product, lambda a: a @ a.T),
        (narrow_table, lambda a: a * np.exp(np.linspace(0, 1, len(a)))),
    ],
)
def test_float32_inside_a_function_is_judged_at_that_precision(judge, function, port):
    assert judge(function, port, "n,n", size=50).status is Status.OK
    assert judge(function, lambda a: port(a) * 1.001, "n,n", size=50).status is Status.WRONG


def test_float32_in_one_output_or_a_kink_does_not_loosen_the_rest(judge):
    def mixed(a):
        return narrow_product(a), np.maximum(a @ a.T - len(a) / 4, 0)

    def port(a):
        return a @ a.T, mixed(a)[1] * (1 + 1e-7)

    assert "output 2 of 2: off by" in judge(mixed, port, "n,n", size=50).reason


def test_the_advice_about_a_ports_dtype_works(judge):
    def widens(x):
        return x * np.ones(len(x))

    assert "return float64 from the port" in judge(widens, lambda x: x * 1, dtype="float32").reason
    assert judge(widens, lambda x: x.astype("float64"), dtype="float32").status is Status.OK


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_variant_is_allowed_its_own_rounding_and_a_wider_dtype(opened, tmp_path, dtype):
    def broadcast(x):
        return ((x[:, None] - x[None]) ** 2).sum(-1)

    def gram(x):
        squares = (x * x).sum(1)
        return squares[:, None] + squares - 2 * x @ x.T

    def judged(variant):
        numpy = opened("numpy")
        return measure_own(numpy, "numpy", tmp_path, variant, "n,3", dtype=dtype, first=broadcast)

    assert judged(gram).status is Status.OK
    assert judged(lambda x: gram(x.astype("float64"))).status is Status.OK
    assert judged(lambda x: gram(x) * 1.002).status is Status.WRONG
    assert "from the result of first" in judged(lambda x: x @ x.T).reason


def test_a_port_that_keeps_its_result_is_wrong_even_if_the_inputs_never_vary(judge):
    def fixed(n, rng, dtype):
        return (np.linspace(0, 1, n) ** 2,)

    assert judge(standardize, standardize, "", inputs=fixed).status is Status.OK
    reply = judge(standardize, remembering(len), "", inputs=fixed)
    assert (reply.status, "same result for other values" in reply.reason) == (Status.WRONG, True)


def test_a_function_that_insists_on_float32_is_validated_in_it(judge):
    def strict(x):
        assert x.dtype == np.float32
        return np.exp(x)

    assert judge(strict, np.exp, dtype="float32").status is Status.OK
    assert judge(strict, np.expm1, dtype="float32").status is Status.WRONG


def test_float32_rounding_in_large_fixed_inputs_is_no_mistake_but_a_small_error_is(judge):
    def total(x):
        return x.sum()

    options = {"args": "1000000", "size": 10**6, "dtype": "float32"}
    reply = judge(total, lambda x: (x + 3).cumsum()[-1] - 3 * len(x), **options)
    assert (reply.status, reply.error > 2e-5) == (Status.OK, True)
    assert judge(total, lambda x: x[:-500].sum(), **options).status is Status.WRONG
