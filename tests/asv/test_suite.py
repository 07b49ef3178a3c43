"""The asv suite follows from the registries."""

import json
import math
from importlib import import_module
from itertools import pairwise
from pkgutil import iter_modules

import pytest
from records import linear, make_run
from sites import ROOT

from arraybench import kernels
from arraybench.adapter.registry import backend_names, load_backend, switch_libraries
from arraybench.asv.listing import _of_other_backends, built_in_benchmarks
from arraybench.asv.suite import keys_of, to_result
from arraybench.kernels import GROUPS
from arraybench.kernels.registry import KERNELS
from arraybench.results.model import Status
from arraybench.runner.plan import expand

SUITE = {benchmark["name"]: benchmark for benchmark in built_in_benchmarks()}


def test_the_suite_names_exactly_the_points_of_a_run_of_everything():
    declared = {key for benchmark in SUITE.values() for key in keys_of(benchmark)}
    modes = {name: load_backend(name).modes for name in backend_names()}
    usual = {key for key in expand(modes) if key.mode in modes[key.backend]}
    larger = {k._replace(size=n) for k in usual for n in KERNELS[k.kernel].computation.gpu_sizes}
    assert declared == usual | larger


@pytest.fixture(scope="module")
def of_switches():
    return {each["name"]: each for each in _of_other_backends(list(SUITE.values()), [])}


def test_no_committed_result_is_hidden_by_a_changed_name_version_or_parameter(of_switches):
    listed, suite = json.loads((ROOT / "results/benchmarks.json").read_text()), SUITE | of_switches
    for name in listed.keys() - {"version"}:
        assert suite[name]["version"] == listed[name]["version"]
        assert set(keys_of(suite[name])) >= set(keys_of(listed[name]))


def test_a_run_of_everything_has_each_switch_on_the_plain_kernels(of_switches):
    pairs = {key[:2] for benchmark in of_switches.values() for key in keys_of(benchmark)}
    plain = {name for name in KERNELS if not name.endswith(("tuned", "_tf32", "_bf16"))}
    assert pairs == {
        *((switch, kernel) for switch in switch_libraries() for kernel in plain),
        *(("cupy-graph", form) for form in ("tuned", "triad_tuned", "black_scholes_tuned")),
    }


@pytest.mark.parametrize(
    ("pattern", "switches"), [(r"^(dot|matmul)\.", set()), ("numba-parallel", {"numba-parallel"})]
)
def test_a_pattern_has_only_the_switches_that_it_names(pattern, switches):
    listed = _of_other_backends(list(SUITE.values()), [pattern])
    assert {key.backend for benchmark in listed for key in keys_of(benchmark)} == switches


def test_every_kernel_in_a_file_is_in_the_list():
    files = iter_modules(kernels.__path__, "arraybench.kernels.")
    modules = (import_module(file.name) for file in files if not file.name.endswith("registry"))
    defined = [kernel.name for module in modules for kernel in getattr(module, "KERNELS", ())]
    assert sorted(defined) == sorted(GROUPS["all"])


def test_size_ranges_step_by_at_most_two_or_for_a_workload_four_in_values():
    for name, kernel in KERNELS.items():
        counted = kernel.computation
        for a, b in pairwise(counted.sizes):
            if name in GROUPS["workloads"]:
                assert counted.elements(a) < counted.elements(b) <= 4 * counted.elements(a)
            else:
                assert a < b <= 2 * a


def test_asv_gets_round_medians_for_valid_points_only():
    curves = {
        "numpy dot": linear,
        "numba dot": lambda n: Status.INACCURATE,
        "jax-cpu dot": lambda n: Status.WRONG,
        "cupy dot": lambda n: Status.SKIPPED,
    }
    result = to_result(SUITE["dot.track_resident"], make_run(curves).points)
    ok, skipped, wrong, absent, inaccurate = result.result[:5]
    assert ok == pytest.approx(linear(16), rel=0.02)
    assert len(result.samples[0]) == 5
    assert all(map(math.isnan, (inaccurate, skipped, absent)))
    assert (wrong, result.errcode) == (None, 1)
