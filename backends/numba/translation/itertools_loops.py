"""Write a loop over a product or over combinations from `itertools` as nested loops."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from itertools import combinations, combinations_with_replacement, product
from typing import Any

from arraybench.adapter.liveness import Names, bound_in, jumps, updated_in

from .source import Source
from .values import NoTranslation, require


def write_as_nested_loops(loop: ast.stmt, block: list[ast.stmt], source: Source) -> str | None:
    """Change a statement of a block if it is such a loop, and return the cause."""
    if not (isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call)):
        return None
    function = source.value_of(loop.iter.func)
    if not any(function is each for each in (product, combinations, combinations_with_replacement)):
        return None
    call, before = deepcopy(loop.iter), list[ast.stmt]()
    try:
        names = _counters(loop, source)
        for each in call.args if function is product else call.args[:1]:
            before += _with_fixed_bounds(each, loop, source)
        if function is product:
            levels = _of_a_product(call, source)
        else:
            levels = _of_combinations(call, names, function is combinations, source)
        require(len(levels) == len(names))
    except NoTranslation:
        return None
    new: list[Any] = [
        ast.parse(f"for {name} in {level}: pass").body[0]
        for name, level in zip(names, levels, strict=True)
    ]
    for part in (part for each in (*before, *new) for part in ast.walk(each)):
        ast.copy_location(part, loop)
    for inner in reversed(new[1:]):
        inner.body, loop.body = loop.body, [inner]
    loop.target, loop.iter = new[0].target, new[0].iter
    block[block.index(loop) : block.index(loop)] = before
    return f"Numba has no itertools.{function.__name__}"


def _counters(loop: ast.For, source: Source) -> list[str]:
    """List the loop's variables, if nested loops would give them the same values."""
    items: list[Any] = loop.target.elts if isinstance(loop.target, ast.Tuple) else []
    require(items and all(isinstance(each, ast.Name) for each in items))
    names = [each.id for each in items]
    require(len(set(names)) == len(names) and not _changed_in(*loop.body) & set(names))
    require(not loop.orelse and not jumps(loop.body, ast.Break))
    # The outer loops go on while an inner one is empty, and leave other values behind.
    require(not set(_reads_outside_their_loops(source.tree, loop)) & set(names[:-1]))
    return names


def _of_a_product(call: ast.Call, source: Source) -> list[str]:
    repeats = [source.value_of(each.value) for each in call.keywords] or [1]
    require(isinstance(repeats[0], int))
    return [ast.unparse(each) for each in call.args] * int(repeats[0])


def _of_combinations(
    call: ast.Call, names: list[str], are_distinct: bool, source: Source
) -> list[str]:
    require(len(call.args) == 2 and source.value_of(call.args[1]) == len(names))
    items = call.args[0]
    if not isinstance(items, ast.Call) or len(items.args) > 2:
        raise NoTranslation
    name, stop = ast.unparse(items.func), ast.unparse(items.args[-1])
    inner = (f"{name}({outer}{' + 1' * are_distinct}, {stop})" for outer in names[:-1])
    return [ast.unparse(items), *inner]


def _with_fixed_bounds(items: ast.expr, loop: ast.For, source: Source) -> Iterator[ast.stmt]:
    """Move a range's bounds to variables where the loop could change them, and yield those."""
    if isinstance(source.value_of(items), tuple | list):
        return
    if not (isinstance(items, ast.Call) and source.value_of(items.func) is range):
        raise NoTranslation
    for position, bound in enumerate(items.args):
        require(not isinstance(bound, ast.Starred))
        if not _is_fixed(bound, loop):
            name = source.new_variable("bound")
            yield ast.parse(f"{name} = {ast.unparse(bound)}").body[0]
            items.args[position] = ast.Name(name, ast.Load())


def _is_fixed(bound: ast.expr, loop: ast.For) -> bool:
    parts = list(ast.walk(bound))
    if any(isinstance(each, ast.Call | ast.Subscript | ast.Attribute) for each in parts):
        return False
    return _changed_in(loop).isdisjoint(each.id for each in parts if isinstance(each, ast.Name))


def _changed_in(*nodes: ast.AST) -> Names:
    return bound_in(*nodes) | updated_in(*nodes)


def _reads_outside_their_loops(node: ast.AST, loop: ast.For) -> Iterator[str]:
    """Yield each name that is read, other than in a loop that sets it and is not around `loop`."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    is_apart = isinstance(node, ast.For) and (node is loop or loop not in ast.walk(node))
    for child in ast.iter_child_nodes(node):
        own = bound_in(node.target) if is_apart and child in node.body else set()  # type: ignore[attr-defined]
        yield from (each for each in _reads_outside_their_loops(child, loop) if each not in own)
