"""The cores that compile ahead go from a backend that is done to one that is not."""

from threading import Barrier
from types import SimpleNamespace

import pytest

from arraybench.runner import side_by_side
from arraybench.runner.side_by_side import CompileQueues, together


class Worker:
    is_cancelled = False

    def __init__(self, backend):
        self.info = SimpleNamespace(name=backend)

    def cancel(self):
        self.is_cancelled = True

    def close(self):
        pass


def test_a_backend_that_is_done_gives_its_core_to_one_helper(monkeypatch):
    monkeypatch.setattr(side_by_side, "_HELP_AFTER_S", 0)
    in_pairs, done = Barrier(2, timeout=30), []

    def compile_task(worker, task):
        if worker.info.name == "slow":
            in_pairs.wait()
        done.append((worker, task))
        return True

    queues = CompileQueues({"quick": [0], "slow": [1, 2, 3, 4]}, compile_task)
    together(queues.work([Worker("quick"), Worker("slow")], [Worker("slow"), Worker("slow")], 2))
    assert sorted(task for _, task in done) == [0, 1, 2, 3, 4]
    assert len({worker for worker, task in done if task}) == 2


def test_tasks_that_are_soon_done_start_no_helper(monkeypatch):
    monkeypatch.setattr(side_by_side, "_HELP_AFTER_S", 600)
    first, used = Worker("a"), set()
    queues = CompileQueues({"a": [1, 2, 3]}, lambda worker, _: not used.add(worker))
    together(queues.work([first], [Worker("a")], 8))
    assert used == {first}


def test_an_error_ends_the_helpers_that_wait(monkeypatch):
    monkeypatch.setattr(side_by_side, "_HELP_AFTER_S", 600)
    queues = CompileQueues({"a": [1, 2]}, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        together(queues.work([Worker("a")], [Worker("a")], 8))
