"""The libraries' own generators, which are timed but which validation does not use."""

import numpy as np
import pytest
from scipy import stats

from arraybench.adapter.base import Unsupported

N = 3000
P = np.array([0.1, 0.6, 0.3])
COVARIANCE = np.array([[2.0, 1.0, 3.0], [1.0, 1.0, 2.0], [3.0, 2.0, 5.0]])  # singular
# The arguments that come before `size`.
DRAWS = {
    "random": (),
    "standard_normal": (),
    "standard_exponential": (),
    "standard_cauchy": (),
    "standard_gamma": (0.7,),
    "standard_t": (3,),
    "uniform": (-1, 3.0),
    "normal": (2.0, 3.0),
    "lognormal": (1.0, 0.5),
    "exponential": (3.0,),
    "gamma": (2.5, 3.0),
    "beta": (2, 5.0),
    "chisquare": (3,),
    "f": (3, 12),
    "laplace": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "gumbel": (1.0, 2.0),
    "rayleigh": (2.0,),
    "weibull": (2.0,),
    "pareto": (3.0,),
    "power": (3.0,),
    "triangular": (-1, 0.5, 4),
    "poisson": (4.0,),
    "binomial": (12, 0.3),
    "geometric": (0.2,),
    "negative_binomial": (3, 0.3),
    "integers": (-3, 4),
    "dirichlet": (np.array([1.0, 2.0, 5.0]),),
    "multinomial": (10, P),
    "multivariate_normal": (np.array([1.0, 0.0, -2.0]), COVARIANCE),
}
BACKENDS = ["torch-cpu", pytest.param("jax-cpu-eager", marks=pytest.mark.slow)]
BACKENDS += [pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "torch-gpu")]


@pytest.fixture(params=BACKENDS)
def both(request, opened):
    """Run `draw(rng)` on the backend's own generator and on NumPy's."""
    backend = opened(request.param)

    def run(draw, is_legacy=False):
        def function():
            rng = np.random.RandomState(5) if is_legacy else np.random.default_rng(5)
            return draw(rng)

        found = backend.compile_with_draws("user:mine", function, "float64", ())()
        return found if isinstance(found, int | float) else backend.download(found), function()

    return run


def assert_alike(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    # The sums of vectors show how their parts are correlated.
    columns = [np.c_[a, a.sum(1)].T if a.ndim == 2 else [a] for a in (found, expected)]
    for first, second in zip(*columns, strict=True):
        assert stats.ks_2samp(first.round(9), second.round(9), method="asymp").pvalue > 1e-5


@pytest.mark.parametrize("is_legacy", [False, True])
def test_each_distribution_is_numpys(both, is_legacy):
    for name, parameters in DRAWS.items():
        method = "randint" if is_legacy and name == "integers" else name
        assert_alike(*both(lambda rng: getattr(rng, method)(*parameters, N), is_legacy))  # noqa: B023


@pytest.mark.parametrize("is_legacy", [False, True])
def test_parameters_can_be_arrays(both, is_legacy):
    for name in ("uniform", "normal", "beta", "poisson", "geometric"):
        first, *rest = DRAWS[name]
        varied = np.tile([first, 2 * first], (N, 1)).astype(np.float32 if first % 1 else int)
        assert_alike(*both(lambda rng: getattr(rng, name)(varied, *rest), is_legacy))  # noqa: B023


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(N, np.float32),
        lambda rng: rng.standard_normal(size=(N, 2), dtype="float32"),
        lambda rng: rng.normal(scale=2, size=[N]),
        lambda rng: rng.integers(3, size=N, dtype=np.uint8, endpoint=True),
        lambda rng: rng.integers(2, size=N, dtype=bool).astype(np.int8),
        lambda rng: rng.integers([0, 5], 9, (N, 2)),
        lambda rng: rng.choice([-1.5, 2.0], N),
        lambda rng: rng.choice(3, N, p=P),
        lambda rng: rng.choice(2 * N, N, replace=False),
        lambda rng: rng.choice(2 * N, N, False, np.arange(2.0 * N) / (N * (2 * N - 1))),
        lambda rng: rng.permutation(N)[: N // 2],
    ],
)
def test_the_keywords_of_a_generator_mean_what_they_do_in_numpy(both, draw):
    assert_alike(*both(draw))


def test_a_permutation_or_a_choice_without_replacement_repeats_nothing(both):
    rows = np.arange(200).reshape(50, 4)
    for draw in (lambda rng: rng.permutation(rows), lambda rng: rng.choice(rows, 50, False)):
        found, _ = both(draw)
        assert not np.array_equal(found, rows)
        assert np.array_equal(np.sort(found, axis=0), rows)


def test_a_single_draw_widens_no_array(both):
    found, expected = both(lambda rng: np.ones(3, np.float32) * rng.normal() * rng.randint(9), True)
    assert found.dtype == expected.dtype == np.float32


def test_draws_differ_unless_the_seed_is_the_same(both):
    found, _ = both(lambda rng: rng.random(N) - rng.random(N))
    assert found.all()
    found, _ = both(lambda rng: rng.random(N) - np.random.default_rng(5).random(N))
    assert not found.any()


def test_a_distribution_that_is_not_mapped_names_arraybench_as_the_limit(both):
    with pytest.raises(Unsupported, match="arraybench does not map NumPy's random permuted"):
        both(lambda rng: rng.permuted(np.arange(4)))
