"""Seeded simulations with a known answer. `pytest -rP` prints the figures."""

import math
import random
from collections import Counter
from statistics import fmean, median

import pytest

from arraybench import find_crossover
from arraybench.analysis.added_sizes import NARROW, sizes_to_add
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import Rounds, compare_rounds

SIZES = [2**power for power in range(4, 27)]
NOISE = 0.08


def baseline(size):
    return 1e-6 + size * 1e-9


def timings(curve, rng, shared):
    """`shared` is the part of the noise's variance that a round has at all sizes alike."""
    rounds = [rng.gauss(0, NOISE * math.sqrt(shared)) for _ in range(5)]
    rounds[rng.randrange(5)] += math.log(rng.uniform(1.3, 3))

    def own():
        slow = math.log(rng.uniform(1.3, 3)) * (rng.random() < 0.03)
        return rng.gauss(0, NOISE * math.sqrt(1 - shared)) + slow

    return {size: [curve(size) * math.exp(each + own()) for each in rounds] for size in SIZES}


@pytest.fixture(params=[0, 0.5, 1], ids=["noise by point", "half and half", "noise by round"])
def find(request):
    rng = random.Random(3)

    def run(candidate):
        return find_crossover(*(timings(c, rng, request.param) for c in (baseline, candidate)))

    return run


def test_the_truth_is_inside_a_narrow_bracket(find):
    rng, inside, widths, trials = random.Random(4), 0, [], 500
    for _ in range(trials):
        truth, gain = 2 ** rng.uniform(12, 23), 10 ** rng.uniform(0.5, 2)
        launch = baseline(truth) - truth * 1e-9 / gain
        found = find(lambda size, launch=launch, gain=gain: launch + size * 1e-9 / gain)
        crosses = found.outcome == "crosses"
        inside += crosses and found.low <= truth <= found.high
        widths.append(found.high / found.low if crosses else math.inf)
    print(f"inside: {inside / trials:.1%}, median width: {median(widths)}×")
    assert inside / trials >= 0.95
    assert median(widths) <= 2.5


@pytest.mark.parametrize(
    ("outcome", "faster_at"),
    [("always", SIZES), ("never", []), ("mixed", SIZES[:8]), ("mixed", SIZES[8:14])],
    ids=["always", "never", "mixed, early", "mixed, in the middle"],
)
def test_a_planted_outcome_is_found(find, outcome, faster_at):
    def candidate(size):
        return baseline(size) * 1.5 ** (-1 if size in faster_at else 1)

    right = sum(find(candidate).outcome == outcome for _ in range(200)) / 200
    print(f"right: {right:.1%}")
    assert right >= 0.95


def test_one_noisy_round_of_identical_curves_does_not_cross():
    rng = random.Random(6)

    def once():
        return {size: [baseline(size) * rng.lognormvariate(0, NOISE)] for size in SIZES}

    assert "crosses" not in {find_crossover(once(), once()).outcome for _ in range(500)}


def test_identical_curves_never_cross(find):
    outcomes = Counter(find(baseline).outcome for _ in range(1000))
    print({str(outcome): count for outcome, count in outcomes.items()})
    assert outcomes["crosses"] == 0
    assert outcomes["tie"] + outcomes["unknown"] >= 950


def adaptive_run(curves, fixed, rng, rounds):
    """Measure as the runner does, and return the crossovers with and without the added sizes.

    `fixed` maps each fixed size to its number of rounds. The added sizes are returned too.
    """
    shared, slow_rounds = rng.choice([0, 0.5, 1]), [rng.randrange(5) for _ in curves]
    last_round, sides = dict(fixed), [{} for _ in curves]

    def slowdown(applies):
        return math.log(rng.uniform(1.3, 3)) if applies else 0

    def is_clear(size):
        theirs, ours = (side.get(size) for side in sides)
        return ours and len(ours.logs) >= 3 and ours.is_clear_of(theirs)

    def compared(sizes):
        return SeriesComparison(compare_rounds(*({n: side[n] for n in sizes} for side in sides)))

    for done in range(rounds):
        if 1 <= done <= rounds - 3:
            last_round |= dict.fromkeys(sizes_to_add(compared(last_round)), min(done + 5, rounds))
        due = [size for size, last in last_round.items() if done < last and not is_clear(size)]
        for side, curve, slow_round in zip(sides, curves, slow_rounds, strict=True):
            common = rng.gauss(0, NOISE * math.sqrt(shared)) + slowdown(done == slow_round)
            for size in due:
                own = rng.gauss(0, NOISE * math.sqrt(1 - shared)) + slowdown(rng.random() < 0.03)
                earlier = side[size].logs if size in side else []
                side[size] = Rounds([*earlier, math.log(curve(size)) + common + own])
    return compared(last_round).crossover, compared(fixed).crossover, last_round.keys() - fixed


