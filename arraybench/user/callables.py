"""Reduce anything that a user can name to a function, and the values that are bound to it."""

import inspect
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.user_code import CACHED
from arraybench.errors import InputError, first_line
from arraybench.user.declare import Declaration, declaration_of, declared_copy, is_a_librarys

_Parameter = inspect.Parameter


@dataclass(frozen=True)
class Bound:
    """A value that a partial or a method passes by itself."""

    value: Any
    # A function, a class or the like. It is compiled in, where data is passed as an argument.
    is_code: bool = False


@dataclass(frozen=True)
class Callee:
    """What a user's callable calls in the end, and what it passes there by itself."""

    # A copy of a Python function, or a callable of NumPy, SciPy or Numba.
    function: Function
    declared: Declaration
    leading: tuple[Bound, ...] = ()
    keywords: dict[str, Bound] = field(default_factory=dict)
    # The ports that were attached after the values were bound, and so do not take them.
    outer_ports: tuple[Function, ...] = ()

    @property
    def is_own(self) -> bool:
        """Tell whether the function's code is to be converted, and not swapped as a whole."""
        return isinstance(self.function, FunctionType) and not is_a_librarys(self.function)

    def parameters(self) -> list[_Parameter]:
        """List the function's parameters, with `*args` and `**kwargs` for any that are unknown."""
        function: Any = self.function
        function = function.pyfunc if isinstance(function, np.vectorize) else function
        found = list(inspect.signature(lambda *args, **kwargs: None).parameters.values())
        if count := getattr(function, "nin", 0):  # a ufunc, which may also be given its outputs
            own = getattr(getattr(function, "__wrapped__", None), "__code__", None)
            usual = ["x"] if count == 1 else [f"x{i + 1}" for i in range(count)]
            names = own.co_varnames[:count] if own else usual
            return [*(_Parameter(name, _Parameter.POSITIONAL_ONLY) for name in names), *found]
        # A decorator that spells out its parameters may have changed them.
        is_explicit = self.is_own and not function.__code__.co_flags & inspect.CO_VARARGS
        with suppress(ValueError, TypeError):
            found = [
                *inspect.signature(function, follow_wrapped=not is_explicit).parameters.values()
            ]
        return found


def callee_of(given: Any) -> Callee:
    """See through partials, methods, callable objects and caches, or raise `InputError`."""
    if isinstance(given, Callee):
        return given
    if isinstance(given, partial):
        return _of_partial(given)
    if isinstance(given, CACHED):  # the look-up is not the work, and arrays cannot be its keys
        return callee_of(given.__wrapped__)
    if isinstance(given, MethodType) and not is_a_librarys(given.__func__):
        return _of_method(given.__func__, given.__self__)
    is_an_object = callable(given) and not isinstance(given, type)
    call = type(given).__call__
    if is_an_object and isinstance(call, FunctionType) and not is_a_librarys(call):
        return _of_method(call, given)
    copy = declared_copy(given)
    function = _all_by_position(copy) if isinstance(copy, FunctionType) else given
    return Callee(function, declaration_of(copy) or Declaration())


def with_its_object(function: Any, has_args: bool, owner: type | None = None) -> Any:
    """Bind a method that was named through its class to a new object of that class."""
    inner = function.__wrapped__ if isinstance(function, CACHED) else function
    if not isinstance(inner, FunctionType) or is_a_librarys(inner):
        return function
    if not has_args and (declared := declaration_of(inner)) and declared.inputs:
        return function  # its inputs supply the object
    *path, name = inner.__qualname__.split(".")
    owner = owner or _found(getattr(inspect.unwrap(inner), "__globals__", {}), path)
    if not isinstance(owner, type) or not _is_a_method(owner, inner):
        return function
    try:
        return MethodType(function, owner())
    except Exception as error:
        kind, example = owner.__name__, owner.__name__.lower()
        raise InputError(
            f"{kind}.{name} needs an object, and {kind}() raised {type(error).__name__}: "
            f"{first_line(error)}; build one, as in `{example} = {kind}(...)`, "
            f"and name {example}.{name}"
        ) from error


def _found(names: dict[str, Any], path: list[str]) -> Any:
    value = names.get(path[0]) if path else None
    for name in path[1:]:
        value = getattr(value, name, None)
    return value


def _is_a_method(owner: type, function: FunctionType) -> bool:
    members = (vars(base).values() for base in owner.__mro__)
    plain = (each for values in members for each in values if type(each) in (FunctionType, CACHED))
    code = getattr(inspect.unwrap(function), "__code__", function.__code__)
    return any(getattr(inspect.unwrap(each), "__code__", None) is code for each in plain)


def _of_method(function: Function, owner: Any) -> Callee:
    inner = callee_of(function)
    return replace(inner, leading=(*inner.leading, Bound(owner, isinstance(owner, type))))


def _of_partial(given: "partial[Any]") -> Callee:
    inner = callee_of(given.func)
    declared, outer_ports = inner.declared, inner.outer_ports
    if outer := declaration_of(given):
        declared = replace(outer, ports=declared.ports | outer.ports)
        outer_ports += tuple(p for p in outer.ports.values() if p is not given.func)
    elif given.args or given.keywords:
        # What was declared for the whole function would pass the bound values again.
        declared = replace(declared, inputs=None, args=())
    leading = (*inner.leading, *map(_bound, given.args))
    keywords = inner.keywords | {name: _bound(value) for name, value in given.keywords.items()}
    return Callee(inner.function, declared, leading, keywords, outer_ports)


def _bound(value: Any) -> Bound:
    return Bound(value, callable(value) or isinstance(value, ModuleType | np.dtype))


def _all_by_position(function: FunctionType) -> FunctionType:
    """Make keyword-only parameters positional, since backends pass arguments by position alone."""
    code, by_name = function.__code__, function.__kwdefaults__ or {}
    if not code.co_kwonlyargcount or code.co_flags & inspect.CO_VARARGS:
        return function
    count = code.co_argcount + code.co_kwonlyargcount
    defaults = [*(function.__defaults__ or ())]
    defaults += (
        by_name.get(name, _Parameter.empty) for name in code.co_varnames[code.co_argcount : count]
    )
    while defaults and defaults[0] is _Parameter.empty:
        del defaults[0]
    function.__code__ = code.replace(co_argcount=count, co_kwonlyargcount=0)
    function.__defaults__, function.__kwdefaults__ = tuple(defaults), None
    return function
