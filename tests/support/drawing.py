"""Functions of one vector that draw random numbers, each in a way that people use."""
# ruff: noqa: NPY002

import random
from functools import cache

import numpy as np
from numpy.random import PCG64, Generator, default_rng, normal

RNG = np.random.default_rng(42)
OTHER_RNG = np.random.default_rng(43)
STATE = np.random.RandomState(3)
UNIFORM = RNG.uniform


def unseeded(x):
    return x * np.exp(0.2 * np.random.standard_normal(x.shape[0]))


def seeded(x):
    return x + default_rng(7).standard_normal(len(x))


def legacy(x):
    np.random.seed(7)
    return x + np.random.randn(len(x)) + np.random.rand(len(x), 2).sum(1)


def fresh(x):
    rng = np.random.default_rng()
    return rng.normal(1.0, 2.0, x.shape) * rng.random(x.shape, dtype=np.float32)


def imported(x):
    return x + normal(size=len(x)) + normal(scale=3.0, size=x.shape)


def bit_generator(x):
    return x + Generator(PCG64(5)).exponential(2.0, len(x))


def module_level(x):
    return x * (RNG.random(len(x)) - OTHER_RNG.random(len(x)))


def default_argument(x, rng=RNG):
    return x + rng.integers(0, 10, len(x))


def array_parameters(x):
    return np.random.normal(x, 1 + x) + np.random.poisson(10 * x) + np.random.uniform(0, x)


def by_rejection(x):
    first = np.random.normal()
    rest = np.random.gamma(2.0, size=len(x)) + np.random.beta(2, 3, len(x))
    return x * first + rest + np.random.normal(size=len(x)) + np.random.binomial(9, 0.3, len(x))


def in_a_loop(x):
    for _ in range(3):
        x = x + np.random.lognormal(0.0, 0.1, x.shape) * x[np.random.randint(len(x))]
    return x


def resampled(x):
    weighted = np.random.choice(x, len(x), p=x / x.sum())
    return weighted + np.random.choice(x, size=len(x)) + np.random.permutation(x)


def chosen(x):
    rng = default_rng(1)
    steps = rng.choice([-1, 1], size=len(x))
    return steps * x[rng.permutation(len(x))] + rng.choice(len(x), len(x), p=x / x.sum())


def shuffled(x):
    y = x.copy()
    np.random.shuffle(y)
    return y


def random_state(x):
    return x + np.random.RandomState(0).randn(len(x)) + STATE.normal(size=len(x))


def bound_method(x):
    return x + UNIFORM(-1, 1, len(x))


def correlated(x):
    return x[:, None] + RNG.multivariate_normal([0, 1], [[2, 1], [1, 2]], len(x))


def generator_with_arrays(x):
    return RNG.normal(x, 2.0)


def distinct(x):
    return x[RNG.choice(len(x), 5, replace=False)]


def spawned(x):
    first, second = RNG.spawn(2)
    return x + first.random(len(x)) - second.random(len(x))


def computed_arguments(x):
    rng = default_rng(np.random.randint(1000))
    return rng.choice(x, x.shape) + rng.choice(np.int64(9)) + rng.choice(x, np.int64(2)).sum()


def cached(x):
    return x * _weights(len(x)) + np.random.rand(len(x))


@cache
def _weights(count):
    return default_rng(0).random(count)


def by_python(x):
    return x * random.random()


EVERYWHERE = [unseeded, seeded, legacy, fresh, imported, bit_generator, module_level]
EVERYWHERE += [default_argument, array_parameters, by_rejection, in_a_loop, resampled, chosen]
EVERYWHERE += [shuffled]
# The library that cannot run each, and a part of its advice.
LIMITS = {
    computed_arguments: ("jax-cpu", "leave out"),
    by_python: ("jax-cpu", "draw with np.random"),
    cached: ("numba", "_weights"),
    random_state: ("numba", "default_rng"),
    bound_method: ("numba", "rng.uniform("),
    correlated: ("numba", "cholesky"),
    generator_with_arrays: ("numba", "np.random.normal"),
    distinct: ("numba", "permutation"),
    spawned: ("numba", "default_rng"),
}
