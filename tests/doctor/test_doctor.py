"""Each check fails for an adapter that is broken in its way, and for no other."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from arraybench import Backend, Description
from arraybench.protocol import CHECKS
from arraybench.worker.backend_checks import run_check


class Pending:
    """An array on `Gpu`."""

    def __init__(self, future):
        self.values = future.result


class Gpu(Backend):
    """A sound asynchronous device: one thread that works through a queue."""

    device = "gpu"
    modes = ("resident", "roundtrip", "pinned")
    asynchronous = True

    def __init__(self):
        self.queue = ThreadPoolExecutor(1)

    def open(self):
        return Description("gpu", {})

    def put(self, values):
        return Pending(self.queue.submit(lambda: values))

    def compute(self, function, *arrays):
        return function(*arrays)

    def compile(self, kernel, function, dtype):
        def launch(*inputs):
            def work():
                return self.compute(function, *(each.values() for each in inputs))

            if function.__name__ != "quick_and_slow":
                return Pending(self.queue.submit(work))
            return self.put(np.zeros(())), Pending(
                self.queue.submit(lambda: time.sleep(0.05) or np.zeros(()))
            )

        return launch

    def upload(self, array):
        return self.put(array.copy())

    def wait(self, outputs):
        self.queue.submit(int).result()

    def download(self, array):
        return array.values().copy()

    def device_of(self, array):
        return "gpu" if isinstance(array, Pending) else "cpu"

    def pinned_like(self, array):
        return np.empty_like(array.values() if isinstance(array, Pending) else array)

    def download_into(self, array, buffer):
        buffer[...] = array.values()


class NeverWaits(Gpu):
    def wait(self, outputs):
        pass


class WaitsForTheFirstOutput(Gpu):
    def wait(self, outputs):
        (outputs[0] if isinstance(outputs, tuple) else outputs).values()


class ClaimsToBeSynchronous(Gpu):
    asynchronous = False


class Narrows(Gpu):
    def upload(self, array):
        return self.put(array.astype("float32"))


class ComputesInFloat32(Gpu):
    def compute(self, function, *arrays):
        return function(*(each.astype("float32") for each in arrays)).astype(arrays[0].dtype)


class ReturnsHostArrays(Gpu):
    def compile(self, kernel, function, dtype):
        launch = super().compile(kernel, function, dtype)
        return (
            launch if function.__name__ != "add_and_take_away" else lambda *a: launch(*a).values()
        )


class CallsEverythingGpu(Gpu):
    def device_of(self, array):
        return "gpu"


class SharesHostMemory(Gpu):
    def upload(self, array):
        return self.put(array)


class RemembersUploads(Gpu):
    def __init__(self):
        super().__init__()
        self.known = {}

    def upload(self, array):
        return self.known.setdefault(id(array), (array, super().upload(array)))[1]


class FillsABufferOnce(Gpu):
    filled = None

    def download_into(self, array, buffer):
        if buffer is not self.filled:
            super().download_into(array, buffer)
        self.filled = buffer


class UsesTf32WhenLarge(Gpu):
    def compute(self, function, *arrays):
        if function.__name__ == "matmul" and len(arrays[0]) > 512:
            arrays = [(each.view("u4") & 0xFFFFE000).view("f4") for each in arrays]
        return function(*arrays)


@pytest.mark.parametrize(
    ("adapter", "check", "named"),
    [
        (Gpu, None, None),
        (NeverWaits, "waiting", "wait for every output"),
        (WaitsForTheFirstOutput, "waiting", "wait for every output"),
        (ClaimsToBeSynchronous, "waiting", "asynchronous = True"),
        (Narrows, "dtypes", "float64 comes back from upload and download as float32"),
        (ComputesInFloat32, "dtypes", "gives 0 in float64"),
        (ReturnsHostArrays, "placement", "result is on the cpu"),
        (CallsEverythingGpu, "placement", "puts a NumPy array on the gpu"),
        (SharesHostMemory, "copies", "changes with the host's"),
        (RemembersUploads, "copies", "old values"),
        (FillsABufferOnce, "copies", "a pinned call returns old values"),
        (UsesTf32WhenLarge, "float32", "at side 1024, computed in TF32"),
    ],
)
def test_a_broken_promise_is_named(adapter, check, named):
    replies = {name: run_check(adapter(), name) for name in CHECKS}
    broken = {name: reply.reason for name, reply in replies.items() if reply.status.is_fault}
    assert list(broken) == ([check] if check else [])
    assert not check or named in broken[check]


@pytest.mark.slow
def test_the_built_in_cpu_adapters_conform_and_an_absent_one_is_no_fault(cli, fake_plugins):
    done = cli("doctor --backend NumPy,numba,jax-cpu,absent")
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("\n  ok ") == 3 * len(CHECKS)
    assert "absent: skipped: no GPU was found; plug one in" in done.stdout


def test_a_broken_plugin_exits_1_and_the_next_is_still_checked(cli, fake_plugins):
    done = cli("doctor --backend missing,zeros,numpy")
    assert done.returncode == 1
    assert "missing: failed: the backend did not start" in done.stdout
    assert "wrong   dtypes" in done.stdout
    assert done.stdout.rpartition("numpy:")[2].count("  ok ") == len(CHECKS)
