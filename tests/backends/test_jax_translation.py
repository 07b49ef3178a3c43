"""Imperative NumPy keeps its meaning under `jit`, and each translated line is listed."""

import ast
import inspect
import linecache
from functools import partial

import imperative
import numpy as np
import pytest
from processes import with_backend_apart

from arraybench.adapter.base import Unsupported
from arraybench.user.nested import as_tuple

RUNNING = [*imperative.UPDATES, *imperative.LOOPS, *imperative.BRANCHES]
each_function = partial(pytest.mark.parametrize, "function", ids=lambda each: each.__name__)


def inputs():
    rng = np.random.default_rng(0)
    return rng.random(24), rng.random((8, 8))


def with_arguments(function):
    return lambda x, m, *steps: (function(x, m, *steps), x, m)


def compiled(backend, function, *steps):
    arguments = (*map(backend.upload, inputs()), *steps)
    constants = tuple(range(2, len(arguments)))
    return backend.compile_with_constants("mine", function, "float64", constants), arguments


def edits_of(backend, function, *steps):
    jitted, arguments = compiled(backend, function, *steps)
    jitted.trace(*arguments)
    edits = backend.edits(jitted, arguments)
    return {linecache.getline(*each.place).strip(): each.replacement for each in edits}


def operations_of(backend, function, *steps):
    jitted, arguments = compiled(backend, function, *steps)
    return str(jitted.trace(*arguments).jaxpr).count("\n")


def assert_as_numpy(backend, function):
    with np.errstate(all="ignore"):
        expected = as_tuple(with_arguments(function)(*inputs()))
    jitted, arguments = compiled(backend, with_arguments(function))
    for found, wanted in zip(as_tuple(jitted(*arguments)), expected, strict=True):
        if wanted is not None:
            limit = 1e-5 if np.asarray(wanted).dtype == np.float32 else 1e-7
            np.testing.assert_allclose(np.asarray(found), wanted, limit, 1e-12, strict=True)
    edits = backend.edits(jitted, arguments)
    assert edits
    for edit in edits:
        assert edit.replacement != linecache.getline(*edit.place).strip()
        code = ast.parse(edit.replacement)
        stores = [n for n in ast.walk(code) if isinstance(getattr(n, "ctx", None), ast.Store)]
        assert code.body, edit
        assert not any(isinstance(each, ast.Subscript) for each in stores), edit


@each_function(RUNNING)
def test_results_are_numpys_and_each_edit_has_a_replacement(opened, function):
    assert_as_numpy(opened("jax-cpu"), function)


def assert_all_as_numpy(backend):
    for function in RUNNING:
        assert_as_numpy(backend, function)


@pytest.mark.gpu
def test_results_are_numpys_on_a_gpu():
    with_backend_apart("jax-gpu", assert_all_as_numpy)


def test_the_last_of_repeated_indices_wins_in_any_order_of_a_scatter(opened, monkeypatch):
    backend = opened("jax-cpu")
    target = "arraybench.backends.jax.translation.indexing.scatters_in_order"
    monkeypatch.setattr(target, lambda: False)
    assert_as_numpy(backend, imperative.repeated_indices)


@each_function(imperative.LOOPS)
def test_more_steps_add_no_operations(opened, function):
    steps = inspect.signature(function).parameters["steps"].default
    count = partial(operations_of, opened("jax-cpu"), with_arguments(function))
    assert count(steps + 1800) == count(steps)


@each_function(imperative.REFUSED)
def test_what_cannot_keep_its_meaning_is_refused_at_its_line(opened, function):
    jitted, arguments = compiled(opened("jax-cpu"), function)
    with pytest.raises(Unsupported, match=imperative.REFUSED[function]) as caught:
        jitted(*arguments)
    lines, first = inspect.getsourcelines(function)
    assert first + 1 < caught.value.place[1] < first + len(lines)


def smooth(u):
    u[1:-1] += u[2:] - u[:-2]


def with_edits(x, m):
    y = np.sin(x)
    y += 1
    view = m[0]
    view *= 2
    y[y > 1.5] = y[y > 1.5] / 2
    for i in range(20):
        y[i] = np.sum(x[i : i + 3])
        smooth(y)
    np.add.at(y, np.array([0, 0]), 1)
    np.multiply(y, 2, out=y)
    if y[0] > 0:
        y = -y
    return float(y[0]), max(y[1], y[2]), m


