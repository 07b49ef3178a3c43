"""The `@kernel` decorator, which declares a function's inputs, sizes, tolerances and ports."""

import gc
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, update_wrapper
from numbers import Real
from types import FunctionType
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.registry import switch_libraries
from arraybench.adapter.user_code import without_compiler
from arraybench.dtypes import DTYPES, USER_DTYPES, dtype_named, precision_of
from arraybench.errors import InputError
from arraybench.kernels.model import Tolerance
from arraybench.user.arguments import NoValue, parse_arguments, words_of
from arraybench.user.parameters import Parameters, combinations, parse_parameters

_ATTRIBUTE = "_arraybench_declaration"
_F = TypeVar("_F", bound=Function)
Limit = float | Mapping[str, float] | None


@dataclass(frozen=True)
class Declaration:
    """The settings that `@kernel` attached to a function, and its ports."""

    inputs: Function | None = None
    args: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    dtypes: tuple[str, ...] = ()
    parameters: Parameters = field(default_factory=dict)
    tolerance: Tolerance = field(default_factory=Tolerance)
    # By the name of a backend, or of a family such as "jax".
    ports: dict[str, Function] = field(default_factory=dict)

    def on(self, *backends: str) -> Callable[[_F], _F]:
        """Attach a hand-written port. It is called as given, on the backend's own arrays."""
        if not backends or not all(isinstance(name, str) for name in backends):
            raise InputError('.on needs the name of a backend; write @function.on("numba")')

        def attach(port: _F) -> _F:
            self.ports.update(
                dict.fromkeys((b.strip().lower().replace("_", "-") for b in backends), port)
            )
            return port

        return attach

    def port_for(self, backend: str) -> Function | None:
        """Return a backend's port, or None. The longest name wins: "jax-gpu" before "jax"."""
        name = max((n for n in self.ports if is_of_family(backend, n)), key=len, default="")
        return self.ports.get(name)


class Declared(Protocol):
    """A function that `@kernel` has declared, which is still callable as before."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the original NumPy function."""

    def on(self, *backends: str) -> Callable[[_F], _F]:
        """Return a decorator that attaches a hand-written port for these backends."""


def kernel(
    function: Function | None = None,
    /,
    *,
    inputs: Function | None = None,
    args: str | Iterable[str] = (),
    sizes: Iterable[int] = (),
    dtypes: Any = None,
    param: Mapping[str, Any] | str | None = None,
    rtol: Limit = None,
    atol: Limit = None,
) -> Any:
    """Declare a NumPy function for `compare` and for asv.

    `inputs(n, rng, dtype)` returns its arguments at size n, or `args` gives them as `--args` does.
    Without `sizes`, arraybench searches for a size range. `param` gives other values to try, as in
    `{"d": [3, 30]}`. `rtol` and `atol`, a number or one for each dtype, replace the default limits
    of validation.
    """
    words, parameters = words_of(args), parse_parameters(param)
    with suppress(NoValue):  # --param may yet give it one
        parse_arguments(words, combinations(parameters)[0])
    if inputs is not None and (words or not callable(inputs)):
        raise InputError("give @kernel either args, or as inputs a function of n, rng and dtype")
    settings = inputs, words, _sizes(sizes), _dtypes(dtypes), parameters
    tolerance = Tolerance(_by_dtype("rtol", rtol), _by_dtype("atol", atol))

    def declare(given: Function) -> Declared:
        return cast(Declared, declared_copy(given, Declaration(*settings, tolerance)))

    return declare if function is None else declare(function)


def declaration_of(value: Any) -> Declaration | None:
    """Return the declaration that `@kernel` attached to a value, or None."""
    value = without_compiler(value)
    return vars(value).get(_ATTRIBUTE) if isinstance(value, FunctionType | partial) else None


def declared_copy(given: Any, declaration: Declaration | None = None) -> Function:
    """Return a copy of a function, or a partial of any other callable, with a declaration attached.

    Copying lets one function be declared twice, and leaves the original unchanged.
    """
    copy = _copy_of(given)
    declaration = declaration or declaration_of(copy) or Declaration()
    if _is_compiled_by_numba(given):  # keep the options that its author chose
        declaration = replace(declaration, ports={"numba": given, **declaration.ports})
    vars(copy).update({_ATTRIBUTE: declaration, "on": declaration.on})
    return copy


