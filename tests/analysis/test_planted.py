"""Seeded simulations with a known answer. `pytest -rP` prints the figures."""

import math
import random
from collections import Counter
from statistics import median

import pytest

from arraybench import find_crossover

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
