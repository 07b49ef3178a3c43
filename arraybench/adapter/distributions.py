"""NumPy's distributions, built from the few that every library's generator has."""

import math
from abc import ABC, abstractmethod
from typing import Any

Shape = tuple[int, ...]

_LOCATED: dict[str, float | None] = {"loc": 0.0, "scale": 1.0}
# The parameters that come before `size`, with their defaults. None stands for no default.
PARAMETERS: dict[str, dict[str, float | None]] = {
    "beta": {"a": None, "b": None},
    "binomial": {"n": None, "p": None},
    "chisquare": {"df": None},
    "exponential": {"scale": 1.0},
    "f": {"dfnum": None, "dfden": None},
    "gamma": {"shape": None, "scale": 1.0},
    "geometric": {"p": None},
    "gumbel": _LOCATED,
    "hypergeometric": {"ngood": None, "nbad": None, "nsample": None},
    "laplace": _LOCATED,
    "logistic": _LOCATED,
    "lognormal": {"mean": 0.0, "sigma": 1.0},
    "logseries": {"p": None},
    "negative_binomial": {"n": None, "p": None},
    "noncentral_chisquare": {"df": None, "nonc": None},
    "normal": _LOCATED,
    "pareto": {"a": None},
    "poisson": {"lam": 1.0},
    "power": {"a": None},
    "random": {},
    "rayleigh": {"scale": 1.0},
    "standard_cauchy": {},
    "standard_exponential": {},
    "standard_gamma": {"shape": None},
    "standard_normal": {},
    "standard_t": {"df": None},
    "triangular": {"left": None, "mode": None, "right": None},
    "uniform": {"low": 0.0, "high": 1.0},
    "vonmises": {"mu": None, "kappa": None},
    "wald": {"mean": None, "scale": None},
    "weibull": {"a": None},
    "zipf": {"a": None},
}