def test_each_edit_is_listed_with_its_replacement(opened):
    assert edits_of(opened("jax-cpu"), with_edits) == {
        "u[1:-1] += u[2:] - u[:-2]": "u = u.at[1:-1].add(u[2:] - u[:-2])",
        "view *= 2": "view = view * 2  # also update the arrays that share its memory",
        "y[y > 1.5] = y[y > 1.5] / 2": "y = jnp.where(y > 1.5, y / 2, y)",
        "for i in range(20):": "y = lax.fori_loop(0, 20, body, y)",
        "y[i] = np.sum(x[i : i + 3])": "y = y.at[i].set(jnp.sum(x[jax.ds(i, 3)]))",
        "smooth(y)": "y = smooth(y)",
        "np.add.at(y, np.array([0, 0]), 1)": "y = y.at[jnp.array([0, 0])].add(1)",
        "np.multiply(y, 2, out=y)": "y = jnp.multiply(y, 2)",
        "if y[0] > 0:": "y = lax.cond(y[0] > 0, if_true, if_false, y)",
        "return float(y[0]), max(y[1], y[2]), m": (
            "return (jnp.astype(y[0], float), jnp.maximum(y[1], y[2]), m)"
        ),
    }


def functional(x, m, steps):
    for _ in range(steps):
        x = np.tanh(x) * m.sum()
        x += 1
    return x


def test_a_function_that_needs_no_translation_is_the_same_program(opened):
    on, off = opened("jax-cpu"), opened("jax-cpu")
    off.translates = False
    programs = [compiled(each, functional, 30) for each in (on, off)]
    first, second = (jitted.lower(*arguments).as_text() for jitted, arguments in programs)
    assert first == second
    assert edits_of(on, functional, 30) == {}
    assert list(edits_of(on, functional, 2000)) == ["for _ in range(steps):"]


def over_a_list(x, m, steps):
    for weight in [0.5] * steps:
        x = x * weight
    return x


@pytest.mark.parametrize(
    ("function", "steps", "is_advised"),
    [(functional, 30, False), (functional, 300, False), (over_a_list, 300, True)],
)
def test_only_a_loop_that_is_unrolled_at_any_length_draws_advice(
    opened, function, steps, is_advised
):
    edits_of(backend := opened("jax-cpu"), function, steps)
    assert bool(backend.compile_advice("mine", function)) == is_advised


def test_without_translation_an_assignment_is_refused(opened):
    backend = opened("jax-cpu")
    backend.translates = False
    jitted, arguments = compiled(backend, with_edits)
    with pytest.raises(Exception, match="boolean indices") as caught:
        jitted(*arguments)
    assert backend.explain(caught.value)


def walk(x, steps):
    rng, fresh, repeated = np.random.default_rng(1), np.zeros(steps), np.zeros(steps)
    for step in range(steps):
        fresh[step] = rng.normal()
        repeated[step] = np.random.default_rng(2).normal()
    return fresh, repeated


def test_a_rolled_loop_draws_new_numbers_unless_it_seeds_again(opened):
    backend = opened("jax-cpu")
    jitted, x = (
        backend.compile_with_draws("mine", walk, "float64", (1,)),
        backend.upload(np.ones(1)),
    )
    assert [len(set(each.tolist())) for each in jitted(x, 50)] == [50, 1]
    replacements = [each.replacement for each in backend.edits(jitted, (x, 50))]
    assert "jax.random.key(1)" in replacements[0]
    assert "fresh = fresh.at[step].set(jax.random.normal(key, ...))" in replacements
    with backend.same_draws():
        np.testing.assert_array_equal(jitted(x, 50), walk(x, 50))


def test_writes_to_a_small_slice_merge_and_a_stencil_reads_only_its_array(opened):
    def scaled_rows(x, m, steps):
        for _ in range(steps):
            m[0] += m[1]
            m[0] *= 0.5
        return m

    def smoothed(x, m, steps):
        y = np.zeros(len(x))
        for _ in range(steps):
            y[1:-1] = x[:-2] + x[1:-1] + x[2:]
            x[1:-1] = y[:-2] + y[1:-1] + y[2:]
        return x

    def count(function, operation):
        jitted, arguments = compiled(opened("jax-cpu"), function, 50)
        return jitted.lower(*arguments).as_text().count(f"stablehlo.{operation} ")

    assert count(scaled_rows, "dynamic_update_slice") == 1
    assert count(smoothed, "slice") == 6
