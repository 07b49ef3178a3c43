"""Explain the ways of drawing random numbers that Numba cannot compile."""

import re
from pathlib import Path

from arraybench.adapter.base import Unsupported

from .errors import places_in, without_colours

WITHOUT_REPLACEMENT = "Numba has no such choice without replacement"
_OWN_FOLDER = Path(__file__).resolve().parent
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
        r">>> NumPyRandomGeneratorType_(\w+)\(.*dtype\(",
        "the {0} of Numba's generators does not take an array's dtype",
        "write dtype=x.dtype.type",
    ),
    (
        r">>> NumPyRandomGeneratorType_(\w+)\(",
        "the {0} of Numba's generators does not take these arguments",
        _IN_INPUTS,
    ),
    (r">>> seed\(", "Numba's seed takes only a whole number", "give it one, or delete the line"),
    (
        r">>> isinstance\(.*counterpart_of_maker",
        "Numba cannot test whether a value is a generator",
        "call np.random.default_rng on it, which returns a generator as it is",
    ),
    (
        r'File "(?:[^"]*backends.numba.(?:random|generators)\.py|<frozen arraybench>)',
        "Numba cannot draw random numbers with these arguments",
        _IN_INPUTS,
    ),
)


def explain_draws(error: Exception) -> Unsupported | None:
    """Return the cause, remedy and line of a draw that Numba refused, or None for other errors."""
    text = without_colours(error)
    for pattern, cause, remedy in _CASES:
        if found := re.search(pattern, text):
            places = (at for at in places_in(text) if Path(at[0]).resolve().parent != _OWN_FOLDER)
            place = next(places, None)
            return Unsupported(cause.format(*found.groups()), remedy.format(*found.groups()), place)
    return None