def fixed_rounds(sizes, crossing, rng):
    """Give the sizes far from the crossing three rounds, or two if their calls are slow."""
    slow_from = crossing * 2 ** rng.uniform(-2, 8)
    is_near = {n: crossing / 2 <= n <= 2 * crossing for n in sizes}
    return {n: 5 if is_near[n] else 3 if n < slow_from else 2 for n in sizes}


def like_dot(rng):
    """The log speed-up has a slope of 0.55 to 1 at the crossing."""
    truth, gain = 2 ** rng.uniform(12, 23), 10 ** rng.uniform(0.5, 2)
    return SIZES, truth, (baseline, lambda size: baseline(truth) + (size - truth) * 1e-9 / gain)


def like_matmul(rng):
    """The log speed-up has a slope of 1.9 to 2.8 at the crossing."""
    truth, power = 2 ** rng.uniform(6, 13), rng.uniform(2, 3)
    curves = (
        lambda size: 0.05 + 0.95 * (size / truth) ** power,
        lambda size: 0.98 + 0.02 * (size / truth) ** power,
    )
    return SIZES[:11], truth, curves


def width(found):
    return found.high / found.low if found.low else math.inf


@pytest.mark.parametrize("step", [1, 2], ids=["2x apart", "4x apart"])
@pytest.mark.parametrize("plant", [like_dot, like_matmul])
@pytest.mark.parametrize("rounds", [6, 7])
def test_a_few_added_sizes_narrow_the_bracket_around_the_truth(plant, step, rounds):
    rng, trials = random.Random(7), []
    for _ in range(300):
        sizes, truth, curves = plant(rng)
        fixed = fixed_rounds(sizes[::step], truth, rng)
        found, before, added = adaptive_run(curves, fixed, rng, rounds)
        is_inside = found.low is not None and found.low <= truth <= found.high
        trials.append((is_inside, width(found), len(added), width(found) > width(before)))
    inside, widths, counts, worse = zip(*trials, strict=True)
    print(
        f"inside: {fmean(inside):.1%}, median width: {median(widths):.2f}×, "
        f"narrow: {fmean(each <= NARROW for each in widths):.0%}, "
        f"added: {fmean(counts):.1f}, wider or lost: {fmean(worse):.1%}"
    )
    assert fmean(inside) >= 0.95
    # In this much noise, only about half of the shallow crossings become narrow.
    narrowest = 1.75 if plant is like_dot else NARROW
    assert median(widths) <= (narrowest, 2)[step - 1]
    assert fmean(counts) <= 3 + step
    assert fmean(worse) <= 0.01


@pytest.mark.parametrize("step", [1, 2], ids=["2x apart", "4x apart"])
@pytest.mark.parametrize("rounds", [6, 7])
def test_identical_curves_never_cross_when_sizes_may_be_added(step, rounds):
    rng = random.Random(8)
    # No size is clear, so only slow calls get fewer rounds.
    fixed = {size: 5 if baseline(size) < 0.004 else 3 for size in SIZES[::step]}
    runs = [adaptive_run((baseline, baseline), fixed, rng, rounds) for _ in range(300)]
    assert [found for found, _, _ in runs if found.outcome == "crosses"] == []
    assert fmean(len(added) for _, _, added in runs) <= 0.1
