"""Which changes between two runs count as slower, faster or lost."""

import random
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest
from msgspec import structs
from records import SIZES, add_ceilings, flat, linear, make_run

from arraybench.analysis.diff import diff
from arraybench.analysis.verdicts import analyse
from arraybench.report.diff import print_diff
from arraybench.report.terminal.screen import as_text
from arraybench.results.model import Pass, Status

KERNELS = ("loop", "vectorized", "dot")
MANY = {
    f"{backend} {kernel}": lambda n, kernel=kernel: linear(n) * len(kernel)
    for backend in ("numpy", "numba")
    for kernel in KERNELS
}


def compared(old, new):
    return diff(*analyse([old]), *analyse([new]))


def found(old, new):
    changes = compared(old, new).changes
    return Counter((key.kernel, change) for key, change in changes.items())


def scaled(run, time, reference_loop=1.0, cores=1.0):
    """`time` is a factor, or gives one for a key."""
    for key, point in run.points.items():
        factor = time(key) if callable(time) else time
        point.rounds = [
            structs.replace(
                each,
                seconds=[each.seconds[0] * factor],
                reference_loop_s=reference_loop and each.reference_loop_s * reference_loop,
                cores=cores,
            )
            for each in point.rounds
        ]
    return run


def on_shared_cores(curves, rng, name):
    """A core is at full or half speed, in a share of the moments that differs from run to run."""
    run, slow_share = make_run(curves, name), rng.random()
    for key, point in run.points.items():
        for i, each in enumerate(point.rounds):
            slowness = 2 if rng.random() < slow_share else 1
            stall = 3 if rng.random() < 0.03 else 1
            factor = slowness ** (0.9 if key.size < 4096 else 0.5) * stall
            seconds = [each.seconds[0] * factor * rng.lognormvariate(0, 0.08)]
            reference_loop_s = 2e-5 * slowness * rng.lognormvariate(0, 0.05)
            point.rounds[i] = structs.replace(
                each, seconds=seconds, reference_loop_s=reference_loop_s
            )
    return run


@pytest.mark.slow
def test_on_noisy_drifting_cores_alarms_are_rare_and_a_doubling_is_caught():
    rng, slowed = random.Random(5), MANY | {"numba dot": lambda n: 2 * MANY["numba dot"](n)}
    false_alarms = caught = 0
    for _ in range(30):
        old = on_shared_cores(MANY, rng, "1")
        again = found(old, on_shared_cores(MANY, rng, "2"))
        false_alarms += any(change in ("slower", "faster") for _, change in again)
        caught += found(old, on_shared_cores(slowed, rng, "2"))["dot", "slower"] > 0
    assert false_alarms <= 3
    assert caught >= 27


def test_each_point_is_slower_faster_same_or_undecided():
    factors = {"loop": 2, "vectorized": 0.5, "dot": 1, "tuned": 1.12}
    curves = {f"numpy {kernel}": linear for kernel in factors}
    changes = found(
        make_run(curves), scaled(make_run(curves, "2"), lambda key: factors[key.kernel])
    )
    assert changes == dict.fromkeys(
        zip(factors, ("slower", "faster", "same", "undecided"), strict=True), len(SIZES)
    )


def test_the_more_points_are_compared_the_more_one_must_show():
    def change_of_one(curves, sizes):
        old, new = (make_run(curves, name, sizes=sizes) for name in "12")
        key = next(iter(old.points))
        return compared(old, scaled(new, lambda each: 1.22 if each == key else 1)).changes[key]

    assert change_of_one({"numpy dot": linear}, [16]) == "slower"
    assert change_of_one(MANY, SIZES) == "undecided"


def test_a_slower_machine_is_told_from_a_slower_kernel_by_the_reference_loop():
    old, one = make_run({"numpy dot": linear}), {"numpy dot": linear}
    assert compared(old, scaled(make_run(one, "2"), 1.79)).is_worse
    drifted = compared(old, scaled(make_run(one, "2"), 1.79, reference_loop=1.79))
    assert (drifted.is_worse, drifted.drift.yardstick) == (False, pytest.approx(1.79))
    assert compared(old, scaled(make_run(one, "2"), 2 * 1.79, reference_loop=1.79)).is_worse
    assert not compared(old, scaled(make_run(one, "2"), 1, reference_loop=0.5)).is_worse


def test_what_everything_has_in_common_is_drift():
    assert not compared(make_run(MANY), scaled(make_run(MANY, "2"), 1.5)).is_worse
    new = scaled(make_run(MANY, "2"), lambda key: 3 if key.kernel == "loop" else 1.5)
    assert found(make_run(MANY), new)["loop", "slower"] == 2 * len(SIZES)


def test_a_change_in_everything_that_no_machine_explains_is_the_codes():
    slow = scaled(make_run(MANY, "2"), 20)
    assert set(compared(make_run(MANY), slow).changes.values()) == {"slower"}
    assert set(compared(slow, make_run(MANY, "3")).changes.values()) == {"faster"}


def test_one_function_under_two_names_is_not_everything():
    curves = {
        f"{backend} {kernel}": lambda n, factor=factor: factor * linear(n)
        for backend, factor in (("numpy", 1), ("jax-cpu", 3))
        for kernel in ("dot", "tuned")
    }
    assert compared(make_run(curves), scaled(make_run(curves, "2"), 2)).is_worse