class Distributions(ABC):
    """One generator of a library. A subclass overrides what its library draws directly.

    Each method takes the result's shape, and then NumPy's parameters as Python numbers or as the
    library's arrays. It returns float64 or int64, unless it is given the name of a dtype.
    """

    # The library's functions, of which only those with NumPy's meaning everywhere are used.
    xp: Any

    @abstractmethod
    def seed(self, seed: int | None) -> None:
        """Start again from a seed, or from fresh entropy."""

    @abstractmethod
    def random(self, size: Shape, dtype: str = "float64") -> Any:
        """Draw from [0, 1)."""

    @abstractmethod
    def standard_normal(self, size: Shape, dtype: str = "float64") -> Any:
        """Draw from the normal distribution with mean 0 and variance 1."""

    @abstractmethod
    def standard_gamma(self, size: Shape, shape: Any, dtype: str = "float64") -> Any:
        """Draw from the gamma distribution with scale 1."""

    @abstractmethod
    def poisson(self, size: Shape, lam: Any) -> Any:
        """Draw from the Poisson distribution."""

    @abstractmethod
    def binomial(self, size: Shape, n: Any, p: Any) -> Any:
        """Draw from the binomial distribution."""

    @abstractmethod
    def integers(self, size: Shape, low: int, high: int) -> Any:
        """Draw whole numbers from `low` up to `high`, which is left out."""

    def integers_between(self, size: Shape, low: Any, high: Any) -> Any:
        """Draw as `integers` does, where a bound is an array."""
        return low + self._whole(self.random(size) * (high - low))

    def permutation(self, count: int) -> Any:
        """Draw an order of the indices below `count`."""
        return self.xp.argsort(self.random((count,)))

    def choice(self, size: Shape, count: int, replace: bool, p: Any) -> Any:
        """Draw indices below `count`, with the probabilities `p` unless that is None."""
        if replace and p is None:
            return self.integers(size, 0, count)
        if replace:
            sums = self.xp.cumsum(p, 0)
            return self._whole(
                self.xp.searchsorted(sums / sums[-1], self.random(size), side="right")
            )
        if p is None:
            order = self.permutation(count)
        else:  # the first arrivals of Poisson processes with the rates `p`
            order = self.xp.argsort(self.standard_exponential((count,)) / p)
        return order[: math.prod(size)].reshape(size)

    def standard_exponential(self, size: Shape, dtype: str = "float64") -> Any:
        """Draw from the exponential distribution with mean 1."""
        return -self.xp.log1p(-self.random(size, dtype))

    def standard_cauchy(self, size: Shape) -> Any:
        """Draw from the Cauchy distribution."""
        return self.xp.tan(math.pi * (self.random(size) - 0.5))

    def uniform(self, size: Shape, low: Any, high: Any) -> Any:
        """Draw from [low, high)."""
        return _moved(self.random(size), low, high - low)

    def normal(self, size: Shape, loc: Any, scale: Any) -> Any:
        """Draw from the normal distribution."""
        return _moved(self.standard_normal(size), loc, scale)

    def lognormal(self, size: Shape, mean: Any, sigma: Any) -> Any:
        """Draw from the log-normal distribution."""
        return self.xp.exp(self.normal(size, mean, sigma))

    def exponential(self, size: Shape, scale: Any) -> Any:
        """Draw from the exponential distribution."""
        return _moved(self.standard_exponential(size), 0, scale)

    def gamma(self, size: Shape, shape: Any, scale: Any) -> Any:
        """Draw from the gamma distribution."""
        return _moved(self.standard_gamma(size, shape), 0, scale)

    def beta(self, size: Shape, a: Any, b: Any) -> Any:
        """Draw from the beta distribution."""
        first = self.standard_gamma(size, a)
        return first / (first + self.standard_gamma(size, b))

    def chisquare(self, size: Shape, df: Any) -> Any:
        """Draw from the chi-squared distribution."""
        return self.gamma(size, df / 2, 2)

    def f(self, size: Shape, dfnum: Any, dfden: Any) -> Any:
        """Draw from the F distribution."""
        return self.chisquare(size, dfnum) / self.chisquare(size, dfden) * (dfden / dfnum)

    def standard_t(self, size: Shape, df: Any) -> Any:
        """Draw from Student's t distribution."""
        return self.standard_normal(size) / self.xp.sqrt(self.chisquare(size, df) / df)

    def laplace(self, size: Shape, loc: Any, scale: Any) -> Any:
        """Draw from the Laplace distribution."""
        signed = 2 * self.random(size) - 1
        return _moved(self.xp.sign(signed) * self.xp.log1p(-abs(signed)), loc, scale)

    def logistic(self, size: Shape, loc: Any, scale: Any) -> Any:
        """Draw from the logistic distribution."""
        return _moved(self.xp.log(1 / self.random(size) - 1), loc, scale)

    def gumbel(self, size: Shape, loc: Any, scale: Any) -> Any:
        """Draw from the Gumbel distribution."""
        return _moved(self.xp.log(self.standard_exponential(size)), loc, -scale)

    def rayleigh(self, size: Shape, scale: Any) -> Any:
        """Draw from the Rayleigh distribution."""
        return self.xp.sqrt(self.standard_exponential(size)) * (scale * math.sqrt(2))

    def weibull(self, size: Shape, a: Any) -> Any:
        """Draw from the Weibull distribution."""
        return self.standard_exponential(size) ** (1 / a)

    def pareto(self, size: Shape, a: Any) -> Any:
        """Draw from the Lomax distribution, as NumPy's `pareto` does."""
        return self.xp.expm1(self.standard_exponential(size) / a)

    def power(self, size: Shape, a: Any) -> Any:
        """Draw from the power distribution on [0, 1]."""
        return self.random(size) ** (1 / a)

    def triangular(self, size: Shape, left: Any, mode: Any, right: Any) -> Any:
        """Draw from the triangular distribution."""
        share, width = self.random(size), right - left
        rising = left + self.xp.sqrt(share * (width * (mode - left)))
        falling = right - self.xp.sqrt((1 - share) * (width * (right - mode)))
        return self.xp.where(rising < mode, rising, falling)

    def geometric(self, size: Shape, p: Any) -> Any:
        """Draw the number of trials up to the first success."""
        rate = -self.xp.log1p(-self.xp.asarray(p))
        return self._whole(self.standard_exponential(size) / rate) + 1

    def negative_binomial(self, size: Shape, n: Any, p: Any) -> Any:
        """Draw the number of failures before the `n`th success."""
        return self.poisson(size, self.gamma(size, n, (1 - p) / p))

    def dirichlet(self, size: Shape, alpha: Any) -> Any:
        """Draw vectors from the Dirichlet distribution."""
        parts = self.standard_gamma((*size, len(alpha)), alpha)
        return parts / parts.sum(-1)[..., None]

    def multinomial(self, size: Shape, n: Any, pvals: Any) -> Any:
        """Draw vectors of counts, as one binomial draw for each outcome but the last."""
        counts, remaining, mass = [], self.xp.zeros(size, dtype=self.xp.int64) + n, 1.0
        for outcome in range(pvals.shape[-1] - 1):
            p = pvals[..., outcome]
            counts.append(self.binomial(size, remaining, self.xp.where(p < mass, p / mass, 1.0)))
            remaining, mass = remaining - counts[-1], mass - p
        return self.xp.stack([*counts, remaining], -1)

    def multivariate_normal(self, size: Shape, mean: Any, cov: Any) -> Any:
        """Draw vectors from a normal distribution, whose covariance may be singular."""
        variances, axes = self.xp.linalg.eigh(self.xp.asarray(cov, dtype=self.xp.float64))
        factor = axes * self.xp.sqrt(abs(variances))
        return self.standard_normal((*size, len(mean))) @ factor.T + mean

    def _whole(self, values: Any) -> Any:
        return self.xp.asarray(values, dtype=self.xp.int64)


def _moved(values: Any, loc: Any, scale: Any) -> Any:
    """Scale and shift values, without a pass over them that would change nothing."""
    if not isinstance(scale, int | float) or scale != 1:
        values = values * scale
    return values if isinstance(loc, int | float) and loc == 0 else values + loc
