"""The target that no tuned form is slower than a switch, judged on made-up runs."""

import math
from dataclasses import replace

from records import make_run

from arraybench.kernels.registry import KERNELS
from arraybench.results.model import Status
from scripts.targets.tuned_against_switches import rows_of

SIZES = KERNELS["triad"].computation.sizes


def judged(tuned, parallel, jax=lambda n: 3e-4):
    curves = {
        "numba triad_tuned": tuned,
        "numba-parallel triad": parallel,
        "jax-cpu triad": jax,
        # Neither is a rival: one has no switch, and the other is on another device.
        "numpy triad": lambda n: 1e-6,
        "jax-gpu triad": lambda n: 1e-6,
    }
    run = make_run(curves, sizes=SIZES)
    run.backends["numba"] = replace(run.backends["numba"], tuned_forms=["triad_tuned"])
    run.backends["numba-parallel"] = replace(run.backends["numba-parallel"], switch_of="numba")
    (row,) = rows_of(run, "numba")
    return row


def test_the_worst_size_of_the_upper_half_is_judged_against_the_best_rival():
    slow_at = {SIZES[0]: 9e-4, SIZES[-2]: 2.2e-4}
    row = judged(lambda n: slow_at.get(n, 1e-4), lambda n: 2e-4)
    assert (round(row.figure, 6), row.holds) == (1.1, False)
    assert f"{SIZES[-2]:,}" in row.what
    assert row.baseline.startswith("numba-parallel triad")


def test_a_rival_that_is_wrong_is_passed_over_and_a_form_that_is_wrong_misses():
    row = judged(lambda n: 1e-4, lambda n: Status.WRONG)
    assert (row.baseline.split()[0], row.holds) == ("jax-cpu", True)
    assert not judged(lambda n: Status.WRONG if n == SIZES[-1] else 1e-4, lambda n: 2e-4).holds


def test_a_size_that_every_rival_is_too_slow_for_is_no_miss():
    def rival(n):
        return Status.SKIPPED if n == SIZES[-1] else 2e-4

    assert judged(lambda n: 1e-4, rival, rival).figure == 0.5


def test_a_switch_that_runs_the_form_too_has_the_target():
    times = {"numba triad_tuned": 3, "numba-parallel triad_tuned": 1, "numba-parallel triad": 2}
    run = make_run({name: lambda n, s=s: s * 1e-4 for name, s in times.items()}, sizes=SIZES)
    for name, library in (("numba", None), ("numba-parallel", "numba")):
        info = run.backends[name]
        run.backends[name] = replace(info, tuned_forms=["triad_tuned"], switch_of=library)
    rows = [(row.what.split()[0], round(row.figure, 6), row.most) for row in rows_of(run, "numba")]
    assert rows == [("numba", 1.5, math.inf), ("numba-parallel", 0.5, 1.05)]
