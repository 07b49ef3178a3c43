"""Fill the gaps in Numba's `np.random`, and have it draw NumPy's numbers to validate.

Numba reproduces most of NumPy's streams, so validation sets its state and calls the very function
that is timed.
"""

import ctypes
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.extending import intrinsic, overload

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.distributions import PARAMETERS
from arraybench.adapter.rebinding.names import LazyModule

from .generators import by_weight, counterpart_of_maker, items_at, named, population
from .random_errors import WITHOUT_REPLACEMENT

# Numba has algorithms of its own for these, so in validation NumPy draws them.
_OTHER_STREAMS = {
    *("beta", "chisquare", "dirichlet", "f", "gamma", "hypergeometric", "negative_binomial"),
    *("noncentral_chisquare", "standard_gamma", "standard_t", "vonmises"),
}
_WHOLE = {"binomial", "geometric", "hypergeometric", "logseries", "negative_binomial"}
_WHOLE |= {"poisson", "randint", "zipf"}
_COUNTS = {"n", "ngood", "nbad", "nsample"}
_helperlib: Any = import_module("numba._helperlib")
_validating = ctypes.c_int8(0)


class _State(ctypes.Structure):
    """Numba's Mersenne Twister. Its own accessors leave out the spare normal value."""

    _fields_ = (
        ("pos", ctypes.c_int),
        ("key", ctypes.c_uint32 * 624),
        ("has_gauss", ctypes.c_int),
        ("gauss", ctypes.c_double),
    )


class NumbaRandom:
    """Numba's counterpart of `numpy.random`. `counterpart` is the hook that `rebind` takes."""

    def __init__(self) -> None:
        # False once Python's `random` has drawn, whose streams Numba follows only in part.
        self.matches_numpy = True

    def counterpart(self, value: Any) -> Any:
        """Return the counterpart of `numpy.random`, a name in it, a generator or its method."""
        if value is np.random:
            return LazyModule(value, lambda name: self.counterpart(getattr(value, name)))
        name = getattr(value, "__name__", "")
        if value is not getattr(np.random, name, None):
            if name:
                cause = "Numba cannot call a generator's method under another name"
                raise Unsupported(cause, f"call it on the generator, as in rng.{name}(...)")
            return value
        if PARAMETERS.get(name):
            return _with_keywords(name)
        supplied = {"randint": _randint, "choice": _choice, "dirichlet": _dirichlet}
        return supplied.get(name) or counterpart_of_maker(value)

    @contextmanager
    def same_draws(self) -> Iterator[None]:
        """Start Numba's generators from the states of NumPy's and of Python's."""
        _state_to_numba()
        of_python, (*key, position) = _helperlib.rnd_get_py_state_ptr(), random.getstate()[1]
        _helperlib.rnd_set_state(of_python, (position, key))
        _validating.value = 1
        try:
            yield
        finally:
            _validating.value = 0
            self.matches_numpy = _helperlib.rnd_get_state(of_python) == (position, key)


def _state_to_numba() -> None:
    state = _State.from_address(_helperlib.rnd_get_np_state_ptr())
    _, key, state.pos, state.has_gauss, state.gauss = np.random.get_state()  # noqa: NPY002
    np.asarray(state.key)[:] = key


def _by_numpy(name: str, arguments: tuple[Any, ...]) -> Any:
    """Make one draw on NumPy, continuing from Numba's state and then updating it."""
    state = _State.from_address(_helperlib.rnd_get_np_state_ptr())
    np.random.set_state(("MT19937", state.key[:], state.pos, state.has_gauss, state.gauss))  # noqa: NPY002
    values = getattr(np.random, name)(*arguments)
    _state_to_numba()
    return values


