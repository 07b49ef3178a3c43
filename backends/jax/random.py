"""`numpy.random` on `jax.random`, with a key that the compiled function takes as an argument."""

import pickle
import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from itertools import count
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.distributions import Distributions, Shape
from arraybench.adapter.numpy_random import NumpyRandom

from .translation.conversion import from_jax, to_jax
from .translation.reasons import DRAW
from .translation.tracing import current, is_under_way, note
from .translation.ufuncs import python_number


class JaxRandom(NumpyRandom):
    """Derives each draw's key from the key of the call that is under way."""

    def __init__(self) -> None:
        super().__init__()
        self._key: Any = None
        self._draws = count()
        # The call has seeded a generator or drawn from one.
        self.is_used = False

    @property
    def has_immutable_arrays(self) -> bool:  # type: ignore[override]
        """Tell whether the running code has JAX's own arrays, and not translated ones."""
        return not is_under_way()

    def with_key(self, function: Function, constants: tuple[int, ...], jit: Function) -> Function:
        """Compile a function that draws with `jit`, and bind its added first argument to a key."""

        def keyed(key: Any, *arguments: Any) -> Any:
            self._key, self._draws, self.is_used = key, count(), False
            try:
                is_traced = isinstance(key, jax.core.Tracer)
                return self._traced(function, arguments) if is_traced else function(*arguments)
            finally:
                self._key = None  # a traced key must not outlast its trace

        # With a constant key, XLA could make the draws once, when it compiles.
        key, jitted = jax.random.PRNGKey(0), jit(keyed, tuple(each + 1 for each in constants))

        def call(*arguments: Any) -> Any:
            if not self.uses_numpy:
                return jitted(key, *arguments)
            # NumPy's draws need values, so run without `jit`, but take and return what it does.
            uploaded = (jnp.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments)
            return jax.tree.map(jnp.asarray, getattr(function, "eagerly", function)(*uploaded))

        for name in ("trace", "lower", "__wrapped__"):
            if hasattr(jitted, name):
                setattr(call, name, partial(getattr(jitted, name), key))
        return call

    def _traced(self, function: Function, arguments: tuple[Any, ...]) -> Any:
        """Trace a function, and refuse it if it draws on the host, which no later call would do."""
        # After a draw, the states cannot be those that a function which seeds itself leaves.
        random.random(), np.random.random()  # noqa: NPY002
        before = random.getstate(), _state_of_numpy()
        outputs = function(*arguments)
        if random.getstate() != before[0]:
            raise Unsupported(
                "under jit, Python's random module would draw only once, when JAX compiles",
                "draw with np.random",
            )
        if not self.is_used or _state_of_numpy() != before[1]:
            raise Unsupported(
                "it draws in code that arraybench cannot convert, so under jit only once",
                "draw with np.random in your own code",
            )
        return outputs

    @contextmanager
    def for_caches(self) -> Iterator[None]:
        """Have NumPy draw, and compute at once even if a trace is under way."""
        with self.from_numpy(), jax.ensure_compile_time_eval():
            yield

    def key_for(self, label: int | None, iterations: list[Any]) -> Any:
        """Return the key for a draw, which is the same for the same label and iterations."""
        self.is_used = True
        label = next(self._draws) if label is None else label
        return reduce(jax.random.fold_in, [label, *iterations], self._key)

    def generator(self, seed: int | None, is_legacy: bool) -> Distributions:
        """Make a generator that holds no key, and so can outlast a trace."""
        return _JaxDistributions(self, seed)

    def native(self, values: Any) -> Any:
        """Return an array or a list as JAX's array."""
        return jnp.asarray(list(values) if isinstance(values, range) else to_jax(values, "a draw"))

    def for_user(self, array: Any) -> Any:
        """Return a draw as a translated value, if the running code works on those."""
        if not is_under_way():
            return array
        note(DRAW, is_needed=False)
        return from_jax(array)

    def on_host(self, array: Any) -> Any:
        """Copy an array to the host."""
        return np.asarray(array)

    def number(self, array: Any) -> Any:
        """Return a single draw as a weakly typed array."""
        if array.dtype not in (jnp.float64, jnp.int64):
            return self.for_user(array)
        if is_under_way():
            return python_number(self.for_user(array), array.dtype)
        return jax.lax.full_like(0.0 if array.dtype == jnp.float64 else 0, array)


def _iterations() -> list[Any]:
    """List the counters of the rolled loops, whose one traced draw stands for many."""
    return [number for _, number in current().loops] if is_under_way() else []


def _state_of_numpy() -> bytes:
    return pickle.dumps(np.random.get_state())  # noqa: NPY002


class _JaxDistributions(Distributions):
    xp = jnp

    def __init__(self, library: JaxRandom, seed: int | None) -> None:
        self._library = library
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        if is_under_way() and current().statement:
            note(DRAW, is_needed=False)
        self._seed, self._draws = seed, count()
        # The loops around a seeding repeat its numbers.
        self._repeating = 0 if seed is None else len(_iterations())
        self._library.is_used = True

    def _key(self) -> Any:
        label = zlib.crc32(f"{self._seed} {next(self._draws)}".encode())
        return self._library.key_for(
            None if self._seed is None else label, _iterations()[self._repeating :]
        )

    def random(self, size: Shape, dtype: str = "float64") -> Any:
        return jax.random.uniform(self._key(), size, dtype)

    def standard_normal(self, size: Shape, dtype: str = "float64") -> Any:
        return jax.random.normal(self._key(), size, dtype)

    def standard_exponential(self, size: Shape, dtype: str = "float64") -> Any:
        return jax.random.exponential(self._key(), size, dtype)

    def standard_gamma(self, size: Shape, shape: Any, dtype: str = "float64") -> Any:
        return jax.random.gamma(self._key(), shape, size, dtype)

    def poisson(self, size: Shape, lam: Any) -> Any:
        return jax.random.poisson(self._key(), lam, size, jnp.int64)

    def binomial(self, size: Shape, n: Any, p: Any) -> Any:
        n, p = jnp.asarray(n, jnp.float64), jnp.asarray(p, jnp.float64)
        return jax.random.binomial(self._key(), n, p, size).astype(jnp.int64)

    def integers(self, size: Shape, low: int, high: int) -> Any:
        return jax.random.randint(self._key(), size, low, min(high, 2**63 - 1), jnp.int64)

    def permutation(self, count: int) -> Any:
        return jax.random.permutation(self._key(), count)
