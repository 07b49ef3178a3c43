"""Make a user's function into a kernel."""

import inspect
import random
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.errors import InputError
from arraybench.kernels.model import Arguments, Computation, Kernel, is_array
from arraybench.user.arguments import in_order, parse_arguments
from arraybench.user.declare import Declaration, declaration_of, declared_copy

_Inputs = Callable[[int, np.random.Generator, str], Arguments]
_PLAIN = (bool, int, float, complex, str, np.generic, type(None))


def build_kernel(name: str, given: Function, args: Sequence[str], backend: str) -> Kernel:
    """Build a backend's kernel from a user's function. Any `args` replace its declared inputs."""
    function = _all_by_position(declared_copy(given))
    function.__name__ = name
    declared = declaration_of(function) or Declaration()
    port = declared.port_for(backend)
    if declared.inputs and not args:
        inputs = _from_users(declared.inputs)
    else:
        inputs = _from_shapes(function, args or declared.args)
    computation = Computation(
        name=name,
        # A port has a signature of its own.
        inputs=inputs if port else _with_defaults(function, inputs),
        reference=function,
        sizes=declared.sizes,
        dtypes=declared.dtypes,
        tolerance=declared.tolerance,
    )
    return Kernel(name, function, computation, steps=None, takes_ports=True, port=port)


def seed_everything(seed: int) -> None:
    """Seed the global random generators of NumPy and of Python."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


def _all_by_position(function: FunctionType) -> FunctionType:
    """Make keyword-only parameters positional, since backends pass arguments by position alone."""
    code, by_name = function.__code__, function.__kwdefaults__ or {}
    if not code.co_kwonlyargcount or code.co_flags & inspect.CO_VARARGS:
        return function
    count = code.co_argcount + code.co_kwonlyargcount
    defaults = [*(function.__defaults__ or ())]
    defaults += (
        by_name.get(name, inspect.Parameter.empty)
        for name in code.co_varnames[code.co_argcount : count]
    )
    while defaults and defaults[0] is inspect.Parameter.empty:
        del defaults[0]
    function.__code__ = code.replace(co_argcount=count, co_kwonlyargcount=0)
    function.__defaults__, function.__kwdefaults__ = tuple(defaults), None
    return function


def _from_shapes(function: FunctionType, words: Sequence[str]) -> _Inputs:
    if not words:
        parameters = inspect.signature(function).parameters.values()
        needed = [p.name for p in parameters if p.default is p.empty]
        raise InputError(
            f"nothing says what to pass to {function.__name__}({', '.join(needed)}); give a shape "
            f"for each array, as in --args {' '.join('n' * max(len(needed), 1))}, "
            "and a value for each scalar, as in steps=10"
        )
    arguments = in_order(function, parse_arguments(words))
    return lambda size, rng, dtype: tuple(each.make(size, rng, dtype) for each in arguments)


def _from_users(make: Function) -> _Inputs:
    def inputs(size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        # Every worker must get the same inputs, also from code that ignores `rng`.
        seed_everything(int(rng.integers(2**32)))
        made = make(size, rng, np.dtype(dtype))
        values = tuple(made) if isinstance(made, tuple | list) else (made,)
        for value in values:
            if not (value.dtype.kind in "biufc" if is_array(value) else _is_plain(value)):
                raise InputError(
                    f"inputs returned a {type(value).__name__}; "
                    "return a tuple of numeric NumPy arrays and plain values"
                )
        return _copied_as(values, np.dtype(dtype))

    return inputs


def _copied_as(values: Arguments, dtype: np.dtype[Any]) -> Arguments:
    """Copy the arrays, casting the floating-point ones to `dtype` unless one already has it.

    Otherwise a forgotten `.astype(dtype)` would report one dtype's time under another's name.
    """
    wanted = {"f": dtype, "c": np.result_type(dtype, np.complex64)}
    has_dtype = any(is_array(value) and value.dtype in wanted.values() for value in values)
    return tuple(
        copy_with_strides(np.asarray(value), None if has_dtype else wanted.get(value.dtype.kind))
        if is_array(value)
        else value
        for value in values
    )


def _with_defaults(function: FunctionType, inputs: _Inputs) -> _Inputs:
    """Add the function's plain defaults to its inputs, since Numba is far slower without them."""
    parameters = list(inspect.signature(function).parameters.values())

    def completed(size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        values = list(inputs(size, rng, dtype))
        for parameter in parameters[len(values) :]:
            if parameter.kind is parameter.KEYWORD_ONLY or not _is_plain(parameter.default):
                break
            values.append(parameter.default)
        return tuple(values)

    return completed


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, _PLAIN)