def test_without_a_reference_loop_more_is_asked_for():
    def worse(factor):
        old = scaled(make_run({"numpy dot": linear}), 1, reference_loop=None)
        return compared(old, scaled(make_run({"numpy dot": linear}, "2"), factor)).is_worse

    assert (worse(1.4), worse(2)) == (False, True)


@pytest.mark.parametrize(("cores", "worse"), [(0.0, True), (1.0, True), (2.0, False)])
def test_a_busy_machine_excuses_threaded_calls_anything(cores, worse):
    new = scaled(make_run({"numpy dot": linear}, "2"), 50, cores=cores)
    new.passes = [Pass(backend="numpy", round=1, seconds=1.0, startup_s=0.1, other_cores=1.0)]
    assert compared(make_run({"numpy dot": linear}), new).is_worse == worse


def test_two_machines_have_no_drift():
    across = compared(make_run(MANY), scaled(make_run(MANY, "2", "other"), 2, reference_loop=2))
    assert (set(across.changes.values()), across.drift) == ({"slower"}, None)
    assert [each.what for each in across.environment] == ["machine name"]


@pytest.mark.parametrize(("sizes", "change"), [([64], "undecided"), (SIZES, "slower")])
def test_a_lone_point_caught_in_its_slow_mode_is_no_change(sizes, change):
    old, new = (make_run({"jax-cpu dot": flat}, name) for name in "12")
    for point in old.points.values():
        for each in point.rounds[:2]:
            each.seconds[0] *= 3
    changes = compared(old, scaled(new, lambda key: 3 if key.size in sizes else 1)).changes
    assert [each for key, each in changes.items() if key.size == 64] == [change]


def test_one_round_decides_nothing():
    new = scaled(make_run({"numpy dot": linear}, "2"), 1.79)
    for point in new.points.values():
        del point.rounds[1:]
    assert set(found(make_run({"numpy dot": linear}), new)) == {("dot", "undecided")}


def test_a_crossover_moves_with_a_time_and_not_with_the_selection():
    curves = {"numpy dot": linear, "cupy dot": flat}
    old = make_run(curves | {"numba tuned": lambda n: linear(n) / 8})
    slower_at_16 = scaled(make_run(curves, "2"), lambda key: 1 + (key[::3] == ("cupy", 16)))
    assert compared(old, slower_at_16).is_worse
    assert compared(old, slower_at_16).moved == []
    slower = scaled(make_run(curves, "2"), lambda key: 1 + (key.backend == "cupy"))
    assert [(a.crossover.low, b.crossover.low) for a, b in compared(old, slower).moved] == [
        (4096, 8192)
    ] * 2


def test_another_host_of_the_same_name_shows_in_its_cache():
    sides = (analyse([make_run({"numpy dot": linear}, cpu_cache_bytes=n << 20)]) for n in (32, 8))
    (found,) = diff(*(findings for (findings,) in sides)).environment
    assert (found.what, found.old, found.new) == ("CPU cache", "32 MiB", "8 MiB")


def test_ceilings_that_differ_are_shown():
    old = add_ceilings(make_run({"numpy dot": linear}), "numpy", memory=100e9, matmul=1e12)
    new = add_ceilings(make_run({"numpy dot": linear}, "2"), "numpy", memory=60e9, matmul=1.1e12)
    text = " ".join(as_text(partial(print_diff, full=True), compared(old, new)).split())
    assert "cpu memory bandwidth 100 GB/s 60 GB/s" in text
    assert "TFLOP/s" not in text


@pytest.mark.parametrize("status", Status)
def test_a_status_that_lasts_is_no_worse(status):
    curves = {"numpy dot": linear, "numba dot": linear if status is Status.OK else lambda n: status}
    assert not compared(make_run(curves), make_run(curves, "2")).is_worse


@pytest.mark.parametrize(
    ("reason", "peak", "is_worse"),
    [
        ("CuPy is not installed", 100, False),
        ("too slow: predicted 3 s a call", 900, False),
        ("too large: needs about 9 GB of memory and 1 GB is free", 100, False),
        ("too large: needs about 9 GB of memory and 1 GB is free", 900, True),
        ("too large: out of memory at size 2,048", 900, True),
        ("too large: in timing, the worker's memory passed its cap of 1 GB", 900, True),
    ],
)
def test_a_skip_is_a_loss_only_for_memory_that_was_not_needed_before(reason, peak, is_worse):
    old = make_run({"numpy dot": linear})
    new = make_run({"numpy dot": lambda n: Status.SKIPPED if n > 1024 else linear(n)}, "2")
    for key, point in new.points.items():
        old.points[key].host_bytes = 100
        point.host_bytes, point.reason = (peak, None) if point.is_ranked else (None, reason)
    assert compared(old, new).is_worse == is_worse


@pytest.mark.parametrize(("timeout_s", "is_worse"), [(60.0, True), (1.0, False)])
def test_a_series_that_is_now_too_slow_at_every_size_is_lost(timeout_s, is_worse):
    new = make_run({"numpy dot": lambda n: Status.SKIPPED}, "2")
    new.header = replace(new.header, timeout_s=timeout_s)
    for point in new.points.values():
        point.reason = "too slow: predicted 90 s a call"
    assert compared(make_run({"numpy dot": linear}), new).is_worse == is_worse
