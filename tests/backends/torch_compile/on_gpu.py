"""`torch.compile` on the GPU, with Inductor and Triton."""

import checks
import compiling
import numpy as np
import psutil
import pytest
from own import measure_own

from arraybench import kernel
from arraybench.kernels.registry import KERNELS
from arraybench.protocol import MeasureTime
from arraybench.results.model import Key, Status
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References

pytestmark = pytest.mark.gpu
NAME = "torch-gpu-compile"


@pytest.fixture
def backend(tmp_path_factory, monkeypatch):
    return compiling.open_backend(NAME, tmp_path_factory.getbasetemp(), monkeypatch)


def mixes_in_numbers(x):
    return np.concatenate([np.where(x > 0.5, 1.0, 0.0), [2.0]]) / np.sqrt(2 * np.pi)


@pytest.mark.parametrize(
    ("function", "edits"),
    [
        (compiling.scaled, 0),
        (compiling.in_place, 0),
        (compiling.makes_an_array, 1),
        (compiling.reads_a_table, 1),
        (compiling.draws, 1),
        (mixes_in_numbers, 1),
        (kernel(inputs=compiling.model_inputs)(compiling.uses_an_object), 1),
    ],
    ids=["plain", "in_place", "new_array", "constant", "draws", "numbers", "object"],
)
def test_a_function_runs_on_the_gpu_with_its_edits_listed(backend, tmp_path, function, edits):
    before = set(psutil.Process().children())
    args = "" if hasattr(function, "on") else "n"
    reply = measure_own(backend, NAME, tmp_path, function, args, size=67)
    assert (reply.status, reply.reason) == (Status.OK, None)
    assert len(reply.edits) == edits
    assert set(psutil.Process().children()) <= before


def test_a_function_that_would_download_an_array_is_refused(backend, tmp_path):
    reply = measure_own(backend, NAME, tmp_path, compiling.stores_an_array, "n")
    assert reply.status is Status.UNSUPPORTED
    assert "an array on the host" in reply.reason


def test_its_compiler_is_set_up_with_real_kernels(backend, tmp_path_factory):
    def kernels():
        return set(tmp_path_factory.getbasetemp().rglob("*.cubin"))

    before = kernels()
    backend.set_up_compiler()
    assert len(kernels() - before) >= 2


def test_its_precision_is_that_of_eager_pytorch(backend):
    checks.float32_matmul_is_not_tf32(backend)
    checks.float64_stays_float64(backend)


@pytest.mark.parametrize(
    ("name", "status"), [("triad", Status.OK), ("histogram", Status.UNSUPPORTED)]
)
def test_a_built_in_kernel_is_compiled_ahead_for_every_mode(backend, tmp_path, name, status):
    measurer = PointMeasurer(backend, References(tmp_path), lambda *phase: None)
    size = KERNELS[name].computation.odd_size
    keys = [Key(NAME, name, "float32", size, mode) for mode in backend.modes]
    measurer.precompile(keys)
    for key in keys:
        reply = measurer.measure_time(MeasureTime(key, validate=True))
        assert reply.status is status, reply.reason
