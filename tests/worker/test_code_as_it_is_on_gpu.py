"""Objects, changed arguments and free choices, on the GPU libraries that run in this process."""

from dataclasses import dataclass

import numpy as np
import pytest
import scipy.sparse as sp
from own import measure_own

from arraybench import kernel
from arraybench.results.model import Status

pytestmark = pytest.mark.gpu
each_library = pytest.mark.parametrize("name", ["cupy", "torch-gpu"])
each_mode = pytest.mark.parametrize("mode", ["resident", "roundtrip", "pinned"])


@dataclass
class Particles:
    x: np.ndarray
    v: np.ndarray
    time: float = 0.0

    def step(self):
        self.v *= 0.5
        self.x = self.x + np.sin(self.v)
        self.time += 0.5


def smooth(now, after):
    after[1:-1] = (now[2:] + now[:-2]) / 2


@pytest.fixture
def on(opened, tmp_path):
    def run(name, function, args="", **options):
        reply = measure_own(opened(name), name, tmp_path, function, args, **options)
        return reply.status, reply.reason

    return run


@each_library
@each_mode
def test_changed_arguments_and_attributes_come_back(on, name, mode):
    step = kernel(inputs=lambda n, rng, dtype: (Particles(*rng.random((2, n))),))(Particles.step)
    assert on(name, smooth, "n n", mode=mode) == (Status.OK, None)
    assert on(name, step, mode=mode, dtype="float32") == (Status.OK, None)


@each_library
@each_mode
def test_a_port_that_changes_nothing_is_wrong(on, name, mode):
    function = kernel(smooth)
    function.on(name)(lambda now, after: None)
    assert on(name, function, "n n", mode=mode)[0] is Status.WRONG


@each_mode
@pytest.mark.parametrize(
    "kind", ["csr_matrix", "csr_array", "csc_matrix", "coo_array", "dia_matrix"]
)
def test_cupy_gets_its_own_sparse_matrices(on, kind, mode):
    def inputs(n, rng, dtype):
        bands = sp.diags([rng.random(n), rng.random(n - 1)], [0, 1])
        return getattr(sp, kind)(bands), rng.random(n)

    assert on("cupy", kernel(inputs=inputs)(lambda m, v: m @ v), mode=mode) == (Status.OK, None)
    if kind.startswith("cs"):
        product = kernel(inputs=inputs)(lambda m, v: (m * m, m.sum(axis=0)))
        assert on("cupy", product, mode=mode) == (Status.OK, None)


@each_library
@pytest.mark.parametrize(
    ("function", "args"),
    [
        (lambda x: np.argsort((x * 20).astype(np.int64)), "n"),
        (lambda x: np.argpartition(x, -10)[-10:], "n"),
        (lambda a: np.linalg.eigh(a + a.T), "n,n"),
        (lambda a: np.linalg.svd(a, full_matrices=False), "n,5"),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_another_right_answer_is_ok(on, name, function, args, dtype):
    assert on(name, function, args, dtype=dtype) == (Status.OK, None)


def test_vectors_that_float32_cannot_separate_are_not_called_wrong(on):
    status, _ = on("cupy", lambda a: np.linalg.eigh(a + a.T), "n,n", size=512, dtype="float32")
    assert status.is_timed