@intrinsic  # type: ignore[untyped-decorator]
def _is_validating(typing: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.add_dynamic_addr(builder, ctypes.addressof(_validating), "validating")
        return builder.load(address)

    return types.int8(), load


def _direct(name: str) -> Function:
    """Return a function for compiled code, which takes a tuple of the arguments of Numba's own."""
    own = getattr(np.random, name)

    def direct(arguments: tuple[Any, ...]) -> Any:
        raise NotImplementedError

    def typed(arguments: Any) -> Function:
        if name not in _OTHER_STREAMS:
            return lambda arguments: own(*arguments)
        typing = numba.core.registry.cpu_target.typing_context
        kind = typing.resolve_function_type(typing.resolve_value_type(own), tuple(arguments), {})
        result = kind.return_type

        @numba.njit  # type: ignore[untyped-decorator]
        def by_numpy(arguments: Any) -> Any:
            with numba.objmode(values=result):
                values = _by_numpy(name, arguments)
            return values  # noqa: RET504 (object mode cannot return)

        return lambda arguments: by_numpy(arguments) if _is_validating() else own(*arguments)

    overload(direct, strict=False)(lambda arguments: named(name, typed(arguments)))
    return direct


def _sized(name: str) -> Function:
    """Return a function for compiled code, which takes a tuple of parameters and then the size."""
    direct, dtype = _direct(name), np.int64 if name in _WHOLE else np.float64

    def sized(parameters: tuple[Any, ...], size: Any) -> Any:
        raise NotImplementedError

    def typed(parameters: Any, size: Any) -> Function:
        has_size = size != types.none
        if all(isinstance(each, types.Number) for each in parameters):
            if not has_size:
                return lambda parameters, size: direct(parameters)
            if name != "negative_binomial":  # for which Numba takes no size
                return lambda parameters, size: direct(parameters + (size,))  # noqa: RUF005
        # Numba takes only numbers as parameters, so draw the values one by one.
        names = [f"p{position}" for position in range(len(parameters))]
        shapes = ", ".join(f"np.shape({each})" for each in names)
        source = f"""def one_by_one(parameters, size):
            {", ".join(names)}, = parameters
            values = np.empty({"size" if has_size else f"np.broadcast_shapes({shapes}, ())"}, dtype)
            {"; ".join(f"{n}s = np.broadcast_to(np.asarray({n}), values.shape)" for n in names)}
            for at in np.ndindex(values.shape):
                values[at] = direct(({", ".join(f"{each}s[at]" for each in names)},))
            return values"""
        return _defined(source, direct=direct, dtype=dtype)

    overload(sized, strict=False)(lambda parameters, size: named(name, typed(parameters, size)))
    return sized


@cache
def _with_keywords(name: str) -> Any:
    """Return a distribution with NumPy's signature, of which Numba's own takes only some forms."""
    parameters = PARAMETERS[name]
    listed = ", ".join(n if value is None else f"{n}={value}" for n, value in parameters.items())
    passed = ", ".join(n if n in _COUNTS else f"real({n})" for n in parameters)
    source = f"def {name}({listed}, size=None): return sized(({passed},), size)"
    return numba.njit(_defined(source, sized=_sized(name), real=_real))


def _real(parameter: Any) -> Any:
    """Return a parameter in float64, in which NumPy draws, in compiled code."""


@overload(_real, strict=False)  # type: ignore[untyped-decorator]
def _real_by_type(parameter: Any) -> Function:
    if isinstance(parameter, types.Number):
        return lambda parameter: np.float64(parameter)
    return lambda parameter: np.asarray(parameter, np.float64)


def _defined(source: str, **names: Any) -> Function:
    namespace = {"__name__": __name__, "np": np, **names}
    exec(compile(source, "<frozen arraybench>", "exec"), namespace)
    function: Function = namespace[source.split()[1].partition("(")[0]]
    return function


_sized_randint, _direct_dirichlet = _sized("randint"), _direct("dirichlet")


@numba.njit  # type: ignore[untyped-decorator]
def _randint(low: Any, high: Any = None, size: Any = None) -> Any:
    if high is None:
        return _sized_randint((0, low), size)
    return _sized_randint((low, high), size)


@numba.njit  # type: ignore[untyped-decorator]
def _dirichlet(alpha: Any, size: Any = None) -> Any:
    if size is None:
        return _direct_dirichlet((np.asarray(alpha),))
    return _direct_dirichlet((np.asarray(alpha), size))


@numba.njit  # type: ignore[untyped-decorator]
def _choice(a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    if p is None:
        return np.random.choice(population(a), size, replace)  # noqa: NPY002
    if not replace:
        raise NotImplementedError(WITHOUT_REPLACEMENT)
    return items_at(a, by_weight(p, np.random.random(size)))  # noqa: NPY002
