"""Explain the ways of drawing random numbers that Numba cannot compile."""

import re

from arraybench.adapter.base import Unsupported

from .errors import explain

WITHOUT_REPLACEMENT = "Numba has no such choice without replacement"
_IN_INPUTS = "draw those numbers in @kernel(inputs=...), and pass them in as an array"
# A pattern, the cause that its groups fill in, and the remedy. The first that matches counts.
_CASES = (
    (
        WITHOUT_REPLACEMENT,
        WITHOUT_REPLACEMENT,
        "use permutation(n)[:k], or with weights np.argsort(exponential(1, n) / p)[:k]",
    ),
    (
        r"mtrand\.RandomState'>|attribute 'RandomState'",
        "Numba has no RandomState",
        "use np.random.default_rng, or np.random.seed and the functions of np.random",
    ),
    (
        r"Unknown attribute 'multivariate_normal'",
        "Numba has no multivariate_normal",
        "write it as mean + standard_normal((n, len(mean))) @ np.linalg.cholesky(cov).T",
    ),
    (
        r"Unknown attribute '(spawn|SeedSequence)'",
        "Numba has no {0}",
        "make each generator with np.random.default_rng and a whole number",
    ),
    (
        r"Unknown attribute '(\w+)' of type NumPyRandomGeneratorType",
        "Numba's generators have no {0}",
        _IN_INPUTS,
    ),
    (
        r"(?s)NumPyRandomGeneratorType_integers.*missing a required argument: 'high'",
        "Numba's integers needs both bounds",
        "write integers(0, n)",
    ),
    (
        r">>> NumPyRandomGeneratorType_(?!shuffle|permutation|integers)(\w+)\(.*array\(",
        "the {0} of Numba's generators takes no arrays",
        "call np.random.{0}, or draw one value at a time in a loop",
    ),
    (
        r">>> NumPyRandomGeneratorType_(\w+)\(",
        "the {0} of Numba's generators does not take these arguments",
        _IN_INPUTS,
    ),
    (
        r"(?s)_randint.*(?:too many|unexpected keyword|not accepted)",
        "Numba's randint takes no dtype",
        "convert its result with astype",
    ),
)


def explain_draws(error: Exception) -> Unsupported | None:
    """Return the cause, remedy and line of a draw that Numba refused, or None for other errors."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    for pattern, cause, remedy in _CASES:
        if found := re.search(pattern, text):
            general = explain(error)
            place = general.place if general else None
            return Unsupported(cause.format(*found.groups()), remedy.format(*found.groups()), place)
    return None
