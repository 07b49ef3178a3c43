"""Functions in the many forms that users' files have. Each takes the arguments in `ARGS`."""

import collections
import dataclasses
import functools
import math

import numba
import numpy
import numpy as xp
import numpy.linalg as la
import scipy.special
from numpy import *  # noqa: F403
from numpy import sqrt as root
from scipy.special import erf

WEIGHTS = numpy.linspace(1, 2, 3)
LAYERS = (numpy.eye(3), numpy.ones((3, 3)))
Stats = collections.namedtuple("Stats", "mean top")


def imports(x):
    return root(xp.abs(x)) + la.norm(x[0]) + cos(x) * pi  # noqa: F405


def imports_inside(x):
    import numpy as np
    from numpy import tanh

    return np.exp(tanh(x))


def constants(x):
    for layer in LAYERS:
        x = x @ layer
    return x * WEIGHTS * math.pi


def _factory(scale, function):
    def scaled(x):
        return scale * function(x)

    return scaled


closure = _factory(3.0, numpy.sin)


def _power(x, k):
    return x if k == 1 else x * _power(x, k - 1)


def recursive_helper(x):
    return _power(x, 3)


def defaults(x, scale=2.0, *, shift=1, function=numpy.exp):
    return function(x * scale) + shift


def integer_argument(x, steps, dt):
    for _ in range(steps):
        x = x + dt * xp.sin(x)
    return x[:steps]


def several_outputs(x):
    return x.sum(), x.argmax(), x > 0.5, x.shape[0]


def named_outputs(x):
    return Stats(x.mean(), x.max())


def complex_output(x):
    return xp.exp(1j * x)


def not_finite(x):
    return xp.log(x - 0.5), 1 / xp.floor(2 * x)


def prints(x):
    print("size", x.size)
    return x * 2


def changes_its_input(x):
    x -= x.mean()
    return (x * x).sum()


def loop(x):
    """Named like a built-in kernel that JAX has a spelling of."""
    return x + 1


@numba.njit
def _compiled_helper(x):
    return xp.sin(x)


@numba.njit
def already_compiled(x):
    return _compiled_helper(x) + 1


def dict_output(x):
    return {"top": x.max(), "all": [x + 1, x * 2]}


def error_state(x):
    with xp.errstate(all="ignore"):
        return xp.log(x)


def special_functions(x):
    return erf(x) + scipy.special.expit(x)


_clipped = functools.partial(numpy.minimum, 0.5)


def partial_helper(x):
    return _clipped(x)


def python_number(x):
    return float(x.sum())


@dataclasses.dataclass(frozen=True)
class Model:
    weights: numpy.ndarray

    def apply(self, x):
        return xp.tanh(x) @ self.weights


MODEL = Model(WEIGHTS)


def method(x):
    return MODEL.apply(x)


def checks_its_input(x):
    assert isinstance(x, xp.ndarray)
    return xp.asarray(x, dtype=float) * 2


def assigns(x):
    y = x.copy()
    y[0] = 0
    return y


ARGS = collections.defaultdict(lambda: "n,3", integer_argument="n,3 steps=4 dt=0.1")
EVERYWHERE = (
    *(imports, imports_inside, constants, closure, recursive_helper, defaults, integer_argument),
    *(several_outputs, named_outputs, complex_output, not_finite, prints),
    *(loop, already_compiled, error_state, python_number, assigns),
)
# The libraries that cannot express each of the others.
LIMITS = {
    dict_output: {"numba"},
    special_functions: {"numba", "torch"},
    partial_helper: {"numba"},
    method: {"numba"},
    checks_its_input: {"numba"},
}
