"""Functions whose time is not of their work on some library, and honest ones that look alike."""

import functools
import math

import numpy as np

WEIGHTS = np.random.default_rng(0).random((200, 200))


def dead_loop(x):
    out = np.empty_like(x)
    for i in range(len(x)):
        total = 0.0
        for j in range(len(x)):
            total += (1.0 + (x[i] - x[j]) ** 2) ** -1.5
        out[i] = x[i]
    return out


def overwritten(x):
    out = np.empty_like(x)
    for i in range(len(x)):
        for j in range(len(x)):
            total = math.exp(x[i] - x[j]) * x[j]
        out[i] = total
    return out


def _distance(a, b):
    difference = a - b
    return math.sqrt(difference * difference + 1.0)


def dead_helper(x):
    kept, lost = 0.0, 0.0
    for i in range(len(x)):
        kept += x[i]
        for j in range(len(x)):
            if i != j:
                lost += _distance(x[i], x[j])
    return kept


def unused(x):
    field = np.exp(-((x[:, None] - x[None, :]) ** 2)).sum(axis=1)  # noqa: F841
    return x * 2


def _both(x):
    return x * 2, np.exp(np.outer(x, x)).sum(0)


def half_unused(x):
    return _both(x)[0]


def repeated(x):
    for _ in range(20):
        y = np.exp(x) * x
    return y


def constant_sum(x):
    return x + np.exp(WEIGHTS).sum()


def constant_matrix(x):
    return np.sin(np.exp(WEIGHTS) * 2)[:, : len(x)] @ x


def constant_ones(x):
    return x + np.exp(np.ones((500, 500))).sum()


def constant_in_python(x):
    scale = 0.0
    for i in list(range(5000)):
        scale += math.sin(i)
    return x * scale


def same_in_each_step(x):
    total = np.zeros_like(x)
    for _ in range(1000):
        total += np.exp(np.outer(x, x)).sum(0)
    return total


def masked_steps(x):
    for _ in range(20):
        small = x < 0.9
        x[small] = x[small] + x[small]


def triangle(x):
    y = np.empty_like(x)
    for i in range(len(x)):
        y[i] = x[:i] @ x[:i]
    return y


def grid(x):
    return x * np.sin(np.linspace(0, 1, 50_000)).sum()


def weights(x):
    return np.tanh(WEIGHTS[:, : len(x)] @ x)


def idle_guard(x):
    out = x.copy()
    for i in range(len(x)):
        if out[i] < 0:
            out[i] = 0.0
    return out


def empty_search(x):
    found = 0
    for i in range(len(x)):
        for j in range(i):
            distance = abs(x[i] - x[j])
            if distance > 5:
                found += 1
    return x + found


def through_views(x):
    table = np.outer(x, x)
    for i in range(len(x)):
        row = table[i]
        row *= 2.0
    return table


def _work(x):
    return np.exp(np.outer(x, x)).sum(0)


def _stored_by(key_of):
    stored = {}

    def function(x):
        key = key_of(x)
        # On one line, so that the first call and the later ones run the same lines.
        return (stored[key] if key in stored else stored.setdefault(key, (x, _work(x))))[1].copy()

    return function


def storing():
    """Return new functions that store their result, each under another kind of key."""
    keys = {"shape": np.shape, "content": np.ndarray.tobytes, "id": id, "nothing": lambda x: 0}
    return {name: _stored_by(key_of) for name, key_of in keys.items()}


def with_a_table():
    """Return a new function that stores a table for each size, and applies it in every call."""

    @functools.cache
    def basis(n):
        return np.cos(np.outer(np.arange(n), np.arange(n)) / n)

    return lambda x: basis(len(x)) @ x
