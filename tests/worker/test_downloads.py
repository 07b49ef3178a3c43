"""A call's outputs are downloaded together where the library can, and in order everywhere."""

import numpy as np
import pytest
from fakes import Gpu, OnDevice

from arraybench.worker.breakdown import transfer_seconds
from arraybench.worker.calls import Operands, downloaded, make_call
from arraybench.worker.timing import time_calls


class CopiesTogether(Gpu):
    def download_all(self, arrays):
        self._queue(self.COPY)
        self.wait(arrays)
        return [each.values for each in arrays]


def three_outputs(a):
    return OnDevice(a.values + 1), 7, OnDevice(a.values + 2)


@pytest.mark.parametrize(("kind", "copies"), [(Gpu, 2), (CopiesTogether, 1)])
def test_a_round_trip_and_its_breakdown_download_in_the_adapters_way(kind, copies):
    gpu = kind()
    operands = Operands(gpu, (np.zeros(1),))
    call = make_call(gpu, three_outputs, operands, "roundtrip")
    assert call.function(*call.arguments) == ([1], 7, [2])
    assert time_calls(call, 1, gpu.clock) == pytest.approx((1 + copies) * Gpu.COPY)
    parts = transfer_seconds(gpu, three_outputs, operands, "roundtrip", gpu.clock)
    assert parts == pytest.approx((Gpu.COPY, copies * Gpu.COPY))


def test_one_array_takes_the_direct_way():
    gpu = Gpu()
    gpu.download_all = None
    assert downloaded(gpu, (OnDevice(np.ones(1)), 7)) == ([1], 7)


def test_jax_starts_every_copy_before_it_waits_for_one(opened, monkeypatch):
    backend, events = opened("jax-cpu"), []
    arrays = tuple(backend.upload(np.full(1, each)) for each in (1.0, 2.0))
    kind, download = type(arrays[0]), backend.download
    start = kind.copy_to_host_async
    monkeypatch.setattr(kind, "copy_to_host_async", lambda a: events.append("start") or start(a))
    monkeypatch.setattr(backend, "download", lambda a: events.append("wait") or download(a))
    assert downloaded(backend, (*arrays, range(3, 4))) == ([1], [2], [3])
    assert events == ["start", "start", "wait", "wait", "wait"]
