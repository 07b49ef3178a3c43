"""The asv suite repeats the kernels' ladders as literals, so the two are held together here."""

import importlib
import math
from itertools import pairwise
from pathlib import Path

import pytest
from records import linear, make_run

from arraybench.adapter.registry import backend_names, load_backend
from arraybench.asv.suite import keys_of, to_result
from arraybench.kernels import GROUPS
from arraybench.kernels.registry import KERNELS
from arraybench.modes import MODES
from arraybench.results.model import Status
from arraybench.runner.plan import expand


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])

    def as_asv_lists_it(kernel, mode):
        function = getattr(importlib.import_module(f"benchmarks.{kernel}"), f"track_{mode}")
        params = [list(map(repr, values)) for values in function.params]
        return {"name": f"{kernel}.{function.__name__}", "params": params}

    return as_asv_lists_it


def test_the_suite_names_exactly_the_points_of_a_run_of_everything(benchmark):
    files = (Path(__file__).parents[2] / "benchmarks").glob("[a-z]*.py")
    declared = {
        key
        for file in files
        for mode in MODES
        if hasattr(importlib.import_module(f"benchmarks.{file.stem}"), f"track_{mode}")
        for key in keys_of(benchmark(file.stem, mode))
    }
    modes = {name: load_backend(name).modes for name in backend_names()}
    assert declared == {key for key in expand(modes) if key.mode in modes[key.backend]}


def test_ladders_step_by_at_most_two_or_for_a_workload_four_in_values():
    for name, kernel in KERNELS.items():
        counted = kernel.computation
        for a, b in pairwise(counted.sizes):
            if name in GROUPS["workloads"]:
                assert counted.elements(a) < counted.elements(b) <= 4 * counted.elements(a)
            else:
                assert a < b <= 2 * a


def test_asv_gets_round_medians_for_valid_points_only(benchmark):
    curves = {
        "numpy dot": linear,
        "numba dot": lambda n: Status.INACCURATE,
        "jax-cpu dot": lambda n: Status.WRONG,
        "cupy dot": lambda n: Status.SKIPPED,
    }
    result = to_result(benchmark("dot", "resident"), make_run(curves).points)
    ok, inaccurate, wrong, skipped, absent = result.result[:5]
    assert ok == pytest.approx(linear(16), rel=0.02)
    assert len(result.samples[0]) == 5
    assert all(map(math.isnan, (inaccurate, skipped, absent)))
    assert (wrong, result.errcode) == (None, 1)
