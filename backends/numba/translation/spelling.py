"""Write any call of NumPy in a form that Numba takes. These rules come after those for a name."""

import ast
import inspect
import math
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from .dtypes import users_scalar_type
from .effects import WRITING
from .loops import tuple_of
from .signatures import numba_takes
from .sites import NP, Site, translates
from .source import UNKNOWN
from .values import Value, require

# The parameters for which a list means what a tuple does. For the others it means an array.
_TUPLES = {"shape", "newshape", "axes", "axis", "reps", "arrays", "tup", "dimensions", "shift"}
_TUPLES |= {"source", "destination", "range", "size", "pad_width"}
_TAKING_TUPLES = {"reshape", "transpose", "concatenate", "empty", "zeros", "ndarray"}
# The methods that differ from the functions of their names.
_OTHER_METHODS = WRITING | {"compress"}
_JOINING = {"stack", "hstack", "vstack", "concatenate", "column_stack"}
# Where `dtype` only converts the result.
_CONVERTING = _JOINING | {"logspace", "tri", "indices"}


def _by_name(site: Site) -> dict[str, Value]:
    """Return a call's arguments by the names of the parameters of NumPy's function."""
    positional, keywords = site.arguments
    require(site.function and not (site.owner and site.name in _OTHER_METHODS))
    return dict(inspect.signature(site.function).bind(*positional, **keywords).arguments)


def _rewritten(site: Site, changes: dict[ast.AST, str | None]) -> str:
    """Write the call with other code for some arguments. One whose code is None is left out."""
    node = site.node
    arguments = [(None, each) for each in node.args] + [(e.arg, e.value) for e in node.keywords]
    codes = [(key, changes.get(each, ast.unparse(each))) for key, each in arguments]
    # Leaving out any other argument by position would move those after it.
    require(all(code for _, code in codes[: max(len(node.args) - 1, 0)]))
    kept = (f"{key}={code}" if key else code for key, code in codes if code)
    return f"{ast.unparse(node.func)}({', '.join(kept)})"


@translates(ast.Call, cause="Numba's {name} does not take a list here")
def _without_lists(site: Site) -> str:
    positional, keywords = site.arguments
    require(site.name and site.name not in ("array", "asarray"))
    names = {each.node: key for key, each in keywords.items()}
    with suppress(TypeError, ValueError):
        names |= {e.node: key for key, e in _by_name(site).items() if isinstance(e, Value)}
    changes: dict[ast.AST, str | None] = {}
    for each in (each for each in (*positional, *keywords.values()) if each.is_list):
        is_tuple = names.get(each.node) in _TUPLES or site.name in _TAKING_TUPLES
        changes[each.node] = tuple_of(each.items) if is_tuple else f"{NP}.array({each})"
    require(changes)
    return _rewritten(site, changes)


@translates(ast.Call, cause="Numba's {name} joins only arrays")
def _joining_arrays(site: Site) -> str:
    require(site.name in _JOINING)
    parts = site.arguments[0][0]
    codes = [f"{NP}.array([{e}])" if e.is_number else _as_array(e) for e in parts.items]
    return _rewritten(site, {parts.node: tuple_of(codes)})


@translates(ast.Call, cause="Numba's {name} does not take a tuple here")
def _without_tuples(site: Site) -> str:
    require(isinstance(site.function, np.ufunc) and not site.owner)
    operands = site.arguments[0][: site.function.nin]
    return _rewritten(site, {each.node: _as_array(each) for each in operands})


@translates(ast.Call, cause="Numba's {name} does not take this name of a dtype")
def _numpys_dtype(site: Site) -> str:
    dtype = site.arguments[1].get("dtype") or _by_name(site).get("dtype")
    require(dtype and (isinstance(dtype.known, str) or dtype.known in (bool, int, float, complex)))
    assert dtype
    return _rewritten(site, {dtype.node: users_scalar_type(dtype.as_dtype())})


