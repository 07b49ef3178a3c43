"""The ten workloads: what they compute, what they declare, and their forms on the CPU."""

import math

import checks
import numba
import numpy as np
import pytest
from scipy import ndimage, spatial, special, stats

from arraybench.backends.numba import simd
from arraybench.kernels import GROUPS, black_scholes, stencil
from arraybench.kernels.model import is_array
from arraybench.kernels.registry import COMPUTATIONS, KERNELS
from arraybench.user.nested import as_tuple
from arraybench.worker.validation.reference import make_inputs

DTYPES = ["float32", "float64"]
PLAIN = [name for name in GROUPS["workloads"] if not KERNELS[name].form_of]


def by_scipy_prices(spot, strike, years):
    rate, spread = black_scholes.RATE, black_scholes.VOLATILITY * np.sqrt(years)
    d1 = (np.log(spot / strike) + rate * years) / spread + spread / 2
    owed, cdf = strike * np.exp(-rate * years), stats.norm.cdf
    return spot * cdf(d1) - owed * cdf(d1 - spread), owed * cdf(spread - d1) - spot * cdf(-d1)


def by_scipy_heat(plate, steps):
    inside = np.pad(np.ones(np.subtract(plate.shape, 2)), 1)
    for _ in range(steps):
        plate = plate + stencil.DIFFUSION * inside * ndimage.laplace(plate)
    return plate


def sequence_by_sequence(inputs, weights):
    states = np.zeros(inputs.shape[1:])
    for state, sequence in zip(states, inputs.swapaxes(0, 1), strict=True):
        for given in sequence:
            state[:] = np.tanh(given + weights.T.dot(state))
    return states


OTHER_WAYS = {
    "triad": lambda b, c: b + c + c + c,
    "black_scholes": by_scipy_prices,
    "stencil": by_scipy_heat,
    "softmax": lambda x: special.softmax(x, axis=1),
    "attention": lambda q, k, v: special.softmax(np.einsum("id,jd->ij", q, k) / 8, axis=1) @ v,
    "pairwise": lambda x: spatial.distance.cdist(x, x),
    "recurrence": sequence_by_sequence,
    "histogram": lambda x: np.bincount((x * 1024).astype(int), minlength=1024),
    "fft": lambda x: np.exp(-2j * np.pi * np.outer(range(34), range(67)) / 67) @ x,
    "sort": lambda x: np.array(sorted(x)),
}


@pytest.mark.parametrize("name", PLAIN)
def test_it_computes_what_its_name_says(name):
    inputs = make_inputs(COMPUTATIONS[name], "float64", 67, seed=1)
    ours, theirs = KERNELS[name].function(*inputs), OTHER_WAYS[name](*inputs)
    # The polynomial that stands for erf is good to 7.5e-8, and prices are of about 100.
    np.testing.assert_allclose(ours, theirs, 1e-9, 2e-5 if name == "black_scholes" else 1e-12)


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("size", [1, 20])
def test_what_it_declares_is_what_it_reads_and_writes(name, size):
    computation = COMPUTATIONS[name]
    inputs = make_inputs(computation, "float32", size, seed=0)
    assert [(a.shape, a.dtype) for a in filter(is_array, inputs)] == [
        (shape, "float32") for shape in computation.shapes(size)
    ]
    outputs = as_tuple(computation.reference(*inputs))
    assert {each.dtype.name for each in outputs} == {computation.output_dtype("float32")}
    values = sum(each.size * (1 + np.iscomplexobj(each)) for each in outputs)
    assert values == computation.values_out(size)
    assert 0 < computation.flops(size) < computation.flops(2 * size)


@pytest.mark.parametrize("name", ["triad", "black_scholes"])
def test_elementwise_operations_are_counted_as_written(name):
    counted = []

    class Counting(np.ndarray):
        def __array_ufunc__(self, function, method, *arguments):
            counted.append(function)
            return function(*map(np.asarray, arguments)).view(Counting)

        def __array_function__(self, function, types, arguments, keywords):
            return self.__array_ufunc__(function, "__call__", *arguments)

    inputs = make_inputs(COMPUTATIONS[name], "float64", 1, seed=0)
    KERNELS[name].function(*(each.view(Counting) for each in inputs))
    assert len(counted) == COMPUTATIONS[name].flops(1)


def test_the_first_step_of_the_recurrence_shows_in_its_result():
    inputs, weights = make_inputs(COMPUTATIONS["recurrence"], "float64", 67, seed=1)
    whole, cut = (KERNELS["recurrence"].function(inputs[first:], weights) for first in (0, 1))
    assert np.abs(whole - cut).max() > 1e-4


@pytest.mark.parametrize("name", ["numpy", "numba", "jax-cpu", "torch-cpu"])
@pytest.mark.slow
def test_every_workload_is_valid_or_refused_by_name(measured, opened, name):
    tuned_forms = opened(name).tuned_forms
    points = measured(f"--backend {name} --kernel workloads,matmul_tf32,matmul_bf16 --sizes 40")
    assert len(points) == len(GROUPS["workloads"]) * 2 + 2
    refused = {p["kernel"]: (p["status"], p["reason"]) for p in points if p["status"] != "ok"}
    lacking = {"numpy": ["matmul_bf16"], "numba": ["matmul_bf16", "fft"]}.get(name, [])
    assert refused.keys() == {"matmul_tf32", *lacking}
    for kernel, (status, reason) in refused.items():
        named = {"fft": "no FFT", "matmul_tf32": "no tf32", "matmul_bf16": "no bfloat16"}[kernel]
        assert (status, named in reason) == ("unsupported", True)

    times = {(p["kernel"], p["dtype"]): p["median_s"] for p in points}
    for (kernel, dtype), seconds in times.items():
        if plain := KERNELS[kernel].form_of:
            assert (seconds == times[plain, dtype]) == (kernel not in tuned_forms)


@pytest.mark.slow
def test_jax_without_jit_has_a_stencil_too(measured):
    points = measured("--backend jax-cpu-eager --kernel stencil,recurrence --dtype f32 --sizes 8")
    assert [(p["status"], p["host_bytes"]) for p in points] == [("ok", None)] * 2


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [name for name in checks.TUNED_SHAPES if name != "attention"])
@pytest.mark.slow
def test_numba_tuned_workloads_at_any_shape_and_alignment(opened, name, dtype):
    checks.tuned_form_agrees_with_numpy(opened("numba"), name, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_vectorised_exp_and_log_are_within_a_few_units_of_the_last_place(dtype):
    exp, log = simd.exp, simd.log
    exps = numba.njit(lambda x: np.array([exp(each) for each in x]))
    logs = numba.njit(lambda x: np.array([log(each) for each in x]))
    limits = np.finfo(dtype)
    x = np.linspace(math.log(limits.tiny) + 0.01, 80, 20_001).astype(dtype)
    np.testing.assert_allclose(exps(x), np.exp(x.astype("float64")), rtol=4 * limits.eps)
    y = np.concatenate([np.exp(x), np.linspace(0.5, 2, 5001, dtype=dtype)])
    np.testing.assert_allclose(logs(y), np.log(y.astype("float64")), rtol=4 * limits.eps)
    assert exps(np.array([-1e4, -np.inf], dtype)).tolist() == [0, 0]


def test_a_tuned_loop_can_ask_for_the_widest_vectors():
    use_widest_vectors = simd.use_widest_vectors

    @numba.njit
    def doubled(x):
        use_widest_vectors()
        return 2 * x

    assert doubled(2.0) == 4.0
    assert '"prefer-vector-width"="512"' in doubled.inspect_llvm(doubled.signatures[0])
