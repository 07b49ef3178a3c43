"""`--args` as people type it."""

import numba
import numpy as np
import pytest

from arraybench import kernel
from arraybench.errors import InputError
from arraybench.user.building import build_kernel


def made(function, *words, dtype="float32"):
    inputs = build_kernel("f", function, words, "numpy").computation.inputs
    return inputs(8, np.random.default_rng(0), dtype)


def shown(values):
    return [list(each.shape) if isinstance(each, np.ndarray) else each for each in values]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["n", "n,n", "n,3", "3"], [[8], [8, 8], [8, 3], [3]]),
        (["n,3 n"], [[8, 3], [8]]),
        (["n,", "3"], [[8, 3]]),
        (["N, 3"], [[8, 3]]),
        (["(n, 3)", "(n,)", "[n,n]"], [[8, 3], [8], [8, 8]]),
        (["(n,3),(n,)"], [[8, 3], [8]]),
        (["nx3", "n×n"], [[8, 3], [8, 8]]),
        (["2n", "n + 1", "n - 1", "n-2,n/2", "n^2", "1e3"], [[16], [9], [7], [6, 4], [64], [1000]]),
        (["n", "0.5", "-2.0", "1e-3", "True"], [[8], 0.5, -2.0, 0.001, True]),
    ],
)
def test_shapes_and_unnamed_scalars(words, expected):
    assert shown(made(lambda *anything: 0, *words)) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("n steps=10", [[8], 10, 0.1, "same"]),
        ("steps = 10 n", [[8], 10, 0.1, "same"]),
        ("n steps=n mode=full", [[8], 8, 0.1, "full"]),
        ("n steps=n//2 dt=1/n", [[8], 4, 0.125, "same"]),
        ("n steps=(0, 1) dt=-1e-3", [[8], (0, 1), -0.001, "same"]),
    ],
)
def test_named_scalars_and_defaults(words, expected):
    def function(x, steps, dt=0.1, *, mode="same"): ...

    found = shown(made(function, words))
    assert found == expected
    assert type(found[1]) is type(expected[1])


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "as in --args n n"),
        ("n", "nothing for steps"),
        ("n n n", "gives 3 arguments, but f(x, steps) takes 2"),
        ("n stpes=3", "gives stpes"),
        ("n steps=1 steps=2", "twice"),
        ("m,3 n", "n is the only variable"),
        ("n,,3 n", "n is the only variable"),
        ("0 n", "empty or vast"),
        ("9^9^9 n", "only variable"),
        ("n steps=0,5", "decimal point"),
        ("open(n) n", "only variable"),
    ],
)
def test_a_mistake_is_named(words, named):
    with pytest.raises(InputError) as refusal:
        made(lambda x, steps: 0, *words.split())
    assert named in str(refusal.value)


def test_arrays_are_filled_from_zero_to_one_and_differ():
    a, b = made(lambda a, b: 0, "n,1e5", "n,1e5")
    assert (a.dtype, a.ctypes.data % 64) == (np.float32, 0)
    assert 0 <= a.min() < 1e-4 < 1 - 1e-4 < a.max() < 1
    assert not np.array_equal(a, b)


def test_custom_inputs_get_the_dtype_and_the_seed_even_if_they_ignore_them():
    def careless(n, rng, dtype):
        return np.random.rand(n), np.arange(n), 3  # noqa: NPY002

    declared = kernel(inputs=careless)(lambda x, index, k: 0)
    first, second = made(declared), made(declared)
    assert (first[0].dtype, first[1].dtype.kind, first[2]) == (np.float32, "i", 3)
    assert np.array_equal(first[0], second[0])


@pytest.mark.parametrize(
    "declare",
    [
        lambda: kernel(sizes=[0]),
        lambda: kernel(sizes="100"),
        lambda: kernel(dtypes="int7"),
        lambda: kernel(rtol=1),
        lambda: kernel(atol={"f32": 0.1}),
        lambda: kernel(args="n", inputs=print),
        lambda: kernel(dict),
        lambda: kernel(param={"d": "three"}),
        lambda: kernel(lambda x: x).on(print),
    ],
)
def test_a_bad_declaration_is_refused_at_once(declare):
    with pytest.raises(ValueError, match=r"give|choose|call it|write"):
        declare()


def test_a_function_under_njit_is_its_own_port_for_numba():
    compiled = numba.njit(parallel=True)(lambda x: x + 1)
    on_numba, on_numpy = (build_kernel("f", compiled, ["n"], name) for name in ("numba", "numpy"))
    assert (on_numba.port, on_numpy.port) == (compiled, None)
    assert on_numpy.function.__code__ is compiled.py_func.__code__


def test_a_declared_function_is_still_a_function_and_the_original_is_untouched():
    def double(x):
        return 2 * x

    declared = kernel(args="n")(double)
    assert (declared(2), declared.__name__, hasattr(double, "on")) == (4, "double", False)
    declared.on("jax")(min), declared.on("JAX_gpu")(max)
    ports = [
        build_kernel("f", declared, (), b).port for b in ("jax-cpu", "jax-gpu", "jaxx", "numba")
    ]
    assert ports == [min, max, None, None]


def test_a_switch_runs_only_a_port_that_names_it():
    declared = kernel(args="n")(lambda x: x)
    declared.on("cupy", "torch")(min), declared.on("cupy-graph")(max)
    names = ("cupy", "cupy-fuse", "cupy-graph", "torch-gpu", "torch-gpu-compile")
    ports = [build_kernel("f", declared, (), name).port for name in names]
    assert ports == [min, None, max, min, None]
