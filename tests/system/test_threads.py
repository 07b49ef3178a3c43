import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fakes import Plain

from arraybench.protocol import MeasureTime
from arraybench.results.model import Key
from arraybench.system.threads import spread
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References


def test_only_threads_that_share_a_core_are_moved():
    assert spread({1: 0, 2: 0, 3: 3, 4: 3}, {0, 1, 2, 3}) == {1: 0, 2: 2, 3: 3, 4: 1}


def test_more_threads_than_cores_are_left_alone():
    assert spread({1: 0, 2: 0, 3: 1}, {0, 1}) == {}


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)
@pytest.mark.parametrize("threaded", [True, False])
def test_a_calls_threads_have_a_core_each_while_it_is_sampled(tmp_path, threaded):
    allowed, seen = os.sched_getaffinity(0), []
    with ThreadPoolExecutor(1) as pool:
        helper = pool.submit(threading.get_native_id).result()

        def call(function, a, b):
            seen.append((os.sched_getaffinity(0), os.sched_getaffinity(helper)))
            return pool.submit(function, a, b).result() if threaded else function(a, b)

        bench = PointMeasurer(Plain(call), References(tmp_path), lambda *phase: None)
        bench.measure_time(MeasureTime(Key("cpu", "dot", "float32", 16, "resident"), validate=True))

    first, sampled, validated = seen[0], seen[1], seen[-1]
    assert first == validated == (allowed, allowed)
    if threaded:
        assert [len(cores) for cores in sampled] == [1, 1]
        assert sampled[0] != sampled[1]
    else:
        assert sampled == (allowed, allowed)
