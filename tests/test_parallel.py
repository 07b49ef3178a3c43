"""Large arrays are filled and compared in threads, with the same result as without."""

import os
import threading

import numpy as np
import pytest

from arraybench.kernels.inputs import uniform
from arraybench.parallel import in_threads
from arraybench.worker.validation.relative_error import relative_error

COUNT = 2**22 + 5


@pytest.fixture
def cores(monkeypatch):
    def pretend(count):
        monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(count), raising=False)

    return pretend


def test_parts_come_back_in_order_and_no_thread_stays(cores):
    cores(16)
    before = threading.active_count()
    done = in_threads(lambda part: (part, threading.current_thread()), range(101))
    assert [part for part, _ in done] == list(range(101))
    assert threading.main_thread() not in {thread for _, thread in done}
    assert threading.active_count() == before


def test_inputs_and_errors_do_not_depend_on_the_cores(cores):
    found = []
    for count in (1, 16):
        cores(count)
        values = uniform(COUNT, np.random.default_rng(0), "float64", 65_521, low=1, high=2)
        spoilt = values.copy()
        spoilt[-1] *= 1.5
        found.append((values.tobytes(), relative_error(spoilt, values)))
    assert found[0] == found[1]
    assert found[0][1] == pytest.approx(0.5)
