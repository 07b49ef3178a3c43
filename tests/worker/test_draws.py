"""Fixed random streams, and the judgement of results that come from other streams."""
# ruff: noqa: NPY002

import random

import numpy as np
import pytest
from numpy.random import default_rng

from arraybench.worker.validation.draws import draws_numbers, judge_other_draws, same_draws

LIVE = default_rng(1)
STATE = np.random.RandomState(1)
DRAWS = {
    "legacy": lambda: np.random.randn(3),
    "unseeded": lambda: default_rng().random(3),
    "seeded": lambda: default_rng(7).random(3),
    "seeded legacy": lambda: (np.random.seed(7), np.random.rand(3))[1],
    "seeded RandomState": lambda: np.random.RandomState(7).rand(3),
    "live": lambda: LIVE.random(3),
    "spawned": lambda: LIVE.spawn(1)[0].random(3),
    "live RandomState": lambda: STATE.randn(3),
    "Python": lambda: np.array([random.random() for _ in range(3)]),
}


def fixed(draw):
    with same_draws():
        return draw()


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_each_way_to_draw_is_noticed_and_repeats(draw):
    assert draws_numbers(draw)
    assert np.array_equal(fixed(draw), fixed(draw))


def test_a_function_that_draws_nothing_is_not_said_to():
    assert not draws_numbers(lambda: np.ones(3).sum())


def test_a_generator_with_entropy_of_its_own_starts_as_in_any_other_process():
    assert fixed(default_rng().random) == fixed(default_rng().random)


def test_generators_keep_their_own_streams():
    first, second = default_rng(1), default_rng(2)
    assert fixed(first.random) == default_rng(1).random() != fixed(second.random)
    assert fixed(lambda: default_rng().random() - default_rng().random())


def judged(result, draw):
    return judge_other_draws((np.asarray(result),), lambda: (np.asarray(fixed(draw)),))


@pytest.mark.parametrize(
    "make",
    [lambda: np.random, lambda: LIVE, lambda: default_rng(7), lambda: np.random.RandomState(7)],
)
def test_other_draws_are_wrong_only_if_they_are_out_of_numpys_range(make, monkeypatch):
    monkeypatch.setattr("arraybench.worker.validation.draws._MOST_RUNS", 12)
    other = default_rng(99).normal(size=2000)
    assert not judged(other, lambda: make().normal(size=2000))
    assert judged(2 * other, lambda: make().normal(size=2000))


@pytest.mark.parametrize(
    "statistic",
    [
        lambda rng: rng.standard_cauchy(50).mean(),
        lambda rng: (rng.random(50) < 0.002).sum(),
        lambda rng: (lambda z: (z - z.mean()) / z.std())(rng.lognormal(0, 2, 50)),
    ],
)
def test_heavy_tails_rare_events_and_fixed_moments_raise_no_alarm(statistic):
    seeds = iter(range(100, 10_000))

    def on_numpy():
        return (np.asarray(statistic(default_rng(next(seeds)))),)

    results = (np.asarray(statistic(default_rng(seed))) for seed in range(50))
    assert not any(judge_other_draws((each,), on_numpy) for each in results)


def test_a_result_is_not_called_wrong_if_numpys_never_varies():
    assert not judged(np.full(3, 5.0), lambda: np.ones(3))
