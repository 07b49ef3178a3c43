"""A reason shows no internal names, and its advice works."""

import re

import numpy as np
import pytest
from own import measure_own
from scipy.sparse import csr_matrix

from arraybench.results.model import Status
from arraybench.worker.error_messages import first_sentence

INTERNAL = re.compile(r"Trace|Literal|<\w+[ =]|\._\w|0x|array\(float|pyobject|getitem|…")


@pytest.mark.parametrize(
    ("name", "function", "advice", "advised"),
    [
        ("jax-cpu", lambda x: x[[1, 2]], "np.array()", lambda x: x[np.array([1, 2])]),
        ("jax-cpu", lambda x: {x[0]: x}[x[0]], "index an array", lambda x: x[x.argmax()]),
        ("numba", lambda x: x[[1, 2]], "one array", lambda x: x[np.array([1, 2])]),
        ("numba", lambda x: (9 * x).astype(int), "np.int64", lambda x: (9 * x).astype(np.int64)),
    ],
)
def test_following_the_advice_makes_a_function_run(
    opened, tmp_path, name, function, advice, advised
):
    backend = opened(name, translates=False)
    reply = measure_own(backend, name, tmp_path, function, "n")
    said = reply.reason.partition("`): ")[2] or reply.reason
    assert (reply.status, advice in said) == (Status.UNSUPPORTED, True)
    assert not INTERNAL.search(said)
    assert measure_own(backend, name, tmp_path, advised, "n").status is Status.OK


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        ("got <class 'torch._numpy._ndarray.ndarray'>", "got ndarray"),
        ("unhashable type: 'DynamicJaxprTracer'", "unhashable type: 'array'"),
        ("cannot use JitTracer(float64[3]) here. See the manual", "cannot use an array here"),
        (
            "<function f.<locals>.g at 0x7f00> takes no <m.Grid object at 0x7f10>",
            "g takes no m.Grid",
        ),
        (f"the shapes differ: got {list(range(99))}", "the shapes differ"),
        ("bad [[0.58 0.22]", "bad an array"),
        ("no key np.str_('private')", "no key a value"),
        ("x" * 300, "TypeError"),
    ],
)
def test_a_librarys_sentence_loses_its_internal_names_and_is_never_cut(message, sentence):
    assert first_sentence(TypeError(message)) == sentence


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_advice_about_a_narrower_result_works(opened, tmp_path, dtype):
    def judged(function):
        backend = opened("jax-cpu", translates=False)
        return measure_own(backend, "jax-cpu", tmp_path, function, "n", dtype=dtype)

    assert "cast any booleans or integers" in judged(lambda x: (x < 0.3).mean()).reason
    assert judged(lambda x: (x < 0.3).astype(x.dtype).mean()).status is Status.OK


@pytest.mark.parametrize("name", ["jax-cpu", "torch-cpu"])
def test_a_limit_of_arraybench_is_named_as_one(opened, tmp_path, name):
    reply = measure_own(opened(name), name, tmp_path, lambda x: csr_matrix(x) @ x[0], "n,n")
    assert "arraybench does not convert SciPy's sparse matrices" in reply.reason
