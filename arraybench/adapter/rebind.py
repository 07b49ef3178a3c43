"""Run a plain NumPy function on another library without editing it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.rebinding.for_numba import CompilingRebinder
from arraybench.adapter.rebinding.rebinder import Rebinder
from arraybench.adapter.rebinding.target import Target
from arraybench.adapter.user_code import UserCode


def rebind(
    function: Function,
    library: Any,
    compile_each: Function | None = None,
    *,
    upload: Function | None = None,
    scipy: Callable[[], ModuleType] | None = None,
    random: Function | None = None,
    vectorize: Function | None = None,
    eagerly: Callable[[], AbstractContextManager[Any]] = nullcontext,
    native: Function | None = None,
    translate: Function | None = None,
) -> Function:
    """Copy `function`, with the NumPy objects that it can reach swapped for `library`'s.

    Objects are matched by identity, so any style of import works. Globals, cells and defaults are
    covered. Helpers, classes and the Python code of installed packages are copied likewise. What
    the library lacks raises `Unsupported` when it is used.

    `compile_each` is applied to every copy, for compilers that cannot call plain Python. `upload`
    is applied to constant arrays. `scipy` imports the library's counterpart of SciPy. `random`
    returns the counterpart of `numpy.random`, of a name in it, or of one of its generators.
    `vectorize` is used in place of `library.vectorize`. Values that a cache will keep are computed
    in the context `eagerly`, for libraries that trace. `native` is applied to each function that
    is written for the Array API, if `library` only wraps the arrays that such code expects.
    `translate` is applied to the copies of the user's own functions, in the place of `native`.

    Without `compile_each`, the copy's attribute `counterpart` swaps any other object likewise.
    """
    if not isinstance(function, FunctionType):
        raise TypeError(f"a kernel must be a Python function, not {type(function).__name__}")
    target = Target(
        library, compile_each, upload, scipy, random, vectorize, eagerly, native, translate
    )
    rebinder = (CompilingRebinder if library is np else Rebinder)(UserCode(function), target)
    copy = rebinder.entry_point(function)
    if not compile_each:
        vars(copy)["counterpart"] = rebinder.counterpart
    return copy
