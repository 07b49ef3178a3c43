"""Inputs and results may be objects. Only the backends that cannot take them are unsupported."""

import logging
import sys
import threading
from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from own import measure_own
from scipy.sparse.linalg import splu

from arraybench import kernel
from arraybench.results.model import Status
from arraybench.user.flattening import flatten, unflatten

Pair = namedtuple("Pair", "x scale")


@dataclass(frozen=True, slots=True)
class Frozen:
    x: np.ndarray
    scale: float = 2.0


class Grid:
    def __init__(self, x):
        self.fields, self.scale, self.itself = {"u": x}, 2.0, self
        self.lock = threading.Lock()

    @property
    def x(self):
        return np.abs(self.fields["u"])


@pytest.fixture
def on(opened, tmp_path):
    def run(name, make, function, port=None, **options):
        function = kernel(inputs=lambda n, rng, dtype: (make(rng.random(n)),))(function)
        if port:
            function.on(name)(port)
        return measure_own(opened(name), name, tmp_path, function, **options)

    return run


def scaled(p):
    return np.exp(p.x) * p.scale


@pytest.mark.parametrize("name", ["numpy", "jax-cpu", "torch-cpu"])
@pytest.mark.parametrize(
    "make", [Frozen, Grid, lambda x: Pair(x, 2.0), lambda x: SimpleNamespace(x=x, scale=2.0)]
)
def test_arrays_inside_an_object_reach_the_library_in_the_dtype_asked_for(on, name, make):
    timing = on(name, make, scaled, dtype="float32")
    assert (timing.status, timing.cautions) == (Status.OK, [])
    assert timing.error > 1e-9


@pytest.mark.parametrize("name", ["numpy", "jax-cpu", "torch-cpu"])
def test_containers_functions_and_iterators_can_be_passed(on, name):
    def make(x):
        return {"rows": (x * i for i in range(3)), "more": [x], "f": lambda v: np.sin(v) * len(x)}

    def total(given):
        return sum(map(given["f"], given["rows"])) + given["more"][0]

    assert on(name, make, total).status is Status.OK


@pytest.mark.parametrize("name", ["numpy", "jax-cpu", "torch-cpu"])
def test_a_function_may_return_an_object_and_text(on, name):
    assert on(name, np.array, lambda x: (Frozen(x * 2), "done", None)).status is Status.OK


def test_numba_takes_a_named_tuple_as_its_advice_says(on):
    reply = on("numba", Frozen, scaled)
    assert reply.status is Status.UNSUPPORTED
    assert "no argument of the class Frozen" in reply.reason
    assert "named tuple" in reply.reason
    assert on("numba", lambda x: Pair(x, 2.0), scaled).status is Status.OK


def table(x):
    return np.rec.fromarrays([x, x + 1], names="a,b")


def product(t):
    return t["a"] * t["b"]


def test_a_structured_array_runs_where_it_exists_and_a_dict_elsewhere(on):
    assert on("numpy", table, lambda t: t.a * t.b).status is Status.OK
    assert on("numba", table, product).status is Status.OK
    reply = on("jax-cpu", table, product)
    assert (reply.status, "pass a dict" in reply.reason) == (Status.UNSUPPORTED, True)
    assert on("jax-cpu", lambda x: {"a": x, "b": x + 1}, product).status is Status.OK


def test_a_changed_field_of_a_structured_array_is_a_result(on):
    def double(t):
        t["a"] *= 2

    def triple(t):
        t["a"] *= 3

    assert on("numpy", table, double).status is Status.OK
    assert "the new value of t" in on("numpy", table, double, triple).reason


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "lil", "bsr"])
def test_numpy_times_any_sparse_format(on, form):
    def make(x):
        return sp.diags_array([x, x[1:]], offsets=[0, 1], format=form)

    assert on("numpy", make, lambda m: m @ m).status is Status.OK
    assert on("numpy", make, lambda m: m @ m, lambda m: m.T @ m).status is Status.WRONG


def test_a_port_gets_the_arrays_of_a_sparse_matrix_as_the_advice_says(on):
    def make(x):
        return sp.diags(x, format="csr")

    reply = on("jax-cpu", make, lambda m: m.diagonal())
    assert (reply.status, ".indptr" in reply.reason) == (Status.UNSUPPORTED, True)
    ported = on("jax-cpu", make, lambda m: m.diagonal(), lambda m: m.data[m.indptr[:-1]])
    assert ported.status is Status.OK


@pytest.mark.parametrize(
    ("make", "function", "named"),
    [
        (lambda x: pd.DataFrame({"a": x, "b": "c"}), lambda t: t.assign(d=t.a * 2), "DataFrame"),
        (lambda x: np.ma.masked_less(x, 0.5), lambda x: x - x.mean(), "MaskedArray"),
        (lambda x: (x * 9).astype("U1"), lambda x: (x == "3").sum(), "only numbers"),
        (lambda x: (x * 9).astype("M8[D]"), lambda t: (t - t[0], t.astype(str)), "only numbers"),
        (lambda x: x.astype(object), lambda x: x * 2, "Python objects"),
    ],
)
def test_whatever_numpy_can_run_is_timed_on_numpy(on, make, function, named):
    assert on("numpy", make, function).status is Status.OK
    reply = on("jax-cpu", make, function)
    assert (reply.status, named in reply.reason) == (Status.UNSUPPORTED, True)


def test_an_array_that_is_held_twice_stays_one_array():
    x = np.ones(3)
    flat = flatten([{"a": x}, Frozen(x)])
    first, second = unflatten((flat[0], np.zeros(3)))
    assert first["a"] is second.x
    assert not second.x.any()


def test_pytorch_sums_truth_values_and_small_integers_without_overflow(on):
    def counts(x):
        return np.cumsum(x > 100), x.cumsum()

    assert on("torch-cpu", lambda x: (255 * x).astype(np.uint8), counts).status is Status.OK


def test_an_object_may_hold_what_cannot_be_copied(on):
    def make(x):
        factors = splu(sp.diags(x + 1, format="csc"))
        return SimpleNamespace(x=x, lu=factors, out=sys.__stdout__, log=logging.getLogger("mine"))

    assert on("numpy", make, lambda s: s.lu.solve(s.x)).status is Status.OK


def test_pytorch_keeps_an_fft_in_single_precision(on):
    assert on("torch-cpu", np.array, lambda x: np.fft.rfft(x), dtype="float32").status is Status.OK
