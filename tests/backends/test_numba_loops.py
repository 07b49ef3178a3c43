"""Loops over Python's iterators run on Numba in Python's order, or are refused."""

import itertools
import math
from itertools import combinations, combinations_with_replacement, product

import numba
import numpy as np
import pytest

pytestmark = pytest.mark.slow


def backwards(start, stop, step):
    seen = [0]
    for i in reversed(range(start, stop, step)):
        seen.append(i)
    for i in reversed(range(start, stop)):
        seen.append(i)
    for k, i in enumerate(reversed(range(stop)), start=3):
        seen.append(k * i)
    return seen


def test_a_reversed_range_has_pythons_items_for_all_signs_of_its_bounds(opened):
    compiled = opened("numba").compile("mine", backwards, "float64")
    for bounds in product(range(-4, 5), range(-4, 5), (-3, -1, 1, 2)):
        assert compiled(*bounds) == backwards(*bounds), bounds


def sequences(v):
    total, rows = 0.0, np.outer(v, v)
    for item, other in zip(reversed(v), v, strict=True):
        v[0] += item - 2 * other
    for row in reversed(rows):
        row += total
        total += row[1]
    pair = [v[0], v[1]]
    for item in reversed(pair):
        total = total / 2 + item
    return total * math.prod(rows.shape) + rows.sum()


def nests(v):
    total, n = 0.0, 3
    for i, j in product(range(1, n), range(n)):
        n -= 1
        if i == j:
            continue
        total = total / 2 + v[i] * j
    for i, j, k in itertools.product((-1, 1), repeat=3):
        total = total / 2 + i + 2 * j + 4 * k
    for i, j, k in combinations(range(len(v)), 3):
        total = total / 2 + v[i] * v[j] - v[k]
    sizes = [0, 0]
    for i, j in combinations_with_replacement(range(1, len(sizes) + 1), 2):
        sizes.append(0)
        for _ in range(2):
            break
        total = total / 2 + i - 3 * j
    return total


@pytest.mark.parametrize(("function", "count"), [(sequences, 4), (nests, 4)])
def test_the_loops_give_pythons_result_and_are_edits(opened, function, count):
    backend, given, expected = opened("numba"), np.arange(1.0, 5), np.arange(1.0, 5)
    compiled = backend.compile("mine", function, "float64")
    assert compiled(given) == pytest.approx(function(expected), rel=1e-14)
    assert list(given) == list(expected)
    assert len(backend.edits(compiled, (given,))) == count


def pairs(m):
    for i, j in combinations(range(len(m)), 2):
        m[i, j] = m.max(axis=0)[j]


def test_the_edit_shows_the_nested_loops_and_their_body_keeps_its_own_line(opened):
    backend, m = opened("numba"), np.eye(3)
    compiled = backend.compile("mine", pairs, "float64")
    compiled(m)
    loop, body = backend.edits(compiled, (m,))
    assert loop.replacement.splitlines() == [
        "bound = len(m)",
        "for i in range(bound):",
        "    for j in range(i + 1, bound):",
    ]
    first = pairs.__code__.co_firstlineno
    assert (loop.place[1], body.place[1]) == (first + 1, first + 2)


def stops_early(v):
    for i, j in product(range(2), range(2)):
        v[i] += j + 1
        break


def changes_a_counter(v):
    for i, j in product(range(2), range(2)):
        i += 1
        v[i] += j


def reads_a_counter_afterwards(v):
    i = 3
    for i, j in product(range(2), range(0)):
        v[i] += j
    return i


def changes_the_list(v):
    items = [v[0], v[1]]
    for item in reversed(items):
        items[0] = item
        v[2] += item


def has_an_unsigned_step(v):
    for i in reversed(range(0, 4, np.uint8(2))):
        v[i] += v[0]


def reads_the_iterator_twice(v):
    items = reversed(v)
    return sum(items) + sum(items)


@pytest.mark.parametrize(
    ("function", "missing"),
    [
        (stops_early, "product"),
        (changes_a_counter, "product"),
        (reads_a_counter_afterwards, "product"),
        (changes_the_list, "reversed"),
        (has_an_unsigned_step, "reversed"),
        (reads_the_iterator_twice, "reversed"),
    ],
)
def test_a_loop_whose_meaning_would_change_is_refused_by_name(opened, function, missing):
    backend = opened("numba")
    with pytest.raises(numba.TypingError) as raised:
        backend.compile("mine", function, "float64")(np.ones(4))
    assert str(backend.explain(raised.value)) == f"Numba has no {missing}"
