"""Checks of a real adapter that hold on the CPU and on the GPU alike."""

from itertools import product

import numpy as np
import pytest

from arraybench.adapter.strides import copy_with_strides
from arraybench.kernels.registry import KERNELS
from arraybench.user.nested import as_tuple
from arraybench.worker.calls import Operands, observe
from arraybench.worker.memory import peak_memory
from arraybench.worker.validation.reference import make_inputs
from arraybench.worker.validation.tolerances import STRICT


def call(backend, function, *arrays, kernel="other"):
    compiled = backend.compile(kernel, function, arrays[0].dtype.name)
    return observe(backend, compiled, Operands(backend, arrays), "resident").arrays[0]


def add_and_take_away(one, tiny):
    return np.abs(one + tiny) - one


def float64_stays_float64(backend):
    found = call(backend, add_and_take_away, np.ones(1), np.full(1, 2.0**-40))
    assert (found.dtype, found[0]) == (np.float64, 2.0**-40)


def float32_matmul_is_not_tf32(backend):
    matmul = KERNELS["matmul"]
    found = call(backend, matmul.function, *matmul.computation.tf32_probe(256))
    assert set(found.diagonal()) == {1.000244140625}


def tuned_is_exact(backend, dtype, lengths):
    """Small whole numbers sum exactly, so a single lost or doubled element shows."""
    tuned = backend.compile("tuned", KERNELS["tuned"].function, dtype)
    a, b = np.random.default_rng(0).choice([-2, -1, 1, 2], (2, max(lengths) + 4)).astype(dtype)
    placed_a, placed_b = backend.upload(a), backend.upload(b)
    for length in lengths:
        for i, j in ((0, 0), (1, 1), (2, 2), (3, 3), (0, 1), (3, 2)):
            found = tuned(placed_a[i : i + length], placed_b[j : j + length])
            assert float(found) == (a[i : i + length] * b[j : j + length]).sum(dtype="f8")
    assert float(tuned(placed_a[::2], placed_b[::2])) == (a[::2] * b[::2]).sum(dtype="f8")
    with pytest.raises(ValueError, match="same length"):
        tuned(placed_a, placed_b[1:])


TUNED_SHAPES = {
    "triad": [[(n,)] * 2 for n in (1, 3, 4, 127, 1024, 4100, 140_001, 262_144)],
    "black_scholes": [[(n,)] * 3 for n in (1, 3, 4, 127, 1024, 4100, 70_001)],
    "stencil": [[s] for s in ((1, 1), (2, 2), (3, 3), (4, 4), (5, 8), (67, 9), (300, 1032))],
    "softmax": [[s] for s in ((1, 1), (3, 7), (2, 512), (5, 1000), (70, 1001))],
    "attention": [
        [(m, 64), (n, 64), (n, 64)] for m, n in ((1, 1), (3, 7), (40, 1024), (9, 1030), (5, 2051))
    ],
    "pairwise": [[s] for s in ((1, 16), (63, 16), (65, 3), (200, 16), (2100, 3))],
}


def tuned_form_agrees_with_numpy(backend, name, dtype):
    """At shapes around every lane, tile and threshold, and with data that starts off a boundary."""
    plain, rng = KERNELS[name].function, np.random.default_rng(0)
    tuned = backend.compile(f"{name}_tuned", plain, dtype)
    low, high = {"black_scholes": (0.9, 1.1), "softmax": (-120, 120)}.get(name, (1, 2))
    # A price is a difference, and a weight of exp(-240) is zero or nearly.
    atol = {"black_scholes": 1, "softmax": 1e-20}.get(name, 0) * STRICT[dtype] / 20
    for shapes, offset in product(TUNED_SHAPES[name], (0, 1)):
        flat = [rng.uniform(low, high, offset + np.prod(shape)).astype(dtype) for shape in shapes]
        host = [a[offset:].reshape(shape) for a, shape in zip(flat, shapes, strict=True)]
        placed = [
            backend.upload(a.copy())[offset:].reshape(shape)
            for a, shape in zip(flat, shapes, strict=True)
        ]
        for more in [(0,), (1,), (2,), (5,)] if name == "stencil" else [()]:
            expected = as_tuple(plain(*(a.astype("float64") for a in host), *more))
            for ours, right in zip(as_tuple(tuned(*placed, *more)), expected, strict=True):
                assert (ours.dtype, ours.shape) == (dtype, right.shape)
                np.testing.assert_allclose(backend.download(ours), right, STRICT[dtype], atol)
        assert all(map(np.array_equal, map(backend.download, placed), host))
    # Attention takes any number of queries.
    for short in range(name == "attention", len(placed)) if len(placed) > 1 else ():
        with pytest.raises(ValueError, match="same length"):
            tuned(*placed[:short], placed[short][1:], *placed[short + 1 :])


def blow_up_is_measured(backend, fused):
    """`pairwise` holds two temporaries of 16 values for each distance, unless they are fused."""
    # Fused, it must be large beside the 2 MiB of scratch that each of XLA's threads may take.
    kernel, n = KERNELS["pairwise"], 4096 if fused else 512
    operands = Operands(backend, make_inputs(kernel.computation, "float32", n, seed=0))
    for name, values in [("pairwise", 1 if fused else 33), ("pairwise_tuned", 1)]:
        if name == "pairwise" or name in backend.tuned_forms:
            function = backend.compile(name, kernel.function, "float32")
            backend.wait(function(*operands.placed("resident")))
            host, device = peak_memory(backend, function, operands).in_mode("resident")
            held = host if backend.device == "cpu" else device
            assert 4 * values * n * n < held < 4 * (values + 1.5) * n * n, name
            assert device is None if backend.device == "cpu" else host < 50_000


LAYOUTS = {
    "columns first": np.asfortranarray,
    "one column": lambda a: a[:, 3],
    "a block": lambda a: a[1:5, 2:9:2],
    "reversed": lambda a: a[::-1, ::-2],
    "broadcast": lambda a: np.broadcast_to(a[0], (4, 10)),
}


def strides_are_kept(backend, but=()):
    for name, layout in LAYOUTS.items():
        array = copy_with_strides(layout(np.arange(60.0).reshape(6, 10)))
        operands = Operands(backend, (array,))
        (placed,) = operands.placed("resident")
        assert np.array_equal(backend.download(placed), array), name
        assert operands.was_packed == (name in but), name
        strides = [8 * n for n in placed.stride()] if hasattr(placed, "stride") else placed.strides
        assert name in but or tuple(strides) == array.strides, name
        if "pinned" in backend.modes:
            (pinned,) = operands.placed("pinned")
            assert (pinned.strides, pinned.tolist()) == (array.strides, array.tolist()), name
