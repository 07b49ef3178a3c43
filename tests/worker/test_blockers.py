"""The search finds the lines that a backend refuses, and names no other."""

import numpy as np
import pytest
from fakes import Translates

from arraybench.user.building import build_kernel
from arraybench.worker.blockers.search import BlockerSearch

WANTED = np.arange(5) > 1


def search(backend, function, seconds=600):
    kernel = build_kernel("mine", function, ["n"], "fake")
    return BlockerSearch(backend, kernel, "float64").run(seconds)


def blocking(backend, function):
    found = search(backend, function)
    assert found.unfinished is None
    return [line.code for line in found.lines]


def ordered(values):
    return np.sort(values)


def mixed(x):
    y = ordered(x)
    for i in range(3):
        y[i] = 0
    try:
        y = y + np.sort(-x)
    except TypeError:
        y = y - x
    if len(x) < 0:
        y = np.sort(y)
    return y + np.sort(  # a statement of three lines
        y
    )


def test_it_finds_lines_in_helpers_but_none_that_is_translated_caught_or_not_reached():
    backend = Translates()
    last = "return y + np.sort(  # a statement of three lines\n    y\n)"
    assert blocking(backend, mixed) == ["return np.sort(values)", last]
    backend.translates = False
    assert blocking(backend, mixed) == ["return np.sort(values)", "y[i] = 0", last]


def test_it_says_when_its_time_ran_out():
    found = search(Translates(), mixed, seconds=0)
    assert (found.lines, "raise the timeout" in found.unfinished) == ([], True)


def on_values(x):
    keep, error = WANTED, 1.0
    head = x[:5][keep]
    while error > 0.5:
        error = x.mean() / 9
    large = x[x > 0.5]
    return head.sum() + large.sum()


def test_jax_is_given_constants_as_constants_and_values_as_values(opened):
    backend = opened("jax-cpu", translates=False)
    assert blocking(backend, on_values) == ["while error > 0.5:", "large = x[x > 0.5]"]


def with_a_selection(x):
    y, large = x.copy(), x > 0.5
    chosen = y[large]
    y[large] = 2 * chosen
    for i in range(3):
        if y[i] > 0.1:
            y[i] = 0
    return np.unique(y).sum()


def test_no_line_that_jax_translates_is_named(opened):
    assert blocking(opened("jax-cpu"), with_a_selection) == ["return np.unique(y).sum()"]


def with_containers(x):
    parts = []
    parts.append(x[0])
    table = np.ones((2, 3))
    table.shape = 6
    return np.fft.fft(x).real + parts[0] + table[5]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:(?s).*reflected list")
def test_numba_is_not_blamed_for_what_only_a_lone_statement_lacks(opened):
    assert blocking(opened("numba"), with_containers) == [
        "return np.fft.fft(x).real + parts[0] + table[5]"
    ]
