"""`--param`, and the kernels that it makes."""

import numpy as np
import pytest

from arraybench import kernel
from arraybench.errors import InputError
from arraybench.user.callables import callee_of
from arraybench.user.listing import Listing
from arraybench.user.loading import Loaded
from arraybench.user.parameters import parse_parameters
from arraybench.user.source import Source
from arraybench.user.targets import Target


def listing(functions, args, param, variants=False):
    target = Target("mine.py")
    source = Source([target], args.split(), variants, parse_parameters(param))
    loaded = {name: Loaded(callee_of(each), target, name) for name, each in functions.items()}
    return Listing(source, loaded, "numpy")


def passed(found):
    def of(name):
        values = found.call(name).kernel.computation.inputs(8, np.random.default_rng(0), "float64")
        return [list(each.shape) if isinstance(each, np.ndarray) else each for each in values]

    return {name: of(name) for name in found.entries}


@pytest.mark.parametrize(
    "typed",
    [
        ["d=30,3,1000", "k=0.5"],
        ["d", "=", "30,", "3,", "1e3", "k=.5"],
        ["d=30,3,1k,k=5e-1"],
        ["d=[30, 3]", "k=0.5", "d=3,10^3"],
        {"d": np.array([30, 3, 1000]), "k": 0.5},
    ],
)
def test_values_as_people_type_them(typed):
    assert repr(parse_parameters(typed)) == "{'d': [30, 3, 1000], 'k': [0.5]}"


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("3,30", "a name and its values"),
        ("d=", "no values"),
        ("d=1,000", "commas separate values"),
        ("d=few", "give numbers"),
        ("d=nan", "give numbers"),
        ("n=3", "--sizes"),
    ],
)
def test_unclear_values_are_refused(typed, named):
    with pytest.raises(InputError, match=named):
        parse_parameters([typed])


@pytest.mark.parametrize(
    ("function", "args", "expected"),
    [
        (lambda x: 0, "n,d", [[8, 3]]),
        (lambda x: 0, "nx2D", [[8, 6]]),
        (lambda x, k: 0, "n k=d+1", [[8], 4]),
        (lambda d, x: 0, "n", [3, [8]]),
        (lambda x, j=1, *, d=0: 0, "n,d", [[8, 3], 1, 3]),
        (lambda d: 0, "n,d", [[8, 3]]),
        (kernel(inputs=lambda n, rng, dtype, d=1: np.ones((n, d)))(lambda x: 0), "", [[8, 3]]),
        (kernel(inputs=lambda n, rng, dtype: np.ones(n))(lambda x, d=1: 0), "", [[8], 3]),
        (kernel(args="n,d", param={"d": [5, 6]})(lambda x: 0), "", [[8, 3]]),
    ],
)
def test_where_a_value_can_go(function, args, expected):
    assert passed(listing({"f": function}, args, "d=3")) == {"f[d=3]": expected}


def test_a_function_has_a_kernel_for_each_combination_of_the_values_that_it_uses():
    found = listing({"f": lambda x, k: 0, "g": lambda x: 0}, "n,d", "d=30,3 k=2")
    assert list(found.entries) == ["f[d=30 k=2]", "f[d=3 k=2]", "g[d=30]", "g[d=3]"]
    assert found.call("f[d=3 k=2]").kernel.function.__name__ == "f"


def test_variants_share_their_values_and_each_takes_those_that_it_has():
    found = listing({"f": lambda x: 0, "g": lambda x, k, j: 0}, "n j=5", "k=1,2", variants=True)
    assert passed(found) == {
        **{"f[k=1]": [[8]], "f[k=2]": [[8]]},
        **{"g[k=1]": [[8], 1, 5], "g[k=2]": [[8], 2, 5]},
    }
    assert found.entries["g[k=2]"].first == "f[k=2]"


def test_a_value_that_would_change_nothing_is_refused():
    filled = kernel(inputs=lambda n, rng, dtype: (np.ones(n), 7))(lambda x, d: 0)
    for function, args in ((lambda x: 0, "n"), (lambda d: 0, "n"), (filled, "")):
        with pytest.raises(InputError, match="nothing uses it"):
            listing({"f": function}, args, "d=3")
