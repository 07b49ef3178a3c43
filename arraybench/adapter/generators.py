"""Stand-ins for NumPy's `Generator` and `RandomState`, which draw on another library."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.distributions import PARAMETERS, Shape
from arraybench.adapter.rebinding.target import is_library_array

if TYPE_CHECKING:
    from arraybench.adapter.numpy_random import NumpyRandom

# How many of its generator's numbers NumPy uses up for these depends on their parameters.
_BY_REJECTION = {
    *("beta", "binomial", "chisquare", "dirichlet", "f", "gamma", "multinomial", "poisson"),
    *("negative_binomial", "standard_gamma", "standard_t", "vonmises", "wald", "zipf"),
}


class StandIn:
    """The methods that both kinds of generator have. They take and return what NumPy's do."""

    library: ClassVar["NumpyRandom"]
    _is_legacy: ClassVar[bool]

    def __init__(self, seed: Any = None) -> None:
        self._seed = seed
        if self.library.uses_numpy:
            # At once and alone, since generators without a seed take their entropy in turn.
            self._numpy = self._made_by_numpy()
        self._own = self.library.generator(self._own_seed(seed), self._is_legacy)

    @classmethod
    def standing_for(cls, generator: Any) -> Self:
        """Return the stand-in for one of NumPy's generators, which it draws from to validate."""
        stand_in = cls.__new__(cls)
        stand_in._numpy, stand_in._own = generator, cls.library.lasting(cls._is_legacy)
        return stand_in

    @cached_property
    def _numpy(self) -> Any:
        # Made on demand, so that a timed call does not pay for it.
        return self._made_by_numpy()

    def _own_seed(self, seed: Any) -> int | None:
        return 0 if self.library.uses_numpy else _as_integer(seed)

    def _made_by_numpy(self) -> Any:
        make = np.random.RandomState if self._is_legacy else np.random.default_rng
        return make(self._for_numpy(self._seed))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in PARAMETERS and hasattr(self._own, name):
            return partial(self._draw, name)
        found = getattr(self._numpy, name)
        return found if name in ("bit_generator", "get_state", "set_state") else _unmapped(name)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        **how: Any,
    ) -> Any:
        """Draw from the items of `a`, or from the indices below it."""
        items = None if _is_count(a) else self.library.native(a)
        count = int(a) if items is None else items.shape[axis]
        p = None if p is None else self.library.native(p)
        if self.library.uses_numpy:
            indices = self._by_numpy("choice", count, _shape(size), bool(replace), p, **how)
        else:
            indices = self._own.choice(_shape(size), count, replace, p)
        if items is None:
            return self._result(indices, size is None)
        return self.library.for_user(_taken(items, indices, axis))

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """Return the items of `x`, or the indices below it, in a random order."""
        if _is_count(x):
            return self.library.for_user(self._order(int(x)))
        items = self.library.native(x)
        return self.library.for_user(_taken(items, self._order(items.shape[axis]), axis))

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put the items of an array or a list in a random order."""
        if isinstance(x, list):
            x[:] = [x[index] for index in self._order(len(x)).tolist()]
        elif self.library.has_immutable_arrays:
            cause = "the library's arrays cannot be shuffled in place"
            raise Unsupported(cause, "write x = permutation(x) in place of shuffle(x)")
        else:
            x[...] = self.permutation(x, axis)

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        """Draw vectors from the Dirichlet distribution."""
        return self._vectors("dirichlet", size, alpha)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        """Draw vectors of counts."""
        n, pvals = self._parameter(n), self._parameter(pvals)
        size = _shape(size, n, pvals[..., 0])
        return self._vectors("multinomial", size, n, pvals)

    def multivariate_normal(self, mean: Any, cov: Any, size: Any = None, **how: Any) -> Any:
        """Draw vectors from a normal distribution."""
        return self._vectors("multivariate_normal", size, mean, cov, **how)

    def _draw(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        # NumPy has run the same call, so the arguments need no checking.
        names = (*PARAMETERS[name], "size", "dtype")
        positional = dict(zip(names, arguments, strict=False))
        given: dict[str, Any] = PARAMETERS[name] | positional | keywords
        parameters = [self._parameter(given.pop(each)) for each in PARAMETERS[name]]
        size, out = given.pop("size", None), given.pop("out", None)
        size = size if out is None else out.shape
        shape = _shape(size, *parameters)
        if "dtype" in given:
            given["dtype"] = _name_of(given["dtype"])
        if self.library.uses_numpy:
            values = self._by_numpy(name, *parameters, shape, **given)
        else:
            given.pop("method", None)
            values = getattr(self._own, name)(shape, *parameters, **given)
        if out is None:
            return self._result(values, size is None and not shape)
        out[...] = self.library.for_user(values)
        return out

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool = False) -> Any:
        low, high = map(self._parameter, (0, low) if high is None else (low, high))
        shape, name, own = _shape(size, low, high), _name_of(dtype), self._own
        if self.library.uses_numpy:
            how = {"endpoint": True} if endpoint else {}
            method = "randint" if self._is_legacy else "integers"
            values = self._by_numpy(method, low, high, shape, name, **how)
        else:
            high = high + 1 if endpoint else high
            if isinstance(low, int | float) and isinstance(high, int | float):
                values = own.integers(shape, int(low), int(high))
            else:
                values = own.integers_between(shape, low, high)
            values = own.xp.asarray(values, dtype=getattr(own.xp, name, name))
        return self._result(values, size is None and not shape)

    def _vectors(self, name: str, size: Any, *given: Any, **how: Any) -> Any:
        parameters = list(map(self._parameter, given))
        if self.library.uses_numpy:
            return self.library.for_user(self._by_numpy(name, *parameters, _shape(size), **how))
        return self.library.for_user(getattr(self._own, name)(_shape(size), *parameters))

    def _order(self, count: int) -> Any:
        if self.library.uses_numpy:
            return self._by_numpy("permutation", count)
        return self._own.permutation(count)

    def _by_numpy(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        library, given = self.library, list(map(self._for_numpy, arguments))
        is_computed = any(isinstance(each, np.ndarray) and each.dtype.kind == "f" for each in given)
        # A covariance's last bits can change the signs of its factors.
        if is_computed and (name in _BY_REJECTION or name == "multivariate_normal"):
            library.matches_numpy = False
        return library.native(np.asarray(getattr(self._numpy, name)(*given, **keywords)))

    def _for_numpy(self, value: Any) -> Any:
        if not is_library_array(value):
            return value
        array = self.library.on_host(self.library.native(value))
        return array if array.ndim or array.dtype.kind == "f" else array.item()

    def _parameter(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        return value if isinstance(value, int | float) else self.library.native(value)

    def _result(self, values: Any, is_number: bool) -> Any:
        return self.library.number(values) if is_number else self.library.for_user(values)


class Generator(StandIn):
    """The stand-in for `numpy.random.Generator`."""

    _is_legacy = False

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        """Draw whole numbers."""
        return self._integers(low, high, size, dtype, endpoint)

    def spawn(self, n_children: int) -> list[Self]:
        """Return independent generators."""
        return list(map(type(self), self._numpy.spawn(n_children)))


class RandomState(StandIn):
    """The stand-in for `numpy.random.RandomState`, and for the functions of `numpy.random`."""

    _is_legacy = True

    def seed(self, seed: Any = None) -> None:
        """Start again from a seed."""
        if self.library.uses_numpy:
            self._numpy.seed(self._for_numpy(seed))
        self._own.seed(self._own_seed(seed))

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        """Draw whole numbers."""
        return self._integers(low, high, size, dtype)

    def rand(self, *shape: int) -> Any:
        """Draw from [0, 1)."""
        return self._draw("random", shape or None)

    def randn(self, *shape: int) -> Any:
        """Draw from the standard normal distribution."""
        return self._draw("standard_normal", shape or None)

    def random_sample(self, size: Any = None) -> Any:
        """Draw from [0, 1)."""
        return self._draw("random", size)

    sample = ranf = random_sample


def _unmapped(name: str) -> Function:
    def refuse(*arguments: Any, **keywords: Any) -> None:
        raise Unsupported(
            f"arraybench does not map NumPy's random {name} to this library",
            "draw those numbers in @kernel(inputs=...), and pass them in as an array",
        )

    return refuse


def _as_integer(seed: Any) -> int | None:
    """Return a seed that every library takes. Any other kind costs as much as no seed."""
    return int(seed) % 2**63 if isinstance(seed, int | np.integer) else None


def _is_count(value: Any) -> bool:
    return isinstance(value, int) or getattr(value, "ndim", None) == 0


def _shape(size: Any, *parameters: Any) -> Shape:
    if size is None:
        shapes = [tuple(each.shape) for each in parameters if hasattr(each, "shape")]
        return np.broadcast_shapes(*shapes) if shapes else ()
    is_one = not isinstance(size, tuple | list) and not getattr(size, "ndim", 0)
    return (int(size),) if is_one else tuple(map(int, size))


def _name_of(dtype: Any) -> str:
    """Name a dtype, which may be NumPy's, Python's or the library's."""
    name = getattr(dtype, "name", None) or getattr(dtype, "__name__", dtype)
    return str(np.dtype(name).name)


def _taken(items: Any, indices: Any, axis: int) -> Any:
    return items[(slice(None),) * (axis % items.ndim) + (indices,)]