@translates(ast.Call, cause="Numba takes the arguments of {name} only in this form")
def _by_position(site: Site) -> str:
    """Call the function and not the method, without keywords, if Numba takes that."""
    given, codes, kinds = _by_name(site), [], []
    for name, parameter in inspect.signature(site.function).parameters.items():
        if not given:
            break
        require(parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD))
        if value := given.pop(name, None):
            codes.append(str(value))
            kinds.append(value.type)
        else:
            require(isinstance(parameter.default, int | float | None))
            codes.append(repr(parameter.default))
            kinds.append(numba.typeof(parameter.default))
    require(numba_takes(site.function, kinds, {}))
    return f"{NP}.{site.name}({', '.join(codes)})"


@translates(ast.Call, cause="Numba's {name} does not take out")
def _into(site: Site) -> str:
    out = site.arguments[1].get("out") or _by_name(site).get("out")
    require(site.name and out and out.is_array and "where" not in site.arguments[1])
    assert out
    arguments = {"x": _rewritten(site, {out.node: None}), "out": out}
    return site.call("into", arguments, ["out[...] = x", "return out"])


@translates(ast.Call, cause="Numba's {name} does not take keepdims")
def _keeping_axes(site: Site) -> str:
    given = _by_name(site)
    require("keepdims" in given and "axis" in given and given["keepdims"].constant)
    require(isinstance(axis := given["axis"].constant, int) and next(iter(given.values())).ndim > 1)
    require("q" not in given or given["q"].is_number)
    return f"{NP}.expand_dims({_rewritten(site, {given['keepdims'].node: None})}, {axis})"


@translates(ast.Call, cause="Numba's {name} does not take dtype")
def _converting(site: Site) -> str:
    dtype = site.arguments[1].get("dtype")
    require(dtype and site.name in _CONVERTING and dtype.known is not None)
    assert dtype
    return f"{_rewritten(site, {dtype.node: None})}.astype({dtype})"


@translates(ast.Call, cause="Numba's {name} does not take a keyword that only repeats its default")
def _without_defaults(site: Site) -> str:
    require(site.function)
    defaults = {"order": "C", "keepdims": False}
    with suppress(ValueError):
        parameters = inspect.signature(site.function).parameters.values()
        defaults |= {
            e.name: e.default for e in parameters if isinstance(e.default, int | str | None)
        }
    keywords = site.arguments[1].items()
    same = [e.node for key, e in keywords if key in defaults and _is_same(e.known, defaults[key])]
    require(same)
    return _rewritten(site, dict.fromkeys(same))


@translates(ast.Call, cause="Numba does not take an array in this function of Python's")
def _builtin_on_an_array(site: Site) -> str:
    (x,), keywords = site.arguments
    function = site.source.value_of(site.node.func)
    require(x.is_array and not keywords)
    if function is abs:
        return f"{NP}.abs({x})"
    if function is sum:
        return f"{NP}.add.reduce({x})"
    require(x.ndim == 1 and any(function is each for each in (any, all)))
    return f"{NP}.{function.__name__}({x})"


@translates(ast.Call, cause="Numba has no math.prod")
def _product_of_a_shape(site: Site) -> str:
    (x,), keywords = site.arguments
    require(site.source.value_of(site.node.func) is math.prod and not keywords)
    require(isinstance(x.type, numba.types.UniTuple) and x.type.dtype == numba.int64)
    return f"{NP}.prod({NP}.array({x}))"


@translates(ast.BinOp, ast.Compare, cause="Numba does not combine an array with a list or a tuple")
def _sequence_as_operand(site: Site) -> str:
    node = site.node
    (other,) = node.comparators if isinstance(node, ast.Compare) else [node.right]
    sides = site.value(node.left), site.value(other)
    require(any(each.is_array for each in sides))
    left, right = (ast.Name(_as_array(each)) for each in sides)
    if isinstance(node, ast.Compare):
        require(not isinstance(node.ops[0], ast.In | ast.NotIn | ast.Is | ast.IsNot))
        return ast.unparse(ast.Compare(left, node.ops, [right]))
    return ast.unparse(ast.BinOp(left, node.op, right))


def _as_array(value: Value) -> str:
    """Write a list or a tuple as the array that NumPy makes of it, and leave anything else."""
    is_sequence = value.is_list or isinstance(value.type, numba.types.BaseTuple)
    return f"{NP}.array({value})" if is_sequence else str(value)


def _is_same(value: Any, default: Any) -> bool:
    return value is not UNKNOWN and type(value) is type(default) and bool(value == default)
