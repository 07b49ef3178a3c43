"""Write what a loop runs over in a form that Numba takes."""

import ast
from typing import Any

from numba import types

from .effects import effects_in
from .sites import Site, translates
from .values import require


@translates(ast.Call, cause="Numba has no reversed")
def _reversed(site: Site) -> str:
    require(site.source.value_of(site.node.func) is reversed)
    (items,), loop = site.arguments[0], _loop_over(site)
    if isinstance(items.type, types.RangeType):
        return _reversed_range(site, items.node)
    if items.is_list:
        # A list's slice is a copy, which would miss what the loop does to the list.
        parts = [each for each in ast.iter_child_nodes(loop) if each is not loop.iter]
        require(isinstance(loop, ast.For))
        require(not any(any(effects_in(each, site.source)) for each in parts))
        require(not any(site.value(n).is_list for each in parts for n in ast.walk(each)))
    else:
        require(items.is_array or isinstance(items.type, types.BaseTuple))
    return f"{items}[::-1]"


def _reversed_range(site: Site, node: Any) -> str:
    require(isinstance(node, ast.Call) and site.source.value_of(node.func) is range)
    name, bounds = ast.unparse(node.func), [site.value(each) for each in node.args]
    if len(bounds) == 1:
        return f"{name}({bounds[0]} - 1, -1, -1)"
    if len(bounds) == 2:
        return f"{name}({bounds[1]} - 1, {bounds[0]} - 1, -1)"
    start, _, step = bounds
    # An unsigned step has no negative.
    require(step.dtype.kind == "i")
    last = f"{start} + (len({ast.unparse(node)}) - 1) * {step}"
    return f"{name}({last}, {start} - {step}, -{step})"


@translates(ast.Call, cause="Numba's enumerate takes start only by position")
def _enumerate(site: Site) -> str:
    require(site.source.value_of(site.node.func) is enumerate)
    require([each.arg for each in site.node.keywords] == ["start"])
    return _without_keywords(site.node, site.node.keywords[0].value)


@translates(ast.Call, cause="Numba's zip does not take strict")
def _zip(site: Site) -> str:
    # Lengths that differ have already made the call on NumPy fail.
    require(site.source.value_of(site.node.func) is zip and site.node.keywords)
    return _without_keywords(site.node)


def _without_keywords(call: ast.Call, *more: ast.expr) -> str:
    return ast.unparse(ast.Call(call.func, [*call.args, *more], []))


def _loop_over(site: Site) -> Any:
    """Return the loop that uses up this iterator. Elsewhere it could be read a second time."""
    node, parent = site.node, site.parents[site.node]
    while isinstance(parent, ast.Call) and site.source.value_of(parent.func) in (enumerate, zip):
        node, parent = parent, site.parents[parent]
    require(isinstance(parent, ast.For | ast.comprehension) and parent.iter is node)
    return parent
