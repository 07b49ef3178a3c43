import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from records import SIZES, flat, linear

from arraybench import find_crossover


def rounds(curve, count=5, sizes=SIZES):
    return {size: [curve(size) * (1 + n / 200) for n in range(count)] for size in sizes}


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


@pytest.mark.parametrize("factor", [0.05, 0.5, 2, 20])
@pytest.mark.parametrize("side", ["baseline", "candidate"])
def test_no_outlier_at_any_size_puts_the_truth_outside_the_bracket(side, factor):
    for size in SIZES:
        sides = {"baseline": rounds(linear), "candidate": rounds(flat)}
        sides[side][size] = [seconds * factor for seconds in sides[side][size]]
        found = find_crossover(**sides)
        assert found.outcome == "crosses", size
        assert 2048 <= found.low <= 6000 <= found.high <= 16384, size


@pytest.mark.parametrize(("factor", "outcome"), [(0.5, "always"), (2, "never"), (1, "tie")])
def test_no_outlier_makes_a_crossover_where_there_is_none(factor, outcome):
    for size, outlier in itertools.product(SIZES, (0.1, 10)):
        candidate = rounds(lambda n: linear(n) * factor)
        candidate[size] = [seconds * outlier for seconds in candidate[size]]
        assert find_crossover(rounds(linear), candidate).outcome == outcome, (size, outlier)


@pytest.mark.parametrize("width", [2, 3])
def test_a_noisy_stretch_widens_the_bracket_and_does_not_move_it(width):
    stretch = [8192, 16384, 32768][:width]
    found = find_crossover(rounds(linear), rounds(lambda n: flat(n) * (4 if n in stretch else 1)))
    assert (found.low, found.high) == (4096, 2 * stretch[-1])


def test_two_slow_rounds_move_nothing():
    slow = {size: [t * 3 for t in times[:2]] + times[2:] for size, times in rounds(flat).items()}
    found = find_crossover(rounds(linear), slow)
    assert (found.low, found.size, found.high) == (4096, pytest.approx(6000, rel=0.01), 8192)


def test_a_slow_round_of_two_makes_no_crossover():
    baseline = rounds(linear) | {n: [linear(n), 3 * linear(n)] for n in SIZES[-4:]}
    assert find_crossover(baseline, rounds(linear)).outcome == "tie"


def test_a_cache_cliff_is_no_outlier():
    found = find_crossover(rounds(lambda n: linear(n) * (4 if n > 3000 else 1)), rounds(flat))
    assert (found.low, found.high) == (2048, 4096)


def test_a_win_at_the_last_size_stands_if_the_curve_was_heading_for_it():
    found = find_crossover(rounds(linear, sizes=SIZES[:10]), rounds(flat))
    assert (found.low, found.high) == (4096, 8192)


def test_missing_sizes_widen_the_bracket():
    gappy = {size: times for size, times in rounds(flat).items() if size not in (4096, 8192)}
    found = find_crossover(rounds(linear), gappy | {4096: []})
    assert (found.low, found.size, found.high) == (2048, 6000, 16384)


def test_a_size_with_one_round_is_no_end_of_a_bracket():
    def side(curve):
        return rounds(curve) | rounds(curve, 1, [5120, 7168])

    found = find_crossover(side(linear), side(flat))
    assert (found.low, found.size, found.high) == (4096, 6000, 8192)


def test_each_end_of_a_narrow_bracket_differs_by_the_margin():
    sizes = [*SIZES, 5120, 5632, 6400, 7168]
    found = find_crossover(rounds(linear, sizes=sizes), rounds(flat, sizes=sizes))
    assert (found.low, found.high) == (5120, 7168)


def test_an_undecided_close_size_does_not_cut_off_the_next_one():
    sizes = [*SIZES, 4608, 5120, 7168]
    baseline = rounds(lambda n: flat(n) if n == 4608 else linear(n), sizes=sizes)
    found = find_crossover(baseline, rounds(flat, sizes=sizes))
    assert (found.low, found.high) == (5120, 7168)


def test_close_sizes_do_not_turn_a_win_at_the_last_size_into_a_spike():
    sizes = [*SIZES[:10], 5632, 6144]
    found = find_crossover(rounds(linear, sizes=sizes), rounds(flat, sizes=sizes))
    assert (found.low, found.high) == (4096, 8192)


def test_a_size_range_that_ends_early_says_nothing_of_larger_sizes():
    assert find_crossover(rounds(linear, sizes=SIZES[:8]), rounds(flat)).outcome == "never"


def test_an_unproven_lead_is_not_called_never():
    noisy = {n: [linear(n) * f for f in (0.5, 0.6, 0.7, 1.1, 1.2)] for n in SIZES[8:12]}
    steady = {n: [linear(n) * f for f in (0.6, 0.7, 1, 1.1, 1.2)] for n in SIZES[8:12]}
    found = find_crossover(rounds(linear) | steady, rounds(lambda n: 2 * linear(n)) | noisy)
    assert found.outcome == "unknown"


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
