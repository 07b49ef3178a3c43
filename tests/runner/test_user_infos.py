"""The sizes at which variants are measured, given their trials."""

from arraybench.protocol import Declared, Failure, Files, Profile
from arraybench.results.model import Key, Origin, Status
from arraybench.runner.kernel_info import KernelSet
from arraybench.runner.plan import Plan
from arraybench.runner.skip_rules import SizeForecast
from arraybench.runner.user_infos import infos_of


def profile(largest, seconds):
    sizes = [n for n in (2**power for power in range(4, 20)) if n <= largest]
    return Profile(
        sizes=sizes,
        sizes_given=False,
        dtypes=["float64"],
        trial={"draws": False},
        tried=sizes,
        seconds=list(map(seconds, sizes)),
        peak_bytes=sizes,
        stored=None,
        files=Files({}, {}),
    )


def infos(**replies):
    declared = Declared([], False, [], [], {}, "first", None)
    return infos_of(dict.fromkeys(replies, declared), replies, Origin("m.py", [], "", {}), 60)


SLOW, QUICK = profile(256, lambda n: 1e-6 * n * n), profile(2**19, lambda n: 1e-8 * n)


def test_a_quick_variant_goes_on_as_far_as_the_first_can_validate_it():
    found = infos(first=SLOW, quick=QUICK)
    assert found["first"].sizes == found["quick"].sizes == (16, 32, 64, 128, 256, 512, 1024)
    # The first is not followed to slower calls than it would be alone.
    assert found["first"].slowest_call_s(1024) == found["first"].slowest_call_s(256)


def test_a_size_whose_reference_would_run_out_of_time_is_skipped_with_that_reason():
    plan = Plan((), KernelSet(infos(first=SLOW, quick=QUICK), ()), sizes_named=True)
    small, large = (
        SizeForecast(plan, 2**40).reason_to_skip(Key("numpy", "quick", "float64", n, "resident"))
        for n in (4096, 8192)
    )
    assert (small, large.status) == (None, Status.SKIPPED)
    assert "name a quicker variant first" in large.reason


def test_no_variant_is_measured_without_a_reference():
    found = infos(first=Failure(Status.FAILED, "it raised"), quick=QUICK)
    assert "validated against first, which failed" in found["quick"].fault.reason
