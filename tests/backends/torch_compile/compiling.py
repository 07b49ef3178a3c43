"""Functions for `torch.compile`, and a way to open its backends."""

import numpy as np

from arraybench.adapter.registry import load_backend

TABLE = np.array([3.0, 1.0, 4.0, 1.5])


def open_backend(name, cache, monkeypatch):
    backend = load_backend(name)
    for variable, value in backend.environment(cache).items():
        monkeypatch.setenv(variable, value)
    backend.open()
    return backend


def scaled(x):
    return 3.0 * x + 1


def makes_an_array(x):
    return x * np.arange(len(x)) / (x > 0.5).sum()


def reads_a_table(x):
    return TABLE[(4 * x).astype(int) % 4] * TABLE.std()


def draws(x):
    return x + np.random.normal(0, 2, len(x)) * np.random.rand(len(x))  # noqa: NPY002


def in_place(x):
    x[1:] += 2
    x *= x


class Model:
    def __init__(self, weights):
        self.weights = weights


def model_inputs(n, rng, dtype):
    return rng.random(n).astype(dtype), Model(rng.random(n).astype(dtype))


def uses_an_object(x, model):
    return x * model.weights.std()


LAST = Model(None)


def stores_an_array(x):
    LAST.weights = x * 2
    return x + 1
