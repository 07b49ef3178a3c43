"""Captured calls become the inputs of a kernel, with the numbers that vary set aside."""

import pickle
from inspect import Signature
from types import SimpleNamespace

import numpy as np
import pytest

from arraybench.user.captured import CallLayout, described, load_captures, marked
from arraybench.user.flattening import flatten, unflatten


def step(u, dt, i, *more, function=np.sin, **named):
    return function(u) * dt


def arguments(dt, i):
    return {"u": np.ones(3), "dt": dt, "i": i, "more": (5,), "function": np.sin, "named": {"k": 1}}


def test_a_layout_names_its_values_and_sets_code_aside():
    layout = CallLayout.of(Signature.from_callable(step), arguments(0.1, 2))
    assert layout.names == ["u", "dt", "i", None, "k"]
    assert layout.code == {"function": np.sin}


@pytest.mark.parametrize(("counts", "varying"), [(False, [[1]]), (True, [[1], [2]])])
def test_an_integer_varies_only_in_a_function_that_counts(tmp_path, counts, varying):
    files = {size: tmp_path / f"{size}.pickle" for size in (3, 4)}
    for size, file in files.items():
        file.write_bytes(pickle.dumps((step, arguments(size / 10, size))))
    assert load_captures(files, counts)[1].varying == varying


@pytest.mark.parametrize(
    ("holding", "path"),
    [
        (lambda t: SimpleNamespace(t=t), [1, "t"]),
        (lambda t: {"t": t}, [1, "t"]),
        (lambda t: (0.0, t), [1, 1]),
        (lambda t: SimpleNamespace(span=(0.0, t)), [1, "span", 1]),
    ],
)
def test_calls_that_differ_in_a_varying_number_have_one_structure(holding, path):
    given = [np.ones(3), holding(1.5)]
    first, second = (flatten(marked(each, [path])) for each in (given, [np.ones(3), holding(2.5)]))
    assert first[0] == second[0]
    assert unflatten(first)[1] == given[1] == holding(1.5)


def test_a_masked_array_is_replayed_with_its_mask():
    layout = CallLayout(["u"], [np.ma.array([1.0, 2.0], mask=[True, False])], {})
    (replayed,) = described(step, {2: layout}, [])[1].inputs["float64"](2)
    assert replayed.sum() == 2
