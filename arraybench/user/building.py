"""Make a user's function into a kernel."""

import inspect
from collections.abc import Sequence
from types import FunctionType

import numpy as np

from arraybench.adapter.base import Function
from arraybench.errors import InputError
from arraybench.kernels.model import Arguments, Computation, Kernel
from arraybench.user.arguments import in_order, parse_arguments
from arraybench.user.declare import Declaration, declaration_of, declared_copy
from arraybench.user.inputs import Inputs, for_any_backend, from_users, is_plain


def build_kernel(name: str, given: Function, args: Sequence[str], backend: str) -> Kernel:
    """Build a backend's kernel from a user's function. Any `args` replace its declared inputs."""
    function = _all_by_position(declared_copy(given))
    function.__name__ = name
    declared = declaration_of(function) or Declaration()
    port = declared.port_for(backend)
    if declared.inputs and not args:
        inputs = from_users(declared.inputs)
    else:
        inputs = _from_shapes(function, args or declared.args)
    computation = Computation(
        name=name,
        # A port has a signature of its own.
        inputs=for_any_backend(inputs if port else _with_defaults(function, inputs)),
        reference=function,
        sizes=declared.sizes,
        dtypes=declared.dtypes,
        tolerance=declared.tolerance,
    )
    return Kernel(name, function, computation, steps=None, takes_ports=True, port=port)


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


def _from_shapes(function: FunctionType, words: Sequence[str]) -> Inputs:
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


def _with_defaults(function: FunctionType, inputs: Inputs) -> Inputs:
    """Add the function's plain defaults to its inputs, since Numba is far slower without them."""
    parameters = list(inspect.signature(function).parameters.values())

    def completed(size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        values = list(inputs(size, rng, dtype))
        for parameter in parameters[len(values) :]:
            if parameter.kind is parameter.KEYWORD_ONLY or not is_plain(parameter.default):
                break
            values.append(parameter.default)
        return tuple(values)

    return completed
