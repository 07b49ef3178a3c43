from types import ModuleType

import numpy as np
import pytest
from numpy import sqrt as root
from numpy.linalg import norm

from arraybench.adapter.base import Unsupported
from arraybench.adapter.rebind import rebind

LIBRARY = ModuleType("library")
LIBRARY.sqrt = lambda x: "swapped"
LIBRARY.linalg = ModuleType("library.linalg")
LIBRARY.linalg.norm = LIBRARY.sqrt


def helper(x, depth=1):
    return helper(x, depth - 1) if depth else np.sqrt(x)


def closure(function=np.sqrt):
    return lambda x: function(x)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.sqrt(x),
        lambda x: root(x),
        lambda x: norm([1.0] * int(x)),
        lambda x, f=np.sqrt: f(x),
        lambda x, *, f=np.sqrt: f(x),
        lambda x: next(root(each) for each in [x]),
        lambda x: helper(x),
        closure(),
    ],
    ids=["module", "alias", "submodule", "default", "keyword", "nested", "helper", "cell"],
)
def test_numpy_is_swapped_in_a_copy_however_it_is_reached(function):
    assert rebind(function, LIBRARY)(4.0) == "swapped"
    assert function(4.0) == 2.0


def test_a_function_that_the_library_lacks_is_named():
    with pytest.raises(Unsupported, match=r"no counterpart of numpy\.cos"):
        rebind(closure(np.cos), LIBRARY)(1.0)


def test_it_does_no_harm_in_a_branch_that_is_not_taken():
    assert rebind(lambda x: np.sqrt(x) if x else np.cos(x), LIBRARY)(4.0) == "swapped"