def is_a_librarys(function: Any) -> bool:
    """Tell whether a Python function is NumPy's, SciPy's or Numba's. A copy would not be known."""
    module = getattr(function, "__globals__", {}).get("__name__") or ""
    return module.partition(".")[0] in ("numpy", "scipy", "numba")


def _is_compiled_by_numba(value: Any) -> bool:
    # With target="parallel" it is one of NumPy's ufuncs, which holds an object of Numba's.
    parts = gc.get_referents(value) if isinstance(value, np.ufunc) else [value]
    return any(type(part).__module__.startswith("numba") for part in parts)


def _copy_of(given: Any) -> Function:
    if isinstance(given, type):
        raise InputError(
            f"{given.__name__} is a class; name one of its methods, as in {given.__name__}.METHOD, "
            "or call it from a function"
        )
    if not callable(given):
        raise InputError(
            "a kernel must be a Python function or another callable, and this is of the type "
            f"{type(given).__name__}; name a function, or a method as in OBJECT.METHOD"
        )
    function = without_compiler(given)
    if hasattr(given, "nin") or not isinstance(function, FunctionType) or is_a_librarys(function):
        return update_wrapper(partial(given), given, ("__name__", "__doc__"), ())
    parts = function.__name__, function.__defaults__, function.__closure__
    copy = FunctionType(function.__code__, function.__globals__, *parts)
    copy.__kwdefaults__ = function.__kwdefaults__
    update_wrapper(copy, function)
    if not hasattr(function, "__wrapped__"):
        del vars(copy)["__wrapped__"]
    return copy


def is_of_family(backend: str, name: str) -> bool:
    """Tell whether `name` is a backend's own name or its family's, as "jax" is for "jax-gpu".

    A switch is of no family, since it is applied to the NumPy function and not to a port.
    """
    is_member = backend.startswith(f"{name}-") and backend not in switch_libraries()
    return backend == name or is_member


def _sizes(sizes: Any) -> tuple[int, ...]:
    found = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    if not all(isinstance(n, Real) and 1 <= float(n) <= 2**40 and n % 1 == 0 for n in found):
        raise InputError(f"@kernel has sizes={sizes!r:.60}; give whole numbers from 1 to 2^40")
    return tuple(sorted(set(map(int, found))))


def _dtypes(dtypes: Any) -> tuple[str, ...]:
    if dtypes is None:
        return ()
    given = dtypes.split(",") if isinstance(dtypes, str) else dtypes
    several = given if isinstance(given, list | tuple | set) else [given]
    names = set(map(_dtype_name, several))
    if not names or not names <= set(USER_DTYPES):
        raise InputError(f"@kernel has dtypes={dtypes!r:.60}; choose from {', '.join(USER_DTYPES)}")
    return tuple(name for name in USER_DTYPES if name in names)


def _dtype_name(dtype: Any) -> str:
    return dtype_named(getattr(dtype, "__name__", str(dtype)))


def _by_dtype(option: str, limit: Limit) -> dict[str, float]:
    if limit is None:
        return {}
    limits = dict(limit) if isinstance(limit, Mapping) else dict.fromkeys(USER_DTYPES, limit)
    # With an rtol of 1, a result of zeros would pass.
    below = 1 if option == "rtol" else math.inf
    for dtype, value in limits.items():
        if (
            getattr(dtype, "__name__", str(dtype)) not in USER_DTYPES
            or not isinstance(value, Real)
            or not 0 <= float(value) < below
        ):
            raise InputError(
                f"@kernel has {option}={limit!r:.60}; give a small number such as 1e-6, "
                'or one for each dtype as in {"float32": 1e-3}'
            )
    by_name = {_dtype_name(dtype): float(value) for dtype, value in limits.items()}
    # Validation looks a limit up by its precision, which is float32 for complex64.
    return {precision_of(name): value for name, value in by_name.items()} | {
        name: value for name, value in by_name.items() if name in DTYPES
    }
