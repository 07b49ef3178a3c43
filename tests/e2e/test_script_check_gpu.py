"""The second run of a script, in a process of its own, on the CPU and on a GPU."""

import pytest
from checked_scripts import checked

CHAIN = """
import numpy as np
def smooth(u):
    return 0.5 * u + 0.25 * u * u
def push(u, v, dt):
    v += dt * u
u, v = np.linspace(0, 1, 4096), np.zeros(4096)
for i in range(40):
    u = smooth(u)
    push(u, v, 0.1)
    if i % 7 == 5:
        u[100] = 0.5
print(f"{u.sum():.6f} {v.sum():.6f}")
"""
STATEFUL = """
import numpy as np
class Wave:
    def __init__(self):
        self.u, self.old, self.t, self.n = np.linspace(0, 1, 4096), np.zeros(4096), 0.0, 0
    def step(self, dt):
        self.old[1:] = self.u[1:] + dt * self.t * (self.u[:-1] - self.u[1:])
        self.u, self.old = self.old, self.u
        self.t += dt
        self.n += 1
wave = Wave()
first = wave.u
for _ in range(21):
    wave.step(0.1)
print(f"{wave.u.sum():.6f} {wave.t:.6f} {wave.n!r} {wave.old is first}")
"""
PICKLED = """
import pickle
import numpy as np
def energy(u):
    return (u * u).sum()
if __name__ == "__main__":
    rows = np.arange(12.0).reshape(3, 4)
    print(*map(pickle.loads(pickle.dumps(energy)), rows))
"""
ON_GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "jax-gpu", "torch-gpu")]


def assert_as_on_numpy(tmp_path, script, backend):
    check, printed, expected = checked(tmp_path, script, backend)
    assert printed == expected != ""
    assert [each.problem for each in check.functions] == [None] * len(check.functions)
    assert all(each.calls >= each.compared > 0 for each in check.functions)
    return check


@pytest.mark.parametrize(
    "backend", ["jax-cpu", *ON_GPU, pytest.param("cupy-graph", marks=pytest.mark.gpu)]
)
def test_a_chain_of_calls_sees_what_the_host_changes(tmp_path, backend):
    check = assert_as_on_numpy(tmp_path, CHAIN, backend)
    assert [(each.calls, each.compared) for each in check.functions] == [(40, 7)] * 2


@pytest.mark.parametrize("backend", ["jax-cpu", *ON_GPU])
def test_a_method_swaps_its_arrays_and_advances_its_clock(tmp_path, backend):
    (found,) = assert_as_on_numpy(tmp_path, STATEFUL, backend).functions
    assert (found.calls, found.compared) == (21, 6)


def test_a_swapped_function_can_be_pickled_for_another_process(tmp_path):
    (found,) = assert_as_on_numpy(tmp_path, PICKLED, "numpy").functions
    assert found.calls == 3
