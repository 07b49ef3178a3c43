import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from records import SIZES, flat, linear

import arraybench
from arraybench import find_crossover


def rounds(curve, count=5, sizes=SIZES):
    return {size: [curve(size) * (1 + n / 200) for n in range(count)] for size in sizes}


def test_the_python_api_is_one_function():
    assert arraybench.__all__ == ["find_crossover"]


def test_a_crossover_is_bracketed_and_interpolated():
    found = find_crossover(rounds(linear), rounds(flat))
    assert (found.outcome, found.low, found.size, found.high) == ("crosses", 4096, 6000, 8192)


@pytest.mark.parametrize(
    ("candidate", "outcome"),
    [
        (lambda n: linear(n) / 2, "always"),
        (lambda n: linear(n) * 2, "never"),
        (lambda n: linear(n) * (0.5 if 100 < n < 10_000 else 2), "mixed"),
        (lambda n: linear(n) * 0.97, "tie"),
    ],
)
def test_the_other_outcomes_have_no_size(candidate, outcome):
    found = find_crossover(rounds(linear), rounds(candidate))
    assert (found.outcome, found.size, found.low, found.high) == (outcome, None, None, None)


def test_no_shared_size_or_wild_noise_is_unknown():
    assert find_crossover({1: [1.0]}, {2: [1.0]}).outcome == "unknown"
    noisy = {size: [1, 2, 4, 8, 16] for size in SIZES}
    assert find_crossover(noisy, noisy).outcome == "unknown"


def test_one_round_gives_no_interval():
    found = find_crossover(rounds(linear, 1), rounds(flat, 1))
    assert (found.outcome, found.size, found.low, found.high) == ("crosses", 6000, None, None)


def test_a_spiking_size_and_a_slow_round_move_nothing():
    candidate = rounds(lambda n: flat(n) * (1000 if n == 2**16 else 1))
    candidate = {size: [times[0] * 50, *times[1:]] for size, times in candidate.items()}
    found = find_crossover(rounds(linear), candidate)
    assert (found.low, found.high) == (4096, 8192)


def test_equal_curves_under_noise_are_not_given_a_crossover():
    rng = random.Random(1)

    def noisy():
        return {n: [linear(n) * rng.lognormvariate(0, 0.05) for _ in range(5)] for n in SIZES}

    assert {find_crossover(noisy(), noisy()).outcome for _ in range(100)} <= {"tie", "unknown"}


@pytest.mark.parametrize("times", [1.0, [0.0], [-1.0], [math.nan], [math.inf], ["1"], [None]])
def test_bad_times_are_refused_by_name(times):
    with pytest.raises(ValueError, match=r"the candidate has 16.*one per round"):
        find_crossover({16: [1.0]}, {16: times})


timings = st.dictionaries(
    st.sampled_from(SIZES[:7]), st.lists(st.floats(0.5, 2), min_size=2, max_size=5), min_size=4
)


@given(timings, timings)
def test_a_size_lies_inside_its_bracket(baseline, candidate):
    found = find_crossover(baseline, candidate)
    if found.outcome == "crosses":
        assert found.low <= found.size <= found.high
        assert {found.low, found.high} <= baseline.keys() & candidate.keys()
    else:
        assert found.size is None
