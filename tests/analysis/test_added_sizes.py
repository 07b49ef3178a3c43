import pytest
from hypothesis import given
from hypothesis import strategies as st
from records import SIZES, flat, linear

from arraybench.analysis.added_sizes import sizes_to_add
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import compare


def compared(rounds, baseline=linear, candidate=flat):
    """`rounds` maps each size to its number of rounds."""
    sides = (
        {size: [curve(size) * (1 + n / 200) for n in range(rounds[size])] for size in rounds}
        for curve in (baseline, candidate)
    )
    return SeriesComparison(compare(*sides))


@pytest.mark.parametrize("rounds", [1, 2, 5])
@pytest.mark.parametrize("sizes", [SIZES, SIZES[::2]], ids=["2x apart", "4x apart"])
def test_one_request_is_enough_on_a_quiet_machine(sizes, rounds):
    added = sizes_to_add(compared(dict.fromkeys(sizes, rounds)))
    found = compared(dict.fromkeys([*sizes, *added], 5)).crossover
    assert found.high / 1.5 <= found.low < 6000 < found.high


def test_nothing_is_added_while_the_new_sizes_look_sufficient():
    assert sizes_to_add(compared(dict.fromkeys(SIZES, 2) | {5120: 1, 7168: 1})) == []


def test_nothing_is_added_to_an_interval_that_is_narrow_enough():
    assert sizes_to_add(compared(dict.fromkeys(SIZES, 5)), width=2) == []


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_nothing_is_added_without_a_crossover(factor):
    assert (
        sizes_to_add(compared(dict.fromkeys(SIZES, 5), linear, lambda n: factor * linear(n))) == []
    )


def test_nothing_is_added_where_the_sides_are_within_the_margin():
    comparison = compared(dict.fromkeys(SIZES, 5), lambda n: flat(n) * (n / 8192) ** 0.15)
    assert (comparison.crossover.low, comparison.crossover.high) == (4096, 16384)
    assert sizes_to_add(comparison) == []


def test_an_outlier_is_not_asked_for_again():
    rounds = dict.fromkeys([*SIZES, 5120], 5)
    comparison = compared(rounds, lambda n: linear(n) * (9 if n == 5120 else 1))
    assert comparison.outliers == [5120]
    assert set(sizes_to_add(comparison)).isdisjoint(rounds)


def test_a_tie_that_turns_into_a_win_is_narrowed_to_where_it_passes_the_margin():
    rounds = dict.fromkeys(SIZES[::2], 5)
    for _ in range(5):
        comparison = compared(rounds, lambda n: max(linear(n), flat(n)))
        rounds |= dict.fromkeys(sizes_to_add(comparison), 5)
    found = comparison.crossover
    assert found.high / 1.5 <= found.low < 6600 < found.high


@given(
    st.dictionaries(
        st.integers(1, 40) | st.integers(1, 2**40),
        st.lists(st.floats(0.7, 1.4), min_size=1, max_size=6),
        min_size=2,
    ),
    st.floats(1, 4),
)
def test_added_sizes_are_new_and_on_the_grid(noise, width):
    middle = sorted(noise)[len(noise) // 2]
    baseline = {size: [each * size / middle for each in noise[size]] for size in noise}
    candidate = {size: [0.8] * len(noise[size]) for size in noise}
    added = sizes_to_add(SeriesComparison(compare(baseline, candidate)), width)
    assert len(set(added) - noise.keys()) == len(added) <= 2
    assert all(min(noise) < size < max(noise) for size in added)
    assert all(len(f"{size:b}".rstrip("0")) <= 4 for size in added)
